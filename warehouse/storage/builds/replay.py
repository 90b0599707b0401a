"""A quick build: runs a recording's steps on a draft, side by side, and skips each one whose inputs are unchanged."""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import duckdb

from warehouse.storage.builds import steps
from warehouse.storage.builds.recording import Recording, Step
from warehouse.storage.layout import Layout
from warehouse.storage.sql import Connection, literal

_LAKE_DIGESTS = f"""
    select 'lake.' || table_name, {steps.DIGEST} from lake.files as whole_row group by table_name
    union all select 'lake.loads', {steps.DIGEST} from lake.loads as whole_row
    union all select 'lake.settings', {steps.DIGEST} from lake.settings as whole_row
    union all select 'lake.run_ids', {steps.DIGEST} from lake.run_ids as whole_row
"""
# Most of these are waiting for their inputs at any moment.
_STEPS_AT_ONCE = 8


def replay(recording: Recording, layout: Layout, database: Path) -> None:
    """Bring up to date a database that was built from the same project, by dbt or by this."""
    with steps.failing_as("The database"):
        engine = _open(recording, database)
    with engine:
        with steps.failing_as("The lake"), steps.session(engine, layout) as connection:
            changed = _mount(connection, recording)
        _run_all(recording.steps, engine, layout, changed)
        with steps.failing_as("The database"):
            engine.execute("force checkpoint warehouse")


def _open(recording: Recording, database: Path) -> Connection:
    """A draft that a crash cuts short is thrown away. So it needs no log, and is written out once, when it is whole."""
    config = recording.config | {
        "temp_directory": f"{database}.tmp",
        "fsync_mode": "none",
        "checkpoint_threshold": "1TB",
    }
    if limit := os.environ.get("WAREHOUSE_BUILD_MEMORY"):
        config["memory_limit"] = limit
    engine = duckdb.connect(":memory:", config=config)
    return engine.execute(f"attach {literal(database)} as warehouse (recovery_mode no_wal_writes)")


def _mount(connection: Connection, recording: Recording) -> set[str]:
    """Present this store's lake. Returns the names of its tables that differ from the draft's."""
    path_sql, manifest_sql, *view_sqls = recording.mount_sql
    before = set(connection.execute(_LAKE_DIGESTS).fetchall())
    connection.begin()
    steps.execute(connection, path_sql + manifest_sql)
    changed = {name for name, _ in before ^ set(connection.execute(_LAKE_DIGESTS).fetchall())}
    for sql in view_sqls:
        if steps.is_fed(sql, changed):
            steps.execute(connection, sql)
    connection.commit()
    return changed


def _run_all(recorded: list[Step], engine: Connection, layout: Layout, changed: set[str]) -> None:
    """Adds to `changed` each relation whose rows may differ from what they were."""

    def run_after(step: Step, inputs: list[Future[None]]) -> None:
        for running in inputs:
            running.result()
        is_due = steps.is_fed(step["sql"], changed) or any(name in changed for name in step["inputs"])
        if is_due and steps.run(step, engine, layout, changed):
            changed.add(step["relation"])

    started: dict[str, Future[None]] = {}
    pool = ThreadPoolExecutor(_STEPS_AT_ONCE)
    try:
        for step in recorded:
            inputs = [started[name] for name in step["inputs"] if name in started]
            if step["kind"] == "incremental":
                # These are the large ones. Here they take turns with the memory, and Ctrl-C can stop them.
                run_after(step, inputs)
            else:
                started[step["relation"]] = pool.submit(run_after, step, inputs)
        for running in started.values():
            running.result()
    finally:
        pool.shutdown(cancel_futures=True)
