"""Tables in JSON: an object a line, an array of objects, or the layouts that pandas writes."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from statistics import mode
from typing import Any

import msgspec

from warehouse.ingest.parsing.blocks import BLOCK_BYTES, utf8_lines
from warehouse.ingest.parsing.frame import Frame, FrameBuilder
from warehouse.ingest.parsing.json_items import JsonItems
from warehouse.ingest.parsing.json_shapes import Lines, shape_of, take_lines
from warehouse.ingest.parsing.json_text import TOO_DEEP, TooDeepError, loads
from warehouse.ingest.source import Source

Numbered = Iterable[tuple[int, Any]]
_BATCH, _LINES_JUDGED = 2000, 5


def add_items(items: Numbered, builder: FrameBuilder) -> None:
    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        for line, item in items:
            if type(item) is dict:
                builder.lines.append(line)
                yield len(builder.lines) - 1, item
            else:
                builder.frame.lose("this row is not a JSON object", line)

    remaining = records()
    for first in remaining:
        builder.add_records(chain([first], islice(remaining, _BATCH)))


def add_lines(source: Source, builder: FrameBuilder) -> None:
    """Adds what `file_lines` gives."""
    lines = utf8_lines(source, builder.frame.lose)
    while first := list(islice(lines, _LINES_JUDGED)):
        records = {line: item for line, item in _parsed(first, Frame()) if type(item) is dict}
        keys = mode(map(tuple, records.values())) if records else ()
        usual = next((line for line, record in records.items() if tuple(record) == keys), 0)
        # The lines ahead of the first usual one come first, and so do their columns.
        add_items(_parsed((each for each in first if each[0] < usual), builder.frame), builder)
        n_more = BLOCK_BYTES // max(len(text) for _, text in first)
        batch = chain((each for each in first if each[0] >= usual), islice(lines, n_more))
        others = take_lines(batch, shape_of(records.get(usual, {}), builder), builder)
        add_items(_parsed(others, builder.frame), builder)


def file_lines(source: Source, frame: Frame) -> Iterator[tuple[int, Any]]:
    return _parsed(utf8_lines(source, frame.lose), frame)


def text_lines(text: str, frame: Frame) -> Iterator[tuple[int, Any]]:
    return _parsed(enumerate(io.BytesIO(text.encode()), 1), frame)


def _parsed(lines: Lines, frame: Frame) -> Iterator[tuple[int, Any]]:
    for line, text in lines:
        try:
            # As in a struct, an id of over 64 bits keeps its digits. orjson would round it.
            yield line, loads(text, msgspec.json.decode)
        except TooDeepError:
            frame.lose(f"this line is {TOO_DEEP}", line)
        except ValueError:
            yield from ((line, item) for item in _odd_line(text.decode(errors="replace"), line, frame))


def _odd_line(text: str, line: int, frame: Frame) -> list[Any]:
    """A comment, a comma left over from an array, objects with no line feed between them, or a fault."""
    is_unended, text = not text.endswith(("\n", "\r")), text.strip("\0\ufeff \t\r\n")
    if not text.strip() or text.startswith(("//", "#", "```")):
        return []
    with suppress(ValueError):
        return [loads(re.sub(r",\s*\}$", "}", text.removesuffix(",")))]
    with suppress(ValueError):
        return loads("[" + re.sub(r"\}\r*\{", "},{", text) + "]")
    if is_unended:
        frame.lose("the last line is cut", line, "If the job is still writing, ingest the file again later.")
    else:
        frame.lose("this line is not valid JSON", line)
    return []


def array_items(text: str, start: int, frame: Frame) -> Iterator[tuple[int, Any]]:
    """An array's items, or with a `start` of 0, objects that follow one another over several lines each."""
    items = JsonItems(text, start, frame.lose)
    yield from items
    if start:
        items.report_if_unclosed()


def pandas_rows(document: Any) -> list[Any] | None:
    """The rows of a table that pandas saved as one object: by column and then by index, or as `split`."""
    if not isinstance(document, dict) or not document:
        return None
    names, data = document.get("columns"), document.get("data")
    if isinstance(names, list) and isinstance(data, list) and all(isinstance(row, list) for row in data):
        return [dict(zip(map(str, names), row, strict=False)) for row in data]
    if not all(
        isinstance(column, dict) and "0" in column and all(map(str.isdigit, column)) for column in document.values()
    ):
        return None
    rows: dict[str, dict[str, Any]] = {}
    for name, column in document.items():
        for index, value in column.items():
            rows.setdefault(index, {})[name] = value
    return None if any(isinstance(value, dict | list) for value in rows["0"].values()) else list(rows.values())
