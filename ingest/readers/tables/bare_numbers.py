"""A curve that was saved with no header, as `numpy.savetxt` does: a column of values, after any that count."""

import re
from itertools import pairwise

from warehouse.ingest.parsing.dialect import Dialect
from warehouse.ingest.parsing.numbers import is_number
from warehouse.ingest.parsing.table_file import SAMPLE_ROWS, TableFile, delimited_table
from warehouse.ingest.readers.tables import vocabulary
from warehouse.ingest.readers.tables.json_table import has_seed_in_path
from warehouse.ingest.readers.tables.part import VALUE
from warehouse.ingest.source import Source

_START = re.compile(r"[ \t]*-?\d[-+\d.eE, \t]{0,200}\r?\n")
_COUNTERS = ("index", "step")


def open_bare_numbers(source: Source) -> TableFile | None:
    """The file's name is the metric's. Of one that also names a run, as `ppo_rewards_seed1.txt` does, one word is."""
    stem, _, ending = source.name.lower().rpartition(".")
    if ending not in ("csv", "tsv", "txt", "dat", "log") or not source.encoding or not _START.match(source.head_text):
        return None
    lines = [line for line in source.head_text.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS] if line.strip()]
    delimiter = "," if "," in lines[0] else None
    rows = [[cell.strip() for cell in line.split(delimiter)] for line in lines]
    if (
        len(rows) < 3
        or len(rows[0]) > 3
        or any(len(row) != len(rows[0]) or not all(map(is_number, row)) for row in rows)
    ):
        return None
    *counters, values = zip(*rows, strict=True)
    metric = next((word for word in reversed(re.split(r"[^a-z0-9]+", stem)) if _is_result(word)), None)
    has_fractions = any("." in value for value in values)
    if not all(map(_counts_up, counters)) or not (metric or (has_fractions and (counters or has_seed_in_path(source)))):
        return None
    if not (re.search(r"\d", stem) or vocabulary.is_arm_word(stem) or vocabulary.is_known(stem)):
        metric = stem
    header = [*_COUNTERS[len(_COUNTERS) - len(counters) :], metric or VALUE]
    table = delimited_table(source, Dialect(delimiter or "\t", header, [], 1, rows, is_aligned=not delimiter))
    table.has_header = False
    return table


def _is_result(word: str) -> bool:
    return vocabulary.is_metric(word) and word not in ("eval", "val")


def _counts_up(cells: tuple[str, ...]) -> bool:
    try:
        counts = list(map(float, cells))
    except ValueError:
        return False
    return all(count.is_integer() for count in counts) and all(a < b for a, b in pairwise(counts))
