"""CSV and its relatives. Arrow parses each block of lines; one with anything odd in it is parsed line by line."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from warehouse.ingest import limits
from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.parsing.arrow_cells import add_array, is_numeric
from warehouse.ingest.parsing.blocks import count_lines, line_blocks
from warehouse.ingest.parsing.frame import FrameBuilder
from warehouse.ingest.parsing.header import ROWS_SEARCHED, column_names, find_header, is_header_again, width
from warehouse.ingest.parsing.numbers import is_number
from warehouse.ingest.source import HOLE, Source

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*\n')
_DECORATION = re.compile(r"\s*+(?:```\w*|#.*+|[|: ]*+-{3}[-|: ]*+)?\s*")
_COMMA_NUMBER = re.compile(r"[+-]?[\d. ]{0,40}\d,\d+(?:[eE][+-]?\d+)? ?%?|[+-]?\d+(?:\.\d{3}){2,}")
_DECIMAL = re.compile(r"[+-]?\d+(?:[.,](\d*))?([eE][+-]?\d+)?")
# A quoted cell may span lines, but a quote that is never closed must not swallow the file, or cost its square.
_LINES_PER_ROW, _MOST_UNCLOSED = 5000, 50
_LINES_SNIFFED = 1000
_TEXT = pa.dictionary(pa.int32(), pa.string())

csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))


class Dialect(NamedTuple):
    delimiter: str
    header: list[str]
    above: list[str]
    first_line: int  # the one after the header
    sample: list[list[str]]


def sniff(head: str, is_known: Callable[[str], bool], delimiter: str | None = None) -> Dialect | None:
    """The delimiter and header that explain the start of a file best."""
    lines = list(islice(_joined_in_quotes(head.split("\n", _LINES_SNIFFED)[:_LINES_SNIFFED]), ROWS_SEARCHED + 10))
    text = "\n".join(lines)
    if stated := _SEPARATOR_LINE.match(text):
        delimiter, lines[0] = delimiter or stated[1], ""
    found = []
    # With no delimiter in it, a file is one column, whose commas may be decimal.
    for candidate in [delimiter] if delimiter else [mark for mark in ",\t;|" if mark in text] or [","]:
        rows = [_first_row(line, candidate) for line in lines]
        header = find_header(rows, is_known)
        if header is None and candidate == "," and not delimiter and ";" not in text:
            candidate, rows = ";", [[line.strip('"')] for line in lines]
            header = find_header(rows, is_known)
        if header:
            place = header.place
            sample = [row for row in rows[place + 1 : place + 21] if len(row) >= width(rows[place])]
            first_line = place + 2 + sum(line.count("\n") for line in lines[: place + 1])
            above = rows[place - 1] if place else []
            found.append((header[:-1], Dialect(candidate, rows[place], above, first_line, sample)))
    return max(found, key=lambda pair: pair[0])[1] if found else None


def _joined_in_quotes(lines: list[str]) -> Iterator[str]:
    """Lines, of which those that one quoted cell spans are joined."""
    place = 0
    while place < len(lines):
        end = place
        if lines[place].count('"') % 2:
            end = next((later for later in range(place + 1, len(lines)) if lines[later].count('"') % 2), place)
        yield "\n".join(lines[place : end + 1])
        place = end + 1


def _first_row(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        return line.split(delimiter)
    return next(csv.reader(io.StringIO(line), delimiter=delimiter, skipinitialspace=True), [])


class DelimitedParser:
    def __init__(self, dialect: Dialect, builder: FrameBuilder, numeric: set[str], decimal: str | None) -> None:
        if len(dialect.header) > limits.COLUMNS:
            raise UnreadableError(f"it has over {limits.COLUMNS:,} columns")
        self._numeric = numeric
        self._dialect, self._builder, self._frame = dialect, builder, builder.frame
        self._header = dialect.header
        self._names = column_names(dialect.header, dialect.above, builder.frame)
        self._n_unclosed = 0
        # Where `1.234` may be a thousand, numbers stay text until the whole file has been seen.
        self._is_all_text = decimal == "," or (decimal is None and dialect.delimiter == ";")

    def parse(self, source: Source) -> None:
        held, held_line = b"", 0
        for line, block in line_blocks(source, self._frame.lose):
            if (n_above := self._dialect.first_line - line) > 0:
                line, block = self._dialect.first_line, b"".join(block.split(b"\n", n_above)[n_above:])
            if held and len(held) < limits.LINE_BYTES and b'"' in held and held.count(b'"') % 2:
                held += block  # the boundary fell inside a quoted cell
                continue
            self._add_block(held_line, held)
            held, held_line = block, line
        self._add_block(held_line, held if held.endswith(b"\n") else self._ended(held_line, held))

    def _add_block(self, line: int, block: bytes) -> None:
        if block and (b"\0" in block or not self._add_with_arrow(line, block)):
            self.add_plainly(line, block)

    def _add_with_arrow(self, line: int, block: bytes) -> bool:
        separators = self._dialect.delimiter.encode() * (len(self._names) - 1)
        table = self._arrow_table(block, self._numeric)
        if table is None and self._numeric:
            self._numeric = set()  # a word among the numbers; Arrow now finds each column's type itself
            table = self._arrow_table(block, self._numeric)
        if table is None or table.num_rows != count_lines(block):
            return False
        arrays = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
        if separators and arrays[0].null_count and b"\n" + separators + b"\n" in b"\n" + block:
            return False
        if any(pa.types.is_integer(array.type) for array in arrays) and (b"0x" in block or b"0X" in block):
            return False  # Arrow would read an id as hexadecimal
        names = set(self._names)
        for array in (array for array in arrays if not is_numeric(array.type) and array.null_count < len(array)):
            if array.type != _TEXT:
                return False
            texts = array.dictionary.to_pylist()
            if any(text.strip() in names or text.startswith(("#", ' "', "---", ":--")) for text in texts):
                return False
            if not self._is_all_text and any(map(_COMMA_NUMBER.fullmatch, texts)):
                self._is_all_text = True
                return self._add_with_arrow(line, block)
        rows = self._builder.new_rows(np.arange(line, line + table.num_rows))
        for name, array in zip(self._names, arrays, strict=True):
            add_array(self._builder, name, rows, array)
        return True

    def _arrow_table(self, block: bytes, numeric: set[str]) -> pa.Table | None:
        from pyarrow import csv as arrow_csv

        if not self._dialect.delimiter.isascii():
            return None
        as_text = self._names if self._is_all_text else filter(self._builder.is_label, self._names)
        try:
            return arrow_csv.read_csv(
                pa.BufferReader(block),
                arrow_csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=self._names),
                arrow_csv.ParseOptions(delimiter=self._dialect.delimiter, newlines_in_values=True),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(numeric, pa.float64()) | dict.fromkeys(as_text, _TEXT),
                    null_values=[""],
                    true_values=[],
                    false_values=[],
                    strings_can_be_null=True,
                    timestamp_parsers=["never"],
                    auto_dict_encode=True,
                    auto_dict_max_cardinality=2**30,
                ),
            )
        except pa.ArrowInvalid:
            return None

    def add_plainly(self, first_line: int, block: bytes) -> None:
        lines: list[int] = []
        rows: list[list[str]] = []
        names = set(self._names)
        for line, row in self._rows(first_line, block.decode(errors="replace").split("\n")[:-1]):
            is_header = not names.isdisjoint(map(str.strip, row)) and is_header_again(row, names)
            if is_header or len(rows) >= 50_000:
                self._builder.add_text_rows(lines, self._names, rows)
                lines, rows = [], []
            if is_header:
                self._header, self._names = row, column_names(row, self._dialect.above)
                names = set(self._names)
            elif self._fits(row):
                lines.append(line)
                rows.append(row + [""] * (len(self._names) - len(row)))
            else:
                self._frame.lose(
                    f"this row has {len(row)} cells, and the header {width(self._header)}", line, self._hint(row)
                )
        self._builder.add_text_rows(lines, self._names, rows)

    def _fits(self, row: list[str]) -> bool:
        return len(row) == len(self._header) or (len(row) >= width(self._header) >= width(row))

    def _hint(self, row: list[str]) -> str:
        if len(row) < len(self._header):
            return (
                "If the file is still being written, ingest it again later; else give the row a cell for each column."
            )
        return f"Put quotes around any cell that holds {self._dialect.delimiter!r}."

    def _rows(self, first_line: int, lines: list[str]) -> Iterator[tuple[int, list[str]]]:
        delimiter, place = self._dialect.delimiter, 0
        while place < len(lines):
            text = lines[place]
            row, n_lines = self._quoted_row(lines, place) if '"' in text else (text.split(delimiter), 1)
            is_blank = row is not None and not any(map(str.strip, row)) and text != '""'
            if row is None:
                self._frame.lose("a quote on this line is never closed", first_line + place)
            elif "\0" in text:
                # What stands on its two sides may be parts of different numbers.
                self._frame.lose(f"{HOLE}, and was left out", first_line + place)
            elif not is_blank and not (_DECORATION.fullmatch(text) and not (text[0] == "#" and self._fits(row))):
                yield first_line + place, row
            place += n_lines

    def _quoted_row(self, lines: list[str], place: int) -> tuple[list[str] | None, int]:
        end = min(len(lines), place + (_LINES_PER_ROW if self._n_unclosed < _MOST_UNCLOSED else 1))
        self._n_unclosed += 1
        following = (lines[index] + "\n" for index in range(place, end))
        reader = csv.reader(following, delimiter=self._dialect.delimiter, skipinitialspace=True, strict=True)
        try:
            row = next(reader)
            if reader.line_num == 1 or self._fits(row):
                self._n_unclosed -= 1
                return row, reader.line_num
        except csv.Error:
            if lines[place].count('"') % 2 == 0:
                self._n_unclosed -= reader.line_num == 1
                return _first_row(lines[place], self._dialect.delimiter), 1
        return None, 1

    def _ended(self, first_line: int, block: bytes) -> bytes:
        """The last block with a line end, which tools often leave off. So does a job in the middle of a number."""
        *earlier, last = block.decode(errors="replace").rsplit("\n", 21)[-21:]
        line, delimiter = first_line + block.count(b"\n"), self._dialect.delimiter
        if last.count('"') % 2 and last.rpartition(delimiter)[2].startswith('"'):
            self._frame.lose("the last line is cut inside quotes", line)
            return block[: block.rfind(b"\n") + 1]
        cell = last.rpartition(delimiter)[2]
        above = [value for text in earlier if (value := text.rpartition(delimiter)[2]) and is_number(value)]
        missing = _digits_missing(cell, above) if len(_first_row(last, delimiter)) == len(self._header) else 0
        if missing:
            fate = "was left out" if missing >= 4 else "was read as it stands"
            cause = f"the file stops with no line end at {cell!r}, which looks cut beside the values above and {fate}"
            self._frame.report(
                cause, line, "Ingest again when the job has written more, or end the line if it is whole."
            )
        return (block[: -len(cell.encode())] if missing >= 4 else block) + b"\n"


def _digits_missing(cell: str, above: list[str]) -> int:
    """By how much a number is shorter than every one above it. The loss of an exponent counts for a great deal."""
    matches = [_DECIMAL.fullmatch(text) for text in above]
    others, own = [match for match in matches if match], _DECIMAL.fullmatch(cell)
    if own and own[1] == "" and others and all(other[1] for other in others):
        return 10  # it ends at its decimal mark
    if not own or len(others) < 3:
        return 0
    if all(other[2] for other in others):
        return 0 if own[2] and len(own[2]) >= min(len(other[2]) for other in others) else 10
    if any(other[1] for other in others):
        return 0 if own[2] else max(0, min(len(other[1] or "") for other in others) - len(own[1] or ""))
    return max(0, min(len(other[0]) for other in others) - len(cell))
