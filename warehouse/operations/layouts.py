"""The layouts that a folder is read by, as TOML with comments that say what they give."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from warehouse.errors import WarehouseError
from warehouse.ingest.groups import grouped
from warehouse.ingest.layouts.layout import Layout, as_toml, path_match, stated_for
from warehouse.ingest.layouts.runs import config_key
from warehouse.ingest.layouts.template import is_absolute, literal
from warehouse.operations.dry_run import tried
from warehouse.operations.roots import PathLike, is_under, resolve_roots
from warehouse.storage.database import connect
from warehouse.storage.folders import StoreFolders
from warehouse.storage.lock import writer_lock
from warehouse.storage.settings.file import Settings
from warehouse.text import count

_LOGS = """
    select
        logs.path, logs.reading, naming.layout, naming.holes, naming.side,
        runs.project, runs.arm, runs.seed, runs.run_id, coalesce(idle.keys, []),
        naming.seed != links.seed or (naming.project != links.project and logs.log_kind = 'evaluation')
        or (coalesce(naming.holes ->> 'arm', naming.arm) != links.arm and naming.arm_from = 'the path')
    from intermediate.int_naming as naming
    inner join intermediate.int_logs as logs using (log_id)
    left join intermediate.int_log_runs using (log_id)
    left join (select log_id, project, arm, seed from intermediate.int_log_links) as links using (log_id)
    left join runs using (run_id)
    left join (
        select run_id, list(key) as keys
        from intermediate.int_run_config inner join intermediate.int_run_names using (run_id)
        left join intermediate.int_differing_keys using (project, name, key)
        where not is_hyperparameter or is_noise
        group by run_id
    ) as idle using (run_id)
    order by logs.path, logs.line
"""
_MOST_LISTED = 8
_WHERE = ("path", "name", "under")


class _Log(NamedTuple):
    """`reading`, `layout` and `holes` are JSON. `side` is why it is no run, if it is none.

    `idle_keys` are the keys of its config that do not part arms. `is_led` is whether another log overruled its path.
    """

    path: str
    reading: str | None
    layout: str
    holes: str
    side: str | None
    project: str
    arm: str
    seed: int | None
    run_id: str | None
    idle_keys: list[str]
    is_led: bool | None

    @property
    def where(self) -> str:
        layout = {"path": [literal(self.path)]} if self.is_led else json.loads(self.layout)
        return json.dumps({key: value for key, value in layout.items() if key in _WHERE})

    @property
    def contents(self) -> Layout:
        """A role that its family has is left out if this file has no field for it, and so is config that is idle."""
        left_out = (*_WHERE, *json.loads(self.reading or "{}").get("lacks", ()))
        layout = json.loads(self.layout)
        layout["config"] = [name for name in layout.get("config", []) if config_key(name) not in self.idle_keys]
        return {key: value for key, value in layout.items() if value and key not in left_out}


@dataclass
class Family:
    """The files that one layout reads.

    Attributes:
        holes: The values of each hole in its path.
        arms: The seeds of each project's arms, with None for a run that has none.
    """

    layout: Layout
    files: list[str] = field(default_factory=list)
    holes: dict[str, list[str]] = field(default_factory=dict)
    arms: dict[str, dict[str, list[int | None]]] = field(default_factory=dict)


@dataclass
class Layouts:
    """`str()` gives the TOML. `unused` has the cause for each file that gives no run."""

    families: list[Family]
    unused: dict[str, str]

    def __str__(self) -> str:
        blocks = ["\n".join([*_comments(family), *as_toml(family.layout)]) for family in self.families]
        by_cause = defaultdict(list)
        for path, cause in self.unused.items():
            by_cause[cause].append(path)
        unused = [_comment(f"Not used, as {cause}: {_some(paths, 3)}") for cause, paths in by_cause.items()]
        return "\n\n".join(filter(None, [*(blocks or ["# No file gives a run."]), "\n".join(unused)])) + "\n"


def propose_layouts(folders: StoreFolders, paths: Sequence[PathLike], *, save: bool = False) -> Layouts:
    """By a dry run of the paths. Printed paths start at the folder given."""
    roots, logs = resolve_roots(paths), []
    with tried(folders, roots) as (report, built):
        if built:
            with connect(built) as database:
                logs = [_Log(*row) for row in database.sql(_LOGS).fetchall()]
    if missing := [problem for problem in report.failed if problem.file in roots and not logs]:
        raise WarehouseError(f"{missing[0].file}: {missing[0].cause}.")
    logs = [log for log in logs if is_under(log.path, roots)]
    unused = {str(problem.file): problem.cause for problem in (*report.failed, *report.unread_results)}
    unused |= {log.path: log.side.removesuffix(", so it is no run") for log in logs if log.side and not log.run_id}
    families = _families(logs, report.paths, {str(problem.file) for problem in report.skipped})
    if save:
        _save(folders, families, roots)
    for family in families:
        family.layout["path"] = [_from_root(path, roots) for path in family.layout.get("path", [])]
        family.layout.pop("under", None)
    return Layouts(families, {_from_root(path, roots): cause for path, cause in unused.items()})


def _save(folders: StoreFolders, families: list[Family], roots: list[str]) -> None:
    folders.root.mkdir(parents=True, exist_ok=True)
    with writer_lock(folders, lambda _: None):
        settings = Settings(folders.settings)
        known = settings.values.get("layout", [])
        for family in (family for family in families if family.layout not in known):
            # It must not reach the store's other files.
            is_confined = "under" in family.layout or all(map(is_absolute, family.layout.get("path", ["*"])))
            owners = [root for root in roots if any(is_under(path, [root]) for path in family.files)]
            confined = [family.layout] if is_confined else [family.layout | {"under": root} for root in owners]
            settings.add_layouts([layout for layout in confined if layout not in known])
        settings.save()


def _families(logs: list[_Log], paths: list[str], unread: set[str]) -> list[Family]:
    """A path template gets the keys that hold for every file that it matches. The rest go to lists of files.

    The general layouts come first, since of two that match a file the later wins.
    """
    by_template = grouped((log for log in logs if log.run_id), lambda log: log.where)
    contents = {log.path: log.contents for log in logs if log.run_id}
    sides = {log.path for log in logs if log.contents.get("kind") == "summary"}
    # No layout says that only some of a file's rows are runs, so such a file is left to the proposal.
    contents |= {path: {} for path in sides & contents.keys()}
    sides -= contents.keys()
    families, exceptions = [], defaultdict(list)
    too_wide = _renaming_others(by_template)
    for where, own in by_template.items():
        layout, files = json.loads(where), list(dict.fromkeys(log.path for log in own))
        layout |= {"path": list(map(literal, files))} if where in too_wide else {}
        matched = {*files, *(path for path in paths if path_match(layout, path))}
        others = [contents.get(path, {}) for path in matched]
        shared = {key: value for key, value in own[0].contents.items() if all(it.get(key) == value for it in others)}
        families.append(_family(layout | shared, files, own))
        for path in files:
            if rest := {key: value for key, value in contents[path].items() if key not in shared}:
                exceptions[json.dumps(rest, sort_keys=True)].append(path)
        exceptions[json.dumps({"kind": "summary"})] += matched & sides
        exceptions[json.dumps({"kind": "skip"})] += (path for path in matched & unread if _names_file(layout, path))
    families.sort(key=lambda family: _n_spelled_out(family.layout))
    listed = {rest: sorted(set(files)) for rest, files in exceptions.items() if files}
    return [
        *families,
        *(Family({"path": [*map(literal, files)], **json.loads(rest)}, files) for rest, files in listed.items()),
    ]


def _renaming_others(by_template: dict[str, list[_Log]]) -> set[str]:
    """The templates that would rename another's files, as `{arm}.json` may. Their own files are listed instead."""
    layouts = {where: json.loads(where) for where in by_template}
    in_order, found = sorted(layouts.values(), key=_n_spelled_out), set()
    for where, own in by_template.items():
        for path in {log.path for log in own}:
            if stated_for(in_order, path).get("holes") != stated_for([layouts[where]], path).get("holes"):
                found |= {other for other, it in layouts.items() if "holes" in stated_for([it], path)} - {where}
    return found


def _names_file(layout: Layout, path: str) -> bool:
    return "names_file" in stated_for([layout], path)


def _family(layout: Layout, files: list[str], logs: list[_Log]) -> Family:
    family = Family(layout, files)
    holes: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for log in logs:
        for role, value in json.loads(log.holes).items():
            holes[role][value] = None
    family.holes = {role: list(values) for role, values in holes.items()}
    for log in {log.run_id: log for log in logs}.values():
        family.arms.setdefault(log.project, {}).setdefault(log.arm, []).append(log.seed)
    return family


def _n_spelled_out(layout: Layout) -> tuple[int, int]:
    path = (layout.get("path") or layout["name"])[0]
    return path.count("/"), len(path.replace("{arm}", "").replace("{task}", "").replace("*", ""))


def _from_root(path: str, roots: list[str]) -> str:
    above = (literal(root.rpartition("/")[0]) + "/" for root in roots)
    return next((path.removeprefix(start) for start in above if path.startswith(start)), path)


def _comments(family: Family) -> Iterator[str]:
    n_arms = sum(map(len, family.arms.values()))
    n_runs = sum(len(seeds) for arms in family.arms.values() for seeds in arms.values())
    gives = f": {count(n_arms, 'arm')}, {count(n_runs, 'run')}" if n_runs else " that the paths above also match"
    yield _comment(count(len(family.files), "file") + gives)
    for role, values in family.holes.items():
        ordered = sorted(values, key=lambda value: (len(value) if value.isdecimal() else 0, value))
        yield _comment(f"{{{role}}}: {_some(ordered)}")
    arms = [(project, arm, seeds) for project, arms in family.arms.items() for arm, seeds in sorted(arms.items())]
    for project, arm, seeds in arms[:_MOST_LISTED]:
        known = sorted(seed for seed in seeds if seed is not None)
        listed = [*map(str, known), *["none"] * (len(seeds) - len(known))]
        yield _comment(f"  {project} / {arm}: {'seed' if len(seeds) == 1 else 'seeds'} {_some(listed)}")
    if len(arms) > _MOST_LISTED:
        yield _comment(f"  and {count(len(arms) - _MOST_LISTED, 'more arm')}")


def _some(values: list[str], most: int = _MOST_LISTED) -> str:
    return ", ".join(values[:most]) + (f" and {len(values) - most:,} more" if len(values) > most else "")


def _comment(text: str) -> str:
    return "# " + "".join(letter if letter.isprintable() else " " for letter in text)
