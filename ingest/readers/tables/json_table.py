"""Finds the table in a JSON file."""

import re
from collections.abc import Callable
from itertools import islice

from warehouse.ingest import limits
from warehouse.ingest.parsing import json_rows, pasted
from warehouse.ingest.parsing.blocks import with_lf
from warehouse.ingest.parsing.frame import Frame, FrameBuilder
from warehouse.ingest.parsing.json_text import TOO_DEEP, TooDeepError, loads
from warehouse.ingest.parsing.table_file import SAMPLE_ROWS, Syntax, TableFile
from warehouse.ingest.source import HEAD_BYTES, Source

_ARRAY_START = re.compile(r'(?:\s*(?://|```).*\n)*\s*(?:\{\s*"\w{1,40}"\s*:\s*)?\[(?=\s*\{)')
_OBJECT_LINE = re.compile(r'^[ \t]*\{\s*"', re.MULTILINE)
_COLUMNS_START = re.compile(r'\s*\{\s*"[^"\n]{1,300}"\s*:\s*(?:\[|\{\s*"\d+"\s*:)')


def open_json(source: Source, start: str) -> TableFile | None:
    is_piped = (head := pasted.unpiped(start)) is not start

    def whole() -> str:
        return pasted.unpiped(with_lf(source.read_text()).lstrip("\0"))

    def over_items(start: int) -> TableFile | None:
        sample = json_rows.array_items(head, start, Frame())
        return _objects("json", sample, lambda frame: json_rows.array_items(whole(), start, frame))

    if not _OBJECT_LINE.search(head, 0, 4096) and not _ARRAY_START.match(head):
        return None
    lines = [line.strip() for line in head.lstrip().split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS] if line.strip()]
    if lines and _is_an_object_a_line(lines, source.name):
        seen = Frame()
        sample = list(json_rows.block_lines(1, "\n".join(lines).encode(), seen))
        if any(TOO_DEEP in problem.cause for problem in seen.problems):
            source.obstacle = f"it is {TOO_DEEP}"
        if is_piped:
            return _objects("jsonl", sample, lambda frame: json_rows.block_lines(1, whole().encode(), frame))
        return _objects("jsonl", sample, lambda frame: json_rows.file_lines(source, frame))
    if array := _ARRAY_START.match(head):
        return over_items(array.end())
    may_be_columns = _COLUMNS_START.match(head) and source.size <= limits.DOCUMENT_BYTES
    if not head.lstrip().startswith("{") or (len(source.head) == HEAD_BYTES and not may_be_columns):
        return over_items(0) if "}\n{" in head and head.startswith("{") else None
    try:
        document = loads(head if len(source.head) < HEAD_BYTES else whole())
    except ValueError as error:
        if isinstance(error, TooDeepError):
            source.obstacle = str(error)
        return over_items(0) if "}\n{" in head else None
    rows = json_rows.document_rows(document)
    numbered = list(enumerate(rows or [document], 1))
    return _objects("json" if rows else "object", numbered, lambda _: numbered)


def _is_an_object_a_line(lines: list[str], name: str) -> bool:
    if (
        lines[0] == "{"
        or lines[0].endswith("[")
        or any(line.startswith(("[{", "[ {")) or line == "[" for line in lines)
    ):
        return False
    if len(lines) == 1 and (name.lower().endswith(".json") or _COLUMNS_START.match(lines[0])):
        return name.lower().endswith("jsonl")
    n_objects = sum(line.startswith("{") and line.removesuffix(",").endswith("}") for line in lines)
    return n_objects * 2 >= max(1, len(lines) - 1)


def _objects(
    syntax: Syntax, sample: json_rows.Numbered, items: Callable[[Frame], json_rows.Numbered]
) -> TableFile | None:
    records = [item for _, item in islice(sample, SAMPLE_ROWS) if isinstance(item, dict)]
    if not records:
        return None
    # verl's file logger keeps a step's metrics under `data`, which is no part of their names.
    is_wrapped = any(record.keys() == {"step", "data"} and isinstance(record["data"], dict) for record in records)
    if is_wrapped:
        records = [{"step": 0, **record["data"]} for record in records if isinstance(record.get("data"), dict)]

    def fill(builder: FrameBuilder) -> None:
        json_rows.add_items(items(builder.frame), builder, "data" if is_wrapped else None)

    return TableFile(syntax, fill).seeing(record.items() for record in records)
