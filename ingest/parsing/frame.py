"""A table in memory, whatever it was saved as. Columns are sparse, since most rows of a log hold few of its keys."""

import json
import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from warehouse.ingest import limits
from warehouse.ingest.errors import UnreadableError

Ints = NDArray[np.int64]
_UNPRINTED = re.compile(r"\x1b\[[0-9;]*m|[\x00\u200b\ufeff]")


class Cells(NamedTuple):
    rows: Ints  # ascending
    values: NDArray[Any]


NO_CELLS = Cells(np.empty(0, np.int64), np.empty(0, np.int64))


class Column(NamedTuple):
    """The cells that were stored as numbers, and those stored as text, whose values are places in `texts`."""

    name: str
    typed: Cells
    text: Cells
    texts: list[str]


class Problem(NamedTuple):
    cause: str
    line: int | None = None
    remedy: str | None = None


@dataclass
class Frame:
    """Attributes:
    lines: Each row's line in the file, or its number where there are no lines.
    lost_lines: Those of rows that could not be read.
    decimal_mark: The mark that the cells stored as numbers were written with, in a file of text.
    stated_mark: The decimal mark that a layout states.
    """

    columns: dict[str, Column] = field(default_factory=dict)
    lines: Ints = field(default_factory=lambda: NO_CELLS.rows)
    lost_lines: list[int] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    n_problems: int = 0
    decimal_mark: str | None = None
    stated_mark: str | None = None
    delimiter: str | None = None

    def __len__(self) -> int:
        return len(self.lines)

    def report(self, cause: str, line: int | None = None, remedy: str | None = None) -> None:
        if Problem(cause, line, remedy) in self.problems:
            return
        self.n_problems += 1
        if self.n_problems <= limits.ISSUES_PER_SOURCE:
            self.problems.append(Problem(cause, line, remedy))

    def forget(self, start: str) -> None:
        """Take back the problems whose cause starts so."""
        kept = [problem for problem in self.problems if not problem.cause.startswith(start)]
        self.n_problems -= len(self.problems) - len(kept)
        self.problems = kept

    def lose(self, cause: str, line: int, remedy: str | None = None) -> None:
        self.lost_lines.append(line)
        self.report(cause, line, remedy)


def tidy(text: str) -> str:
    """Text less what nobody sees: spaces around it, colour codes, and the choice between two spellings of `é`."""
    if text.isascii() and text.isprintable():
        return text.strip()
    return unicodedata.normalize("NFC", _UNPRINTED.sub("", text)).replace("\xa0", " ").strip()


class FrameBuilder:
    """Gathers batches of rows into a frame.

    Args:
        is_label: Whether a column holds names, to be kept as written: `007` and `12e45` may be ids.
        wrapper: A key whose object holds the row's own keys.
    """

    def __init__(self, is_label: Callable[[str], bool], wrapper: str | None = None) -> None:
        self.frame = Frame()
        self.is_label, self._wrapper = is_label, wrapper
        self.lines = array("q")
        self._parts: dict[str, tuple[list[Cells], list[Cells], dict[str, int]]] = {}

    def new_rows(self, lines: Sequence[int] | Ints) -> Ints:
        self.lines.frombytes(np.asarray(lines, np.int64).tobytes())
        return np.arange(len(self.lines) - len(lines), len(self.lines))

    def expect(self, names: Iterable[str]) -> None:
        """Gives columns their places before any of their cells come."""
        for name in names:
            self._column(name)

    def prefix_under(self, name: str, depth: int) -> str:
        return "" if name == self._wrapper and not depth else f"{name}/"

    def add_numbers(self, name: str, rows: Ints, values: NDArray[np.float64]) -> None:
        self._column(name)[0].append(Cells(rows, np.asarray(values, np.float64)))

    def add_texts(self, name: str, rows: Ints, texts: Iterable[str], places: NDArray[Any] | None = None) -> None:
        """A text for each row, or with `places`, distinct texts and each row's place among them."""
        _, cells, known = self._column(name)
        codes = np.array([known.setdefault(text, len(known)) for text in texts], np.int32)
        cells.append(Cells(rows, codes if places is None else codes[places]))

    def add_column(self, name: str, column: Column, new_rows: Ints) -> None:
        """Another frame's column. `new_rows` gives each of that frame's rows its place here, or -1 to leave it out."""
        typed, text = (new_rows[cells.rows] for cells in (column.typed, column.text))
        self.add_numbers(name, typed[typed >= 0], column.typed.values[typed >= 0])
        self.add_texts(name, text[text >= 0], column.texts, column.text.values[text >= 0])

    def add_text_rows(self, lines: Sequence[int], names: Sequence[str], cells: Sequence[Sequence[str]]) -> None:
        rows = self.new_rows(lines)
        for name, texts in zip(names, zip(*cells, strict=False), strict=False):
            self.add_texts(name, rows, texts)

    def add_records(self, records: Iterable[tuple[int, dict[str, Any]]], prefix: str = "", depth: int = 0) -> None:
        """Objects with their rows, which are turned into columns a shape at a time: a log has few shapes of row."""
        if depth > limits.NESTING_DEPTH:
            raise UnreadableError(f"it is nested over {limits.NESTING_DEPTH} levels deep")
        by_keys: defaultdict[tuple[str, ...], tuple[list[int], list[Any]]] = defaultdict(lambda: ([], []))
        for row, record in records:
            rows, cells = by_keys[tuple(record)]
            rows.append(row)
            cells += record.values()
        for keys, (rows, cells) in by_keys.items():
            own = np.array(rows, np.int64)
            for place, key in enumerate(keys):
                self.add_values(prefix + tidy(key), own, cells[place :: len(keys)], depth)

    def add_values(self, name: str, rows: Ints, values: list[Any], depth: int = 0) -> None:
        """One key's values, of any type. Nested objects flatten with `/`."""
        is_label = self.is_label(name)
        if not is_label and values and type(values[0]) in (float, int):
            try:
                return self.add_numbers(name, rows, np.frombuffer(array("d", values)))
            except (TypeError, OverflowError):
                pass
        kinds = list(map(type, values))
        for kind in dict.fromkeys(kinds):
            is_alike = [each is kind for each in kinds]
            own, alike = rows[np.array(is_alike)], list(compress(values, is_alike))
            if kind is type(None):
                self._column(name)
            elif kind is dict and not is_label:
                self.add_records(zip(own.tolist(), alike, strict=True), self.prefix_under(name, depth), depth + 1)
            elif not is_label and (kind is float or (kind is int and max(map(abs, alike)) < 1e308)):
                self.add_numbers(name, own, np.array(alike, np.float64))
            else:
                self.add_texts(name, own, alike if kind is str else map(_as_text, alike))
        return None

    def finish(self) -> Frame:
        self.frame.lines = np.frombuffer(self.lines, np.int64)
        every_row = np.arange(len(self.lines))
        for name in list(self._parts):
            typed, text, known = self._parts.pop(name)
            cells, texts = _tidied(_joined(text, every_row), known)
            self.frame.columns[name] = Column(name, _joined(typed, every_row), cells, texts)
        return self.frame

    def _column(self, name: str) -> tuple[list[Cells], list[Cells], dict[str, int]]:
        if name not in self._parts:
            if len(self._parts) >= limits.COLUMNS:
                raise UnreadableError(f"it has over {limits.COLUMNS:,} columns")
            self._parts[name] = [], [], {}
        return self._parts[name]


def _joined(batches: list[Cells], every_row: Ints) -> Cells:
    """In order of row. Of two cells for one row, the first stands."""
    rows, values = batches[0] if batches else NO_CELLS
    if len(batches) > 1:
        rows, values = map(np.concatenate, zip(*batches, strict=True))
        if (rows[1:] <= rows[:-1]).any():
            rows, firsts = np.unique(rows, return_index=True)
            values = values[firsts]
    return Cells(every_row if len(rows) == len(every_row) else rows, values)


def _as_text(value: Any) -> str:
    return json.dumps(value, default=str) if isinstance(value, dict | list | bool) else str(value)


def _tidied(cells: Cells, known: dict[str, int]) -> tuple[Cells, list[str]]:
    if not known:
        return NO_CELLS, []
    places = {"": -1}
    codes = np.array([places.setdefault(tidy(text), len(places) - 1) for text in known], np.int32)[cells.values]
    is_filled = codes >= 0
    filled = Cells(cells.rows, codes) if is_filled.all() else Cells(cells.rows[is_filled], codes[is_filled])
    return filled, list(places)[1:]
