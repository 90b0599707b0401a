"""The formats for programs: every column, at full precision."""

import csv
import io
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date, time
from decimal import Decimal
from itertools import chain
from typing import Any, BinaryIO

from warehouse.query.result import Result, Row
from warehouse.text import printable

_FORMULA = re.compile(r"\s*[=+\-@]|\t")
_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)", re.IGNORECASE)


def plain_text(value: Any) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, bytes):
        return value.hex()
    return str(value)


def json_value(value: Any) -> str:
    """JSON has no NaN or infinity, and null would read as missing, so they become strings."""
    if value is None:
        return "null"
    if isinstance(value, int | Decimal) or (isinstance(value, float) and math.isfinite(value)):
        return plain_text(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(json_value, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(plain_text(key))}: {json_value(value[key])}" for key in value) + "}"
    return json.dumps(plain_text(value))


def json_text(result: Result) -> Iterator[str]:
    keys = [f"{json.dumps(column)}: " for column in result.columns]
    opening = "[\n"
    for rows in result.batches():
        objects = (", ".join([key + json_value(value) for key, value in zip(keys, row, strict=True)]) for row in rows)
        yield opening + ",\n".join(f"{{{members}}}" for members in objects)
        opening = ",\n"
    yield "\n]\n" if result.n_rows else "[]\n"


def csv_cell(value: Any) -> Any:
    if value is None or type(value) is int:
        return value
    if isinstance(value, str):
        # A spreadsheet would run the text as a formula. An apostrophe marks it as text.
        return printable(f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value)
    return json_value(value) if isinstance(value, list | tuple | dict) else plain_text(value)


def csv_lines(rows: Iterable[Row]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(csv_cell, row) for row in rows)
    return text.getvalue()


def csv_text(result: Result) -> Iterator[str]:
    batches = result.batches()
    # The header waits for the first rows, so that a query that fails prints nothing.
    yield csv_lines(chain([tuple(result.columns)], next(batches, [])))
    yield from map(csv_lines, batches)


def write_parquet(result: Result, file: BinaryIO, metadata: Callable[[], dict[str, str]] | None) -> None:
    """`metadata` is called once the rows are written."""
    import pyarrow.parquet as pq

    batches = result.arrow_batches()
    with pq.ParquetWriter(file, next(batches).schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_table(batch)
        writer.add_key_value_metadata(metadata() if metadata else {})
