"""A quick build: runs a recording's SQL on a draft, and skips each step whose inputs are as they were."""

import os
import re
from pathlib import Path

import duckdb

from warehouse.errors import WarehouseError
from warehouse.storage.builds.dbt import build_failure
from warehouse.storage.builds.recording import Recording, Step
from warehouse.storage.layout import LAKE_VARIABLE, Layout
from warehouse.storage.sql import Connection, literal, plain_errors

# What the macro `store_sql` leaves: the lake table that it depends on, its query, and the empty store's answer.
_STORE_SQL = re.compile(r"/\*store_sql (\w+): (.*?) \*/.*?/\*end\*/", re.DOTALL)
_DIGEST = "sum(hash(hash(whole_row))::hugeint)"
_LAKE_DIGESTS = f"""
    select 'lake.' || table_name, {_DIGEST} from lake.files as whole_row group by table_name
    union all select 'lake.loads', {_DIGEST} from lake.loads as whole_row
    union all select 'lake.settings', {_DIGEST} from lake.settings as whole_row
    union all select 'lake.run_ids', {_DIGEST} from lake.run_ids as whole_row
"""


def replay(recording: Recording, layout: Layout, database: Path) -> None:
    """Bring up to date a database that was built from the same project, by dbt or by this."""
    memory = {"memory_limit": limit} if (limit := os.environ.get("WAREHOUSE_BUILD_MEMORY")) else {}
    name = "The lake"
    try:
        with plain_errors(), duckdb.connect(database, config=recording.config | memory) as connection:
            connection.execute("set enable_progress_bar = false")
            changed = _mount(connection, recording, layout)
            for step in recording.steps:
                name = step["name"]
                if _is_fed(step["sql"], changed) or not changed.isdisjoint(step["inputs"]):
                    changed |= _run(connection, step, changed)
            name = "The database"
            connection.execute("force checkpoint")
    except _FailedCheckError as failure:
        raise build_failure(f"The check {name} found {failure} rows that break it.") from None
    except WarehouseError as error:
        raise build_failure(f"{name} could not be built: {error}") from None


class _FailedCheckError(Exception):
    pass


def _mount(connection: Connection, recording: Recording, layout: Layout) -> set[str]:
    """Present this store's lake. Returns the names of its tables that differ from the draft's."""
    path_sql, manifest_sql, *view_sqls = recording.mount_sql
    before = set(connection.execute(_LAKE_DIGESTS).fetchall())
    connection.execute(f"set variable {LAKE_VARIABLE} = {literal(layout.lake)}; begin")
    _execute(connection, path_sql + manifest_sql)
    changed = {name for name, _ in before ^ set(connection.execute(_LAKE_DIGESTS).fetchall())}
    for sql in view_sqls:
        if _is_fed(sql, changed):
            _execute(connection, sql)
    connection.commit()
    return changed


def _run(connection: Connection, step: Step, changed: set[str]) -> set[str]:
    """Returns the step's relation, unless its rows are known to be as they were."""
    if step["kind"] == "test":
        [(n_rows,)] = connection.execute(f"select count(*) from ({step['sql']}\n)").fetchall()
        if n_rows:
            raise _FailedCheckError(n_rows)
        return set()
    if step["kind"] == "view":
        if _is_fed(step["sql"], changed):
            _execute(connection, step["sql"])
        return {step["relation"]}
    # An incremental table is too large to hash, so it counts as unchanged only if it stays empty.
    digest = (
        f"select {_DIGEST if step['kind'] == 'table' else 'nullif(count(*), 0)'} from {step['relation']} as whole_row"
    )
    [(before,)] = connection.execute(digest).fetchall()
    _execute(connection, f"begin; {step['sql']}\n; commit")
    [(after,)] = connection.execute(digest).fetchall()
    return set() if before == after and (step["kind"] == "table" or after is None) else {step["relation"]}


def _is_fed(sql: str, changed: set[str]) -> bool:
    """Whether the SQL lists the files of a lake table that has changed."""
    return any(f"lake.{table}" in changed for table, _ in _STORE_SQL.findall(sql))


def _execute(connection: Connection, sql: str) -> None:
    connection.execute(_STORE_SQL.sub(lambda found: connection.execute(found[2]).fetchall()[0][0], sql))
