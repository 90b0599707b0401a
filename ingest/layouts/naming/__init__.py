"""Names every landed log, for the model `int_naming`: proposes layouts for the paths, and applies yours before them.

The passes run in this order, each marking the tree of paths further: `seeds`, `noise`, `plain_words`, `levels` with
`stated`. Then `names` runs the layouts, `study` sets summaries aside, and `runs` and `tasks` check the result.
"""

import re

import orjson

from warehouse.ingest.groups import grouped
from warehouse.ingest.layouts.naming import doubts
from warehouse.ingest.layouts.naming.answer import row_of
from warehouse.ingest.layouts.naming.levels import propose_levels
from warehouse.ingest.layouts.naming.logs import LandedLog
from warehouse.ingest.layouts.naming.names import PATH, Named
from warehouse.ingest.layouts.naming.place import Place
from warehouse.ingest.layouts.naming.plain_words import mark_plain_folders, mark_plain_words
from warehouse.ingest.layouts.naming.rules import Rule, stated_of_all
from warehouse.ingest.layouts.naming.runs import settle_seeds
from warehouse.ingest.layouts.naming.study import set_aside
from warehouse.ingest.layouts.naming.tasks import take_conditions, take_tasks
from warehouse.ingest.layouts.naming.tree import Tree
from warehouse.ingest.spellings import SEED

_UNMATCHED = "no [[layout]] matches it, so it is no run"


def name_logs(request: str) -> str:
    """From JSON with `logs`, `rules` and `closed`, to JSON with a row for each log and for each idle rule."""
    given = {key: items or [] for key, items in orjson.loads(request).items()}
    logs = [LandedLog(**{key: value for key, value in log.items() if value is not None}) for log in given["logs"]]
    rules = [Rule(each["layout"], each["regex"] and re.compile(each["regex"])) for each in given["rules"]]
    by_name, stated = _places_by_name(logs), stated_of_all(logs, rules)
    apart = Tree((log.naming_path, log) for log in logs if _subject(log) != log.naming_path).leaves
    named = [
        Named(place, by_name.get(place.log), stated[place.log], apart.get(place.log))
        for place in _places(logs, by_name)
    ]
    _set_aside_as_stated(named, given["closed"])
    _keep_pattern_folders(named)
    settle_seeds(named)
    set_aside(named)
    take_conditions(named)
    with_tasks = take_tasks(named)
    stated_folders = Tree((log.stated_path, log) for log in logs if log.stated_path).leaves
    rows = [row_of(each, stated_folders.get(each.log), each in with_tasks) for each in named]
    used = {number for each in named for number in each.stated.matched}
    idle = (rule for number, rule in enumerate(rules) if number not in used and rule.layout.get("kind") != "skip")
    return orjson.dumps([*rows, *({"doubts": [doubts.idle(rule)]} for rule in idle)]).decode()


def _places_by_name(logs: list[LandedLog]) -> dict[LandedLog, Place]:
    """A run's own name is read as a path of one folder, whose siblings are the other names in its project."""
    projects = grouped((log for log in logs if log.name), lambda log: log.project or log.family)
    trees = (Tree((str(log.name), log) for log in same) for same in projects.values())
    leaves = {log: leaf for tree in trees for log, leaf in tree.leaves.items()}
    for leaf in set(leaves.values()):
        mark_plain_folders(leaf)
    return {log: Place(log, leaf.chain, leaf.seed_node) for log, leaf in leaves.items()}


def _places(logs: list[LandedLog], by_name: dict[LandedLog, Place]) -> list[Place]:
    tree, places = Tree((_subject(log), log) for log in logs), []
    mark_plain_words(tree)
    for log, leaf in tree.leaves.items():
        name = by_name.get(log)
        holes = name.holes() if name else {}
        algorithm = log.algorithm if log.is_table_row else None
        is_an_id = algorithm and re.fullmatch(r"\w\d{2,}", holes.get("arm", ""))  # such as `r001`
        has_words = name and not is_an_id and not all(node.is_wordless for node in name.arms)
        arm = log.arm or (holes.get("arm") if has_words else None) or algorithm
        seed = int(holes["seed"]) if log.seed is None and "seed" in holes else log.seed
        places.append(Place(log, leaf.chain, leaf.seed_node, arm, seed))
    propose_levels(places)
    return places


def _subject(log: LandedLog) -> str:
    """An evaluation that lies apart from its run is named by the path of its model."""
    model = log.stated_path if log.kind == "evaluation" else None
    return model if model and SEED.search(model) and not SEED.search(log.naming_path) else log.naming_path


def _set_aside_as_stated(named: list[Named], closed: list[str]) -> None:
    """`closed` has the paths in which home-made files need a layout. A config there needs one, or a run beside it."""
    unmatched = [
        each
        for each in named
        if not each.stated.matched and any(re.search(regex, each.log.real_path) for regex in closed)
    ]
    for each in (each for each in unmatched if each.log.is_home_made):
        each.side = _UNMATCHED
    for each in named:
        if (kind := each.stated.contents.get("kind")) in ("skip", "summary"):
            each.side = f"a [[layout]] says kind = {kind!r}, so it is no run"
    in_use = {node for each in named if not each.side and each.log.kind != "config" for node in each.place.chain}
    for each in (each for each in unmatched if each.log.kind == "config"):
        if (each.place.own or each.place.seed or each.place.chain[-2:][0]) not in in_use:
            each.side = _UNMATCHED


def _keep_pattern_folders(named: list[Named]) -> None:
    """A pattern's project is the folder above its match, even one such as `results`, if all the project is in it."""

    def folder(each: Named) -> str | None:
        stated = each.stated
        if stated.rule and stated.rule.pattern_paths and stated.first and "arm" in stated.holes:
            return each.log.path.split("/")[stated.first - 1] if each.sources["project"] == PATH else None
        return None

    for same in grouped(named, lambda each: each.project).values():
        if len(folders := set(map(folder, same))) == 1 and (name := folders.pop()):
            for each in same:
                each.project = name
