"""Values as people read them: sensible digits, and text that cannot drive a terminal or pass for other text."""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from statistics import median_low
from typing import Any

from warehouse.outputs.render.data import plain_text
from warehouse.query.result import Result

MISSING = "-"
# The columns of the canned queries that are in a metric's own units.
VALUES = (
    *("mean", "median", "iqm", "min", "max", "std", "se", "ci_low", "ci_high"),
    *("baseline_mean", "diff", "detectable_diff"),
)
_MOST_DIGITS = 12


@dataclass(frozen=True)
class Column:
    name: str
    cells: list[str]
    is_number: bool
    values: Sequence[Any] = field(default=(), compare=False)  # what the cells were made from, if they are text


def pages(result: Result, names: Sequence[str]) -> Iterator[list[Column]]:
    """The named columns of each batch of rows."""
    positions = [result.columns.index(name) for name in names]
    for rows in result.batches():
        values = {result.columns[at]: [row[at] for row in rows] for at in positions}
        yield columns_of(values) if result.query else [column_of(name, own) for name, own in values.items()]


def columns_of(values: Mapping[str, Sequence[Any]]) -> list[Column]:
    """A canned query's columns. A mean, its spread and its interval are on one scale, and get the same decimals."""
    columns = {name: column_of(name, own) for name, own in values.items()}
    alike = {name: own for name, own in values.items() if name in VALUES and any(type(v) is float for v in own)}
    if len(alike) > 1 and (decimals := _shared_decimals(columns[next(iter(alike))], alike.values())) is not None:
        columns |= {name: Column(name, _fixed(own, decimals), is_number=True) for name, own in alike.items()}
    return list(columns.values())


def _shared_decimals(first: Column, columns: Iterable[Sequence[float | None]]) -> int | None:
    """The first column's decimals, or a few more so that each column's typical value keeps two digits.

    None if the values are of too many sizes for that.
    """
    texts = [text for text in first.cells if text[-1].isdigit()]
    own = {len(text.partition(".")[2]) for text in texts}
    if len(own) != 1 or any("e" in text for text in texts):
        return None
    sizes = [[abs(value) for value in column if value and math.isfinite(value)] for column in columns]
    needed = max((1 - math.floor(math.log10(median_low(each))) for each in sizes if each), default=0)
    is_huge = any(size >= 1e15 for each in sizes for size in each)
    return None if is_huge or needed > max(*own, 4) + 2 else max(needed, *own)


def rounded(column: str, value: Any, digits: int | None) -> Any:
    """A value for --digits, if its column is in a metric's own units. A Decimal keeps its trailing zeros."""
    if digits is None or column not in (*VALUES, "seeds") or value is None:
        return value
    if isinstance(value, dict):
        return {seed: rounded(column, each, digits) for seed, each in value.items()}
    return Decimal(f"{value:z.{digits}f}") if math.isfinite(value) else value


def column_of(name: str, values: Sequence[Any]) -> Column:
    present = [value for value in values if value is not None]
    if present and all(type(value) is float for value in present):
        return Column(visible(name), _floats(values), is_number=True)
    is_number = bool(present) and all(type(value) in (int, Decimal) for value in present)
    return Column(visible(name), [cell(value) for value in values], is_number, values)


def cell(value: Any) -> str:
    if value is None:
        return MISSING
    if isinstance(value, float):
        return number(value)
    if isinstance(value, list | tuple):
        items = (f"({cell(item)})" if isinstance(item, list | tuple | dict) else cell(item) for item in value)
        return ", ".join(items) or MISSING
    if isinstance(value, dict):
        return ", ".join(f"{cell(key)}: {cell(item)}" for key, item in value.items()) or MISSING
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%d %H:%M:%S")
    return visible(plain_text(value))


def visible(text: str) -> str:
    """The text on one line, with what cannot be seen spelled out or put in quotes."""
    if not text.isprintable():
        text = "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)
    return f'"{text}"' if text in ("", MISSING) or text != text.strip() else text


def number(value: float, extra_digits: int = 0) -> str:
    """Five significant digits from 1 up, and the whole part whole. Below 1, four decimals or three digits."""
    if not math.isfinite(value) or value == 0:
        return {"Infinity": "inf", "-Infinity": "-inf", "NaN": "NaN"}.get(plain_text(value), "0")
    if not 1e-4 <= abs(value) < 1e15:
        digits, exponent = f"{value:.{3 + extra_digits}e}".split("e")
        return f"{digits.rstrip('0').rstrip('.')}e{int(exponent)}"
    magnitude = math.floor(math.log10(abs(value)))
    decimals = 4 - magnitude if magnitude >= 0 else max(4, 2 - magnitude)
    text = f"{value:.{max(0, decimals + extra_digits)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _floats(values: Sequence[float | None]) -> list[str]:
    sizes = [abs(value) for value in values if value and math.isfinite(value)]
    largest, smallest = max(sizes, default=1), min(sizes, default=1)
    # Values that differ only in late digits get those digits.
    spread = (largest - smallest) / largest
    extra = max(0, math.ceil(-math.log10(spread)) - (3 if largest >= 1 else 2)) if spread > 10**-_MOST_DIGITS else 0
    cells = [MISSING if value is None else number(value, extra) for value in values]
    if largest > 100 * smallest or any("e" in text for text in cells):
        return cells
    # Numbers of one scale line up on their decimal points.
    return _fixed(values, max(len(text.partition(".")[2]) for text in cells))


def _fixed(values: Sequence[float | None], decimals: int) -> list[str]:
    return [f"{v + 0.0:.{decimals}f}" if v is not None and math.isfinite(v) else cell(v) for v in values]


def display_width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF") for char in text)
