"""The lake's tables, as the dbt project declares them in `models/staging/`."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any

import msgspec
import pyarrow as pa

from warehouse.ingest.words import PROJECT

Row = dict[str, Any]
Columns = dict[str, Any]  # the cells of each


def _whole(bits: int) -> Any:
    return Annotated[int, msgspec.Meta(ge=-(2**bits), le=2**bits - 1)]


# Each SQL type in Arrow, and the Python values that Arrow is sure to take for it.
_TYPES: dict[str, tuple[pa.DataType, Any]] = {
    "boolean": (pa.bool_(), bool),
    "tinyint": (pa.int8(), _whole(7)),
    "integer": (pa.int32(), _whole(31)),
    "bigint": (pa.int64(), _whole(63)),
    "float": (pa.float32(), float | _whole(24)),
    "double": (pa.float64(), float | _whole(53)),
    "varchar": (pa.string(), str),
}
_COLUMN = re.compile(r'- \{name: (\w+), data_type: "?(\w+)(\[\])?')


def _declared() -> Iterator[tuple[str, list[tuple[str, str, str]]]]:
    """Importing a YAML parser would take longer than landing a log. A test shows that one reads the same."""
    for path in sorted((PROJECT / "models" / "staging").rglob("_lake*.yml")):
        for table in path.read_text(encoding="utf-8").split("\n      - name: ")[1:]:
            yield table.split()[0], _COLUMN.findall(table)


_COLUMNS = dict(_declared())
TABLES = {
    table: pa.schema({name: pa.list_(_TYPES[kind][0]) if many else _TYPES[kind][0] for name, kind, many in columns})
    for table, columns in _COLUMNS.items()
}
_NAMES = {table: schema.names for table, schema in TABLES.items()}


def columns_of(table: str, rows: list[Row]) -> Columns:
    """The columns that a row leaves out are null."""
    names = _NAMES[table]
    cells = zip(*(map(row.get, names) for row in rows), strict=True) if rows else [()] * len(names)
    return dict(zip(names, cells, strict=True))


def from_columns(table: str, columns: Columns) -> pa.Table:
    return pa.table([to_array(columns[field.name], field.type) for field in TABLES[table]], schema=TABLES[table])


def from_rows(table: str, rows: list[Row]) -> pa.Table:
    return from_columns(table, columns_of(table, rows))


def are_sure_to_fit(table: str, columns: Columns) -> bool:
    """Whether `from_columns` cannot fail. For a few rows, asking takes a small part of the time of converting."""
    try:
        msgspec.convert(columns, _checked_type(table))
    except ValueError:
        return False
    return True


@cache
def _checked_type(table: str) -> type:
    many: Any = list
    kinds = {name: many[_TYPES[kind][1]] if is_list else _TYPES[kind][1] for name, kind, is_list in _COLUMNS[table]}
    return msgspec.defstruct(table, [(name, many[kind | None]) for name, kind in kinds.items()])


def to_array(cells: Any, kind: pa.DataType) -> pa.Array:
    try:
        return pa.array(cells, kind)
    except UnicodeEncodeError:
        return pa.array(_encodable(cells), kind)


def _encodable(cell: Any) -> Any:
    """JSON can spell half a surrogate pair, which UTF-8 cannot."""
    if isinstance(cell, dict):
        return {name: _encodable(item) for name, item in cell.items()}
    if isinstance(cell, list | tuple):
        return list(map(_encodable, cell))
    return cell.encode(errors="replace").decode() if isinstance(cell, str) else cell
