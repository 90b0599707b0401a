"""Proposes `columns`, for a table that has a column for each seed or for each arm."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import product

from warehouse.ingest import columns
from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.layout import FIELD_ROLES, Layout
from warehouse.ingest.layouts.name import Name, look_like_seeds, read_together
from warehouse.ingest.layouts.propose.evidence import Doubt, Family
from warehouse.ingest.layouts.reshape import fields_for
from warehouse.ingest.layouts.table import Table
from warehouse.ingest.layouts.template import literal, template

_NO_ARM = ("score", "size", "task_name", "summary", "statistic", "outcome")
_SMALLEST_GRID = 10
_AS_METRICS = {"columns": ["{metric}"], "ignore": []}
_MARKS = "_/-:. "
_ARM_TEMPLATES = (
    ["{arm}"],
    *([f"{{{a}}}{mark}{{{b}}}"] for mark in "_/- " for a, b in (("arm", "metric"), ("metric", "arm"))),
)


def propose_columns(table: Table, family: Family, layout: Layout) -> tuple[Layout, Doubt | None]:
    def has(role: str, *meanings: str) -> bool:
        return bool(layout.get(role)) or any(
            name == f"{{{role}}}" or words.means(name, *meanings) for name in table.names
        )

    taken = {name for role in FIELD_ROLES for name in fields_for(role, layout, table.names)}
    free = (name for name in table.names if name not in taken and table.holds_numbers(name))
    names = [name for name in free if not (words.is_known(name) or words.config_key(name) or words.is_setting(name))]
    has_arm = family.has_arm_in_path or has("arm", "arm", "algorithm")
    has_seed = family.has_seed_in_path or has("seed", "seed", "trial")
    if layout.get("kind") == "examples":
        return _for_seeds(names, has_arm) if has("question", "question") and not has_seed else {}, None
    if not has_seed:
        return _for_bare_seeds(names) or (_for_seeds(names, has_arm or has("run", "model", "run")), None)
    if has_arm:
        return {}, None
    # `accuracy.csv` says what its numbers are, and `eval.csv` or `scores.csv` does not.
    telling = (word for word in words.words_of(family.file_name) if not words.only(word, "container", "generic"))
    if any(map(words.is_score, telling)) and _may_all_be_arms(names):
        return {"columns": ["{arm}"]}, Doubt("its columns were taken for arms", "If they are metrics", _AS_METRICS)
    seeds = (table.labels(name) for name in table.names if words.means(name.strip("{}"), "seed"))
    has_row_for_each_seed = any(len(texts) == (codes >= 0).sum() > 1 for codes, texts in seeds)
    if found := _for_arms(tuple(names), has_row_for_each_seed and len(family.members) == 1):
        return found
    return {}, None if columns.step_key(table.names) else _doubt_of_arms(tuple(names))


def _for_bare_seeds(names: list[str]) -> tuple[Layout, Doubt] | None:
    bare = [name for name in names if name.isdecimal()]
    count_from_0 = bare == list(map(str, range(len(bare))))
    if len(bare) < 2 or not (count_from_0 or look_like_seeds(sorted(map(int, bare)))):
        return None
    cause = f"the columns {', '.join(bare[:3])} were taken for seeds"
    return {"columns": ["{seed}"]}, Doubt(cause, "If they are steps", {"columns": ["{step}"]})


def _for_seeds(names: list[str], has_arm: bool) -> Layout:
    read = read_together(names)
    seeded = [name for name in read.values() if name.spans]
    heads, tails = ({_around_seed(name)[side].strip(_MARKS) for name in seeded} for side in (0, 1))
    # Beside a score that has no seed, and that does not sum them up, these are an evaluation's own seeds.
    others = [name for name in names if not read[name].spans and not words.means(name, "summary", "statistic")]
    if len(seeded) < 2 or any(words.is_score(name) and name.partition(":")[0] not in heads for name in others):
        return {}
    has_one_metric = len(heads) == 1 and len({name.text_of(name.spans[0]) for name in seeded}) == len(seeded)
    head, tail = "{metric}", "*" if len(tails) > 1 and has_one_metric else "{metric}"
    if len(heads) > 1 and (not has_arm or words.share(heads, "arm_name") >= 0.5):
        arms, _, ends = zip(*(text.rpartition("_") for text in heads), strict=True)
        if len(set(arms)) > 1 and all(arms) and all(map(words.is_score, ends)) and not words.share(arms, *_NO_ARM):
            head = "{arm}_{metric}"
        elif any(words.means(text, "arm_name") for text in heads) or not any(
            words.means(text, "score", "task_name") for text in heads
        ):
            head = "{arm}"
    texts = sorted({_seed_template(name, head, tail) for name in seeded})
    if head == "{arm}" and tails == {""} and (baselines := [name for name in others if words.means(name, "arm_name")]):
        return {
            "columns": [*texts, head],
            "ignore": [name for name in names if not (read[name].spans or name in baselines)],
        }
    return {"columns": texts}


def _around_seed(name: Name) -> tuple[str, str]:
    return name.text[: name.spans[0].start], name.text[name.spans[0].end :]


def _seed_template(name: Name, head_hole: str, tail_hole: str) -> str:
    before, after = _around_seed(name)
    head, tail = before.rstrip(_MARKS), after.lstrip(_MARKS)
    # The second part of a metric's name keeps the mark that joins it to the first.
    mark = "" if head and head_hole == tail_hole else after.removesuffix(tail)
    middle = literal(before.removeprefix(head)) + name.spans[0].text + literal(mark)
    return head_hole * bool(head) + middle + ("**" if tail_hole == "*" else tail_hole) * bool(tail)


@lru_cache(maxsize=64)  # Like files have the same columns.
def _for_arms(names: tuple[str, ...], is_whole_study: bool) -> tuple[Layout, Doubt] | None:
    """The templates that give the fullest grid of arms by metrics, if they leave no score over.

    A table with a row for each seed of a study has arms somewhere, so there they need no known names.
    """
    around = _around_scores(names)
    texts, grid = _fullest_grid(names, [*_ARM_TEMPLATES, *around], least_named=1 / 3)
    if is_whole_study and not grid:
        texts, grid = _fullest_grid(names, around, least_named=0)
        grid = grid if 2 * len(grid) > len(names) else {}
    left = [name for name in names if name not in grid]
    if not grid or any(words.is_score(name) and not words.means(name, "summary", "statistic") for name in left):
        return None
    cause = f"columns were taken for the arms {_first_arms(grid)}"
    return {"columns": texts, "ignore": left}, Doubt(cause, "If they are metrics", _AS_METRICS)


@lru_cache(maxsize=64)
def _doubt_of_arms(names: tuple[str, ...]) -> Doubt | None:
    """A grid with no word for an arm in it may as well be of tasks, so it is only the runner-up."""
    texts, grid = _fullest_grid(names, _ARM_TEMPLATES[1:], least_named=0)
    if not grid and _may_all_be_arms(names):
        texts, grid = ["{arm}"], dict(zip(names, names, strict=True))
    elif 2 * len(grid) <= max(len(names), _SMALLEST_GRID):
        return None
    cause = f"all its columns were taken for metrics, though {_first_arms(grid)} may name arms"
    return Doubt(cause, "If they do", {"columns": texts})


def _may_all_be_arms(names: Sequence[str]) -> bool:
    return len(names) > 1 and not any(words.means(name, *_NO_ARM) for name in names)


def _first_arms(grid: dict[str, str]) -> str:
    return ", ".join(list(dict.fromkeys(grid.values()))[:3])


def _around_scores(names: Sequence[str]) -> list[list[str]]:
    """Two sets of templates, for the names that end in a score and that start with one: `{arm}_acc`, `acc_{arm}`."""
    ends, starts = [], []
    for name in names:
        cuts = [cut for cut, mark in enumerate(name) if mark in _MARKS]
        ends += ["{arm}" + literal(name[cut:]) for cut in cuts if _is_score(name[cut + 1 :])][:1]
        starts += [literal(name[: cut + 1]) + "{arm}" for cut in cuts[:1] if _is_score(name[:cut])]
    return [list(dict.fromkeys(ends)), list(dict.fromkeys(starts))]


def _is_score(text: str) -> bool:
    return words.only(text, "score", "outcome", "held_out") and words.is_score(text)


def _fullest_grid(
    names: Sequence[str], candidates: Sequence[list[str]], least_named: float
) -> tuple[list[str], dict[str, str]]:
    """Templates, and each column's arm by them. `least_named` is the share of arms that need a word such as `ppo`."""
    grids = []
    for texts in candidates:
        by_metric: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for text, name in product(texts, names):
            match = template(text, "column").match(name)
            if match and not words.means(match.holes["arm"], *_NO_ARM):
                by_metric[match.holes.get("metric", text)][name] = match.holes["arm"]
        several = (arms for arms in by_metric.values() if len(arms) > 1)
        full = (arms for arms in several if words.share(arms.values(), "arm_name") >= least_named)
        grids.append((texts, {name: arm for arms in full for name, arm in arms.items()}))
    return max(grids, key=lambda each: len(each[1]))
