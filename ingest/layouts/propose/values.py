"""What a value in a document looks like: a number, a counter, a run with a seed, or the like of its siblings."""

from itertools import islice, pairwise
from typing import Any

from warehouse.ingest.columns import plain
from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.content import Record
from warehouse.ingest.layouts.name import read_alone
from warehouse.ingest.layouts.template import literal
from warehouse.ingest.parsing.numbers import is_plain_number

# How many of one array's items are looked at, and how many of the values at one place in a family's documents.
ITEMS_JUDGED, VALUES_JUDGED = 20, 200
MOST_SEEDS, MOST_UNNAMED_SEEDS = 30, 10
_LONGEST_NAME = 60


def is_number(value: Any) -> bool:
    """Sacred writes a NumPy number as an object."""
    return type(value) in (int, float) or (isinstance(value, dict) and "numpy" in str(value.get("py/object")))


def are_numbers(value: Any) -> bool:
    first = value[:ITEMS_JUDGED] if isinstance(value, list) else []
    return any(map(is_number, first)) and all(item is None or is_number(item) for item in first)


def are_like_lists(arrays: list[list[Any]]) -> bool:
    """Whether there are several, each with as many items as a study has seeds."""
    return len(arrays) > 1 and all(2 < len(array) <= MOST_UNNAMED_SEEDS for array in arrays)


def share_an_axis(arrays: list[list[Any]]) -> bool:
    """Whether a field of their rows runs through the same values in each, as `k` = 1, 5, 10 does."""
    tables = [[row for row in array if isinstance(row, dict)] for array in arrays]
    fields = (key for row in tables[0][:1] for key in row if not words.is_score(str(key)))
    series = ([tuple(str(row.get(key)) for row in rows) for rows in tables] for key in fields)
    return any(len(set(each)) == 1 and len(set(each[0])) > 1 for each in series)


def counts_up(items: list[Any]) -> bool:
    """A resume may set it back now and then."""
    are_whole = all(type(item) in (int, float) and item % 1 == 0 for item in items)
    return are_whole and sum(a > b for a, b in pairwise(items)) <= len(items) // 10


def shape_of(value: Any) -> frozenset[str]:
    """The keys of an object, or of the objects in a list, with any seed or step as `#`."""
    inner = value[0] if isinstance(value, list) and value else value
    if not isinstance(inner, dict):
        return frozenset(["[][]"] if inner is not value and are_numbers(inner) else [])
    keys = map(str, islice(inner, VALUES_JUDGED))
    shape = {"#" if is_plain_number(key) or read_alone(key).spans else key for key in keys}
    return frozenset(shape if inner is value else {*shape, "[]"})


def keys_within(value: Any) -> set[str]:
    """Those of the first objects at every depth."""
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return set(value if isinstance(value, dict) else ()).union(*map(keys_within, islice(items, 3)))


def numbers_of(value: Any) -> set[str]:
    return {key for key, cell in value.items() if type(cell) in (int, float)} if isinstance(value, dict) else set()


def depth_of(value: Any) -> int:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return 0 if items is None else 1 + max(map(depth_of, islice(items, ITEMS_JUDGED)), default=0)


def axis_of(rows: list[Any]) -> str | None:
    """The name or the setting that tells a few rows of measurements apart."""
    if not 1 < len(rows) <= MOST_SEEDS or not all(isinstance(row, dict) for row in rows):
        return None
    labels = [
        key
        for key, cell in islice(rows[0].items(), 2)
        if (len(cell) < _LONGEST_NAME if isinstance(cell, str) else words.is_setting(key) or words.only(key, "size"))
        if not words.means(key, "remark", "score")
    ]
    has_results = any(type(cell) is float for key, cell in rows[0].items() if key not in labels)
    return next((key for key in labels if has_results and len({str(row.get(key)) for row in rows}) == len(rows)), None)


def measures_of(value: Record) -> list[str]:
    """The keys of an object that may hold results."""
    keys = (str(key) for key, cell in value.items() if type(cell) in (int, float, dict))
    return [key for key in keys if words.means(key, "value") or not words.is_known(key)]


def has_scores(value: Record) -> bool:
    return any(is_number(cell) and words.is_score(str(key)) for key, cell in value.items())


def seed_of(value: Any) -> str | None:
    cells = (cell for key, cell in _described(value) if words.means(key.rpartition("/")[2], "seed"))
    return next((f"seed {cell}" for cell in cells if isinstance(cell, int | float | str)), None)


def states_arm(value: Any) -> bool:
    fields = _described(value)
    return any(isinstance(cell, str) and words.means(key, "arm", "algorithm") for key, cell in fields)


def listed_seeds(value: Record) -> tuple[str, int] | None:
    """The name and the length of an array of seeds."""
    for key, items in _described(value):
        own_key = plain(key.rpartition("/")[2])
        is_named = own_key.endswith(("seeds", "seed_list", "seeds_used")) or words.means(own_key, "seed")
        if is_named and are_numbers(items):
            return key, len(items)
    return None


def spelled_out(key: str) -> str:
    """The part of a `rows` that matches this key."""
    return literal(key).replace("/", "?")


def _described(value: Any) -> list[tuple[str, Any]]:
    """An object's entries, and those of its sections such as `config`."""
    entries = [(str(key), cell) for key, cell in value.items()] if isinstance(value, dict) else []
    sections = [
        entry for entry in entries if isinstance(entry[1], dict) and words.means(entry[0], "of_config", "of_run")
    ]
    return entries + [(f"{name}/{key}", cell) for name, section in sections for key, cell in section.items()]
