"""Read-only connections to a store's published build."""

import os
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO

import duckdb

from warehouse.errors import WarehouseError
from warehouse.ingest.lake.manifest import check_format
from warehouse.storage.folders import LAKE_VARIABLE, StoreFolders
from warehouse.storage.pins import pin
from warehouse.storage.sql import Connection, literal
from warehouse.storage.version import is_from_another_version

_engines: ContextVar[dict[Path, Connection]] = ContextVar("the engines of one_build, by store")


def published_build(folders: StoreFolders) -> Path:
    """The file of the build that is published now. If there is none, the error says what to run."""
    check_format(folders.lake)
    if folders.database.is_file():
        return folders.database.resolve()
    manifest = folders.lake / "manifest.jsonl"
    if manifest.is_file() and manifest.stat().st_size:
        raise WarehouseError(f"The store at {folders.root} is not built yet. Run: warehouse build")
    raise WarehouseError(
        f"There are no runs in {folders.root} yet. Run `warehouse ingest PATH` on your logs, "
        "name another store with --store, or try `warehouse demo`."
    )


def pinned_build(folders: StoreFolders) -> tuple[Path, IO[bytes] | None]:
    """The published build, and a pin that keeps it from being reclaimed until the pin is closed."""
    while True:
        build = published_build(folders)
        held = pin(build)
        if build.exists():
            return _stand_in(folders) if is_from_another_version(folders) else build, held
        if held:
            held.close()


def _stand_in(folders: StoreFolders) -> Path:
    # Imported here, since the code that builds would slow every question's start.
    from warehouse.storage.stand_in import stand_in_database

    return stand_in_database(folders)


def session_sql(folders: StoreFolders, build: Path) -> list[str]:
    """The statements that give a DuckDB session a build, as the catalog `warehouse`."""
    # DuckDB makes the folder when it first spills, and removes it after. The store itself may be read-only.
    spill = Path(tempfile.gettempdir(), f"warehouse-spill-{os.urandom(8).hex()}")
    return [
        "set autoinstall_known_extensions = false",
        "set global timezone = 'UTC'",
        # It takes a seventh of the time of a question about a small store, and speeds up none.
        "set disabled_optimizers = 'projection_pullup'",
        f"set temp_directory = {literal(spill)}",
        _lake_sql(folders),
        f"attach {literal(build)} as warehouse (read_only)",
    ]


def _lake_sql(folders: StoreFolders) -> str:
    return f"set variable {LAKE_VARIABLE} = {literal(folders.lake)}"


@contextmanager
def one_build(folders: StoreFolders) -> Iterator[None]:
    """Within this, connections to the store are all to the same build, whatever is published meanwhile.

    They also share an engine, which saves each of them its start.
    """
    with connect(folders) as engine:
        before = _engines.set({**_engines.get({}), folders.root: engine})
        try:
            yield
        finally:
            _engines.reset(before)


def connect(folders: StoreFolders, *, with_workspace: bool = False) -> Connection:
    """A connection that keeps the build published now, whatever is published later. The caller closes it.

    `with_workspace` adds the tables that the user made in the shell. They never hide a mart.
    """
    engine = _engines.get({}).get(folders.root)
    connection, statements = (engine.cursor(), [_lake_sql(folders)]) if engine else _new_engine(folders)
    search_path = "warehouse.main"
    if with_workspace and folders.workspace.is_file():
        statements.append(f"attach if not exists {literal(folders.workspace)} as workspace (read_only)")
        search_path += ",workspace.main"
    try:
        connection.execute(";".join([*statements, f"set search_path = '{search_path}'"]))
    except duckdb.Error as problem:
        connection.close()
        raise WarehouseError(_why_unopened(folders, str(problem))) from None
    return connection


def _new_engine(folders: StoreFolders) -> tuple[Connection, list[str]]:
    build, held = pinned_build(folders)
    # With replacements on, a mistyped table name could find one of our Python variables.
    connection = duckdb.connect(":memory:", config={"python_enable_replacements": False})
    if held:
        weakref.finalize(connection, held.close)
    return connection, session_sql(folders, build)


def _why_unopened(folders: StoreFolders, cause: str) -> str:
    if "lock" in cause and "Conflicting" in cause:
        return (
            f"Another program has the database open for writing, which shuts out every reader. Close it, and use "
            f"`warehouse shell` or the read-only settings from `warehouse connect` instead.\n{cause}"
        )
    if str(folders.workspace) in cause:
        return f"Your shell tables cannot be opened. Restore {folders.workspace}, or move it away.\n{cause}"
    return f"The database in {folders.root} cannot be opened. Make it again with: warehouse build --full\n{cause}"
