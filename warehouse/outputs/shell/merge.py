"""Joins the work of two shells that were open at the same time."""

import shutil
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import NamedTuple

import duckdb

from warehouse.storage.sql import Connection, identifier, literal

# In the order in which they can be dropped.
_DEFINITIONS = """
    select kind, schema_name, name, string_agg(definition, ';' order by definition) as definition
    from (
        select 1 as turn, 'view' as kind, database_name, schema_name, view_name as name,
            concat(sql, comment) as definition
        from duckdb_views() where not internal
        union all
        select 2, if(function_type = 'macro', 'macro', 'macro table'), database_name, schema_name, function_name,
            concat(parameters::text, macro_definition)
        from duckdb_functions() where not internal
        union all
        select 3, 'table', database_name, schema_name, table_name, concat(sql, comment) from duckdb_tables()
        union all
        select 3, 'table', database_name, schema_name, table_name, sql from duckdb_indexes()
        union all
        select 4, 'sequence', database_name, schema_name, sequence_name, sql from duckdb_sequences()
        union all
        select 5, 'type', database_name, schema_name, type_name, concat(logical_type, labels::text)
        from duckdb_types() where not internal
    )
    where database_name = $database
    group by turn, kind, schema_name, name
    order by turn, schema_name, name
"""


class MergeError(Exception):
    pass


class _Entry(NamedTuple):
    kind: str
    schema: str
    name: str

    def path(self, database: str) -> str:
        return f"{database}.{identifier(self.schema)}.{identifier(self.name)}"


def merge(base: Path, mine: Path, theirs: Path, say: Callable[[str], None]) -> Path:
    """A new file beside `mine`: `theirs`, with the changes that led from `base` to `mine`. No input is changed."""
    merged, changes = mine.with_name("merged.duckdb"), mine.with_name("changes.duckdb")
    for source, copy in ((theirs, merged), (mine, changes)):
        Path(f"{copy}.wal").unlink(missing_ok=True)
        shutil.copyfile(source, copy)
    with duckdb.connect(":memory:") as connection:
        connection.execute(f"attach {literal(base)} as base (read_only)")
        connection.execute(f"attach {literal(changes)} as changes; attach {literal(merged)} as merged")
        _apply_changes(connection, say)
        connection.execute("checkpoint merged")
    return merged


def _apply_changes(connection: Connection, say: Callable[[str], None]) -> None:
    base, mine, theirs = (_contents(connection, database) for database in ("base", "changes", "merged"))
    for entry, content in theirs.items():
        if content == base.get(entry) != mine.get(entry):
            connection.execute(f"drop {entry.kind} {entry.path('merged')}")
    for entry, content in mine.items():
        if content in (base.get(entry), theirs.get(entry)):
            connection.execute(f"drop {entry.kind} {entry.path('changes')}")
        elif entry in theirs and theirs[entry] != base.get(entry):
            if entry.kind not in ("table", "view"):
                raise MergeError(f"two shells changed the {entry.kind} {entry.name}.")
            taken = {other.name.lower() for other in (*mine, *theirs)}
            name = next(name for n in count(2) if (name := f"{entry.name}_{n}").lower() not in taken)
            connection.execute(f"alter {entry.kind} {entry.path('changes')} rename to {identifier(name)}")
            say(f"Another shell changed {entry.name} too, so this shell's is saved as {name}.")
    connection.execute("copy from database changes to merged")


def _contents(connection: Connection, database: str) -> dict[_Entry, object]:
    """Each object's definition, with a digest of a table's rows."""
    contents: dict[_Entry, object] = {}
    for kind, schema, name, definition in connection.execute(_DEFINITIONS, {"database": database}).fetchall():
        entry = _Entry(kind, schema, name)
        digest = f"select count(*), sum(hash(*columns(*))) from {entry.path(database)}"
        contents[entry] = definition, connection.execute(digest).fetchall() if kind == "table" else None
    return contents
