"""The arrays of one JSON object: which of them count steps, and which are curves along those."""

import math
import re
from itertools import pairwise, zip_longest
from typing import Any

from warehouse.ingest.readers import columns
from warehouse.ingest.readers.columns import plain
from warehouse.ingest.readers.tables import vocabulary
from warehouse.ingest.readers.tables.keys import says
from warehouse.ingest.readers.tables.part import VALUE, is_number

Lists = dict[str, list[Any]]
Rows = list[dict[str, Any]]

# Beyond the names of a step column: these count steps only as arrays.
_COUNTER = re.compile(r"xs?|t|(?:\w+_)?(?:(?:time)?steps?|epochs|iter(?:ation)?s|episodes|rounds|updates|frames)")
# `return_T` (Sacred) and `return_steps` count for `return` alone.
_OWN_COUNTER = re.compile(r"(.+)_(?:T|steps?|xs?)")
_SEED_LIST = re.compile(r"(?:(?:random|train|training|included|all)_)?seeds|seeds?_(?:list|used|run|values)")
_TIMES = {"timestamps", "times", "wall_times"}
FEW_SEEDS, _FEWEST_TASKS, _MOST_RUNS = 10, 10, 100


def unwrapped(value: Any) -> Any:
    """A NumPy number as jsonpickle writes it, or a list of those, as plain numbers."""
    if isinstance(value, list) and value and isinstance(value[0], dict) and "py/object" in value[0]:
        return [item.get("value") if isinstance(item, dict) else item for item in value]
    return value.get("value") if isinstance(value, dict) and "py/object" in value else value


def listed_seeds(entries: dict[str, Any]) -> list[Any] | None:
    """The list of seeds that an object gives, itself or in its config."""
    sections = [value for name, value in entries.items() if isinstance(value, dict) and says(name, "settings", "about")]
    for section in (entries, *sections):
        for name, value in section.items():
            is_listed = isinstance(value, list) and value and _SEED_LIST.fullmatch(plain(str(name)))
            if is_listed and all(type(seed) is int for seed in value) and len(set(value)) == len(value):
                return list(value)
    return None


def are_scores_by_task(document: Any) -> bool:
    """`{"Alien": [368.7, 452.5], "Amidar": [196.0, 126], ...}`: many tasks, each with a score for every run."""
    is_wide = isinstance(document, dict) and len(document) >= _FEWEST_TASKS
    return is_wide and _are_unnamed_arrays(document, _MOST_RUNS) and not any(map(vocabulary.is_arm_word, document))


def are_scores_by_arm(entries: Any) -> bool:
    """`{"baseline": [0.51, 0.49, 0.5], "ours": [0.6, 0.62, 0.61]}`. Longer arrays are as likely to be curves."""
    is_pair = isinstance(entries, dict) and len(entries) > 1
    return is_pair and _are_unnamed_arrays(entries, FEW_SEEDS) and any(map(vocabulary.is_arm_word, entries))


def is_averaged_in(cells: dict[str, Any], items: list[Any]) -> bool:
    """Whether an object gives an array's mean and a spread, as it would for seeds and not for a curve."""
    if not all(map(is_number, items)) or len(set(items)) < 2 or not any(map(vocabulary.is_spread, cells)):
        return False
    mean = sum(map(float, items)) / len(items)
    return any(is_number(cell) and math.isclose(cell, mean, rel_tol=1e-3) for cell in cells.values())


def _are_unnamed_arrays(entries: dict[Any, Any], longest: int) -> bool:
    return all(
        isinstance(name, str) and _are_numbers(items) and len(items) <= longest and may_be_results(name, items)
        for name, items in entries.items()
    ) and not any(vocabulary.is_metric(name) or says(name, "history") or name.isdecimal() for name in entries)


def may_be_results(name: str, items: list[Any]) -> bool:
    """Whether an array holds numbers, or arrays of numbers, and is not named as something else."""
    if not items or says(name, "interval", "examples") or _SEED_LIST.fullmatch(plain(name)):
        return False
    if vocabulary.is_setting(name.removesuffix("s")) or _is_counter_name(name):
        return False
    return all(_are_numbers(item) for item in items) if isinstance(items[0], list) else _are_numbers(items)


def shared_steps(lists: Lists, step: str) -> list[Any] | None:
    """The steps that an object lists, which the objects below it may share."""
    return next((lists[name] for name in _counters(lists, step)), None)


def curves(lists: Lists, step: str, steps_above: list[Any] | None) -> tuple[list[Rows], Lists]:
    """The rows of each group of arrays that share a counter, and the arrays that are in no group."""
    found, rest = [], dict(lists)

    def take(steps: list[Any], names: list[str]) -> None:
        found.append(as_rows({_metric_name(name): rest.pop(name) for name in names} | {step: steps}))

    for name, steps in lists.items():
        owner = _OWN_COUNTER.fullmatch(name)
        if owner and name in rest and _are_numbers(steps) and _fits(rest.get(owner[1]), steps):
            take(rest.pop(name), [owner[1]])
    counters = _counters(rest, step)
    for counter in counters:
        steps = rest.pop(counter)
        names = [name for name, items in rest.items() if name not in counters and _fits(items, steps)]
        # Of two counters of one length, `eval_steps` counts for `eval_reward`, and the other for the rest.
        rivals = [other for other in counters if other in rest and len(rest[other]) == len(steps)]
        starts = tuple(f"{other.partition('_')[0]}_" for other in rivals if "_" in other)
        if names := [name for name in names if not name.startswith(starts) and plain(name) not in _TIMES]:
            take(steps, names)
    if steps_above and (names := [n for n, v in rest.items() if _fits(v, steps_above) and may_be_results(n, v)]):
        take(steps_above, names)
    for name, items in list(rest.items()):
        if _are_pairs(items) and (vocabulary.is_metric(name) or says(name, "history")):
            found.append([{step: at, name: value} for at, value in rest.pop(name)])
    return found, rest


def as_rows(arrays: Lists) -> Rows:
    return [dict(zip(arrays, cells, strict=True)) for cells in zip_longest(*arrays.values())]


def with_step(row: dict[str, Any], counter: str, step: str) -> dict[str, Any]:
    """A row whose counter goes by the document's one name for the step."""
    return row if counter == step else {step if name == counter else name: cell for name, cell in row.items()}


def _metric_name(name: str) -> str:
    return VALUE if name == "values" else name


def _is_counter_name(name: str) -> bool:
    return columns.step_key([name]) is not None or bool(_COUNTER.fullmatch(plain(name)))


def _counters(lists: Lists, step: str) -> list[str]:
    """The arrays that count, the most trusted first. One that is not plainly the step must rise."""
    names = [name for name, items in lists.items() if (name == step or _is_counter_name(name)) and _are_numbers(items)]
    best = step if step in names else columns.step_key(names)
    has_seeds = any(plain(name) in vocabulary.SEEDS for name in lists)
    sure = [name for name in names if name == step or columns.is_bookkeeping(name) or has_seeds or _rises(lists[name])]
    return sorted(sure, key=lambda name: (name != best, "_" in name))


def _rises(items: list[Any]) -> bool:
    is_whole = all(is_number(item) and (type(item) is int or item.is_integer()) for item in items)
    return is_whole and all(a <= b for a, b in pairwise(items)) and (len(items) == 1 or items[0] < items[-1])


def _are_numbers(items: Any) -> bool:
    return isinstance(items, list) and {int, float} >= set(map(type, items)) - {type(None)} != set()


def _fits(items: list[Any] | None, steps: list[Any]) -> bool:
    return items is not None and len(items) == len(steps) and {dict, list}.isdisjoint(map(type, items))


def _are_pairs(items: list[Any]) -> bool:
    """`[[10, 0.5], [20, 0.6]]`: steps with values. A confusion matrix has two rows, and no fractions."""
    if len(items) < 2 or not all(_are_numbers(item) and len(item) == 2 for item in items):
        return False
    return _rises([at for at, _ in items]) and any(type(value) is float for _, value in items)
