"""Parses a block of CSV lines with Arrow, into numbers and the texts that are not plain numbers."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from warehouse.ingest.parsing.arrow_cells import is_present
from warehouse.ingest.parsing.dialect import Dialect
from warehouse.ingest.parsing.frame import Ints
from warehouse.ingest.parsing.numbers import NOT_AVAILABLE, unmistakable_number

_TEXT = pa.dictionary(pa.int32(), pa.string())


class OddRow(NamedTuple):
    place: int | None  # among the rows that Arrow read; None if it has the wrong number of cells
    line: int
    text: str


class Parsed(NamedTuple):
    """Attributes:
    lines: Each row's line, from 0.
    arrays: Each column's name and cells. One that mixes numbers and text has an array for each.
    odd_rows: The rows that hold no number, or have the wrong number of cells.
    """

    lines: Ints
    arrays: list[tuple[str, pa.Array]]
    odd_rows: list[OddRow]


class BlockReader:
    def __init__(self, dialect: Dialect, stated_mark: str | None, is_text: Callable[[str], bool]) -> None:
        self._delimiter, self._is_text = dialect.delimiter, is_text
        known_mark = stated_mark or dialect.decimal_mark()
        self.mark = known_mark or ("," if dialect.delimiter == ";" else ".")
        # Arrow converts numbers as it parses, but gives up at a cell such as `5%`. Each cell is then checked first.
        self._checks_cells = known_mark is None

    def read(self, block: bytes, names: list[str]) -> Parsed | None:
        """None if Arrow would read the block differently from the plain parser."""
        if not self._delimiter.isascii() or f'{self._delimiter} "'.encode() in block:
            return None
        misfits: list[int] = []
        table = self._table(block, names, misfits)
        if table is None and not self._checks_cells:
            self._checks_cells, misfits = True, []
            table = self._table(block, names, misfits)
        lines, starts = _row_starts(block)
        if table is None or table.num_rows + len(misfits) != len(lines):
            return None
        arrays = list(self._arrays(table))
        has_number = np.zeros(table.num_rows, bool)
        for _, array in arrays:
            if array.type != _TEXT:
                has_number |= is_present(array)
        numbers = np.delete(np.arange(len(lines)), misfits)
        odd = [(int(numbers[place]), int(place)) for place in np.flatnonzero(~has_number)]
        odd_rows = [
            OddRow(place, int(lines[number]), block[starts[number] : starts[number + 1] - 1].decode(errors="replace"))
            for number, place in sorted([*odd, *((number, None) for number in misfits)])
        ]
        return Parsed(lines[numbers], arrays, odd_rows)

    def _table(self, block: bytes, names: list[str], misfits: list[int]) -> pa.Table | None:
        from pyarrow import csv

        def note_misfit(row: Any) -> str:
            misfits.append(row.number - 1)
            return "skip"

        number_type = pa.string() if self._checks_cells else pa.float64()
        try:
            return csv.read_csv(
                pa.BufferReader(block),
                csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=names),
                csv.ParseOptions(
                    delimiter=self._delimiter,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=note_misfit,
                ),
                csv.ConvertOptions(
                    column_types={name: _TEXT if self._is_text(name) else number_type for name in names},
                    null_values=NOT_AVAILABLE,
                    decimal_point=self.mark,
                ),
            )
        except pa.ArrowInvalid:
            return None

    def _arrays(self, table: pa.Table) -> Iterator[tuple[str, pa.Array]]:
        for name, column in zip(table.column_names, table.columns, strict=True):
            array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
            if array.type == pa.string():
                yield from ((name, part) for part in self._numbers_and_texts(array))
            else:
                yield name, array

    def _numbers_and_texts(self, cells: pa.Array) -> tuple[pa.Array, pa.Array]:
        from pyarrow import compute

        cells = compute.ascii_trim_whitespace(cells)
        is_number = compute.match_substring_regex(cells, unmistakable_number(self.mark))
        nothing = pa.nulls(len(cells), pa.string())
        numbers = compute.if_else(is_number, cells, nothing)
        if self.mark != ".":
            numbers = compute.replace_substring(numbers, self.mark, ".")
        return numbers.cast(pa.float64()), compute.if_else(is_number, nothing, cells).dictionary_encode()


def _row_starts(block: bytes) -> tuple[Ints, Ints]:
    """The line on which each row starts, and its first byte, with the block's end last. Quotes may hide a line end."""
    data = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero(data == ord("\n"))
    last_lines = np.arange(len(ends))
    if b'"' in block:
        n_quotes_before = np.searchsorted(np.flatnonzero(data == ord('"')), ends)
        last_lines = np.flatnonzero(n_quotes_before % 2 == 0)
    return np.append(0, last_lines + 1)[:-1], np.append(0, ends[last_lines] + 1)
