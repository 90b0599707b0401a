"""A small store written by hand, for tests that need a published database but no dbt build."""

import contextlib
import io
import socket
import subprocess
import sys
from pathlib import Path
from unittest import mock

import duckdb

from warehouse.cli import main
from warehouse.storage.version import macro_sql

MARTS = """
    create table runs as from (values
        ('aa01', 'math', 'grpo', 1, 'finished', 3, 1, null::bigint),
        ('aa02', 'math', 'grpo', 2, 'finished', 3, 2, null),
        ('bb01', 'math', 'it''s', 1, 'failed', 2, 1, 2),
        ('cc01', 'code', 'dapo', null, 'running', 1, 1, null)
    ) as _(run_id, project, arm, seed, status, last_step, n_attempts, diverged_at_step);
    comment on table runs is 'One row per run, 100% of them; it''s the root.';
    comment on column runs.seed is 'The seed.';
    create table run_metrics as
        select run_id, 'reward' as metric, 'train/reward' as logged_as, ['train/reward', 'r[0]'] as logged_keys
        from runs;
    create table metric_roles as select 'reward' as metric;
    create table run_config as select run_id, 'actor.optim.lr' as key, '1e-6' as value from runs;
    create table run_aliases (run_id varchar, former_id varchar);
    create view metrics as
        select run_id, step, 'reward' as metric, if(step = diverged_at_step, 'nan', step / 10)::double as value
        from runs, range(1, 4) as _(step) where step <= last_step;
    create table logprob_tokens as select range as token_id from range(3);
    create schema intermediate;
    create table intermediate.int_findings (code varchar, metric varchar, cause varchar, remedy varchar);
    create macro twice(x) as 2 * x;
    create macro chosen_runs(in_project, in_arm, in_runs) as table
        select *, run_id as label from runs where in_arm is null or list_contains(in_arm, arm);
"""


def publish(root, sql=""):
    """Publish another build of the store at `root`, with `sql` run after the marts are made."""
    build = Path("builds", str(len(list(root.glob("builds/*"))) + 1), "warehouse.duckdb")
    (root / build).parent.mkdir(parents=True)
    (root / "lake").mkdir(exist_ok=True)
    with duckdb.connect(root / build) as database:
        database.execute(MARTS + macro_sql("labels") + sql)
    (root / "link").symlink_to(build)
    (root / "link").replace(root / "warehouse.duckdb")
    return root


def command(store, *arguments):
    return [sys.executable, "-m", "warehouse", "--store", str(store), *map(str, arguments)]


def cli(store, *arguments, **environment):
    """Run a command in this process, which is far quicker than starting one."""
    out, err, status = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO(), 0
    with (
        mock.patch.object(sys, "argv", ["warehouse", *command(store, *arguments)[3:]]),
        mock.patch.dict("os.environ", {"COLUMNS": "80"} | environment),
        mock.patch.object(sys, "meta_path", list(sys.meta_path)),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as stop:
            status = stop.code
    out.seek(0)
    return subprocess.CompletedProcess(arguments, status, out.read(), err.getvalue())


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
