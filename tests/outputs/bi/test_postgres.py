"""`warehouse export` against a real PostgreSQL, which these tests start on loopback."""

import math
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

import warehouse
from handmade import cli, free_port, publish
from helpers import lacking

pytestmark = pytest.mark.slow
PASSWORD = "hunter2"


@pytest.fixture(scope="module")
def server():
    # Debian keeps the server's programs off the PATH.
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        lacking("PostgreSQL's initdb")
    programs, port = Path(initdb).resolve().parent, free_port()
    # PostgreSQL refuses to run as root, and pytest's own folders are closed to other users.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            subprocess.run([programs / program, "-D", "data", *arguments], cwd=folder, user=user, check=True)

        run("initdb", "-U", "lab", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "-N")
        options = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off"
        run("pg_ctl", "-w", "-l", "log", "-o", options, "start")
        try:
            yield f"postgresql://lab:{PASSWORD}@127.0.0.1:{port}"
        finally:
            run("pg_ctl", "-w", "-m", "immediate", "stop")


@pytest.fixture
def address(server):
    name = f"lab_{os.urandom(4).hex()}"
    ask(f"{server}/postgres", f"create database {name}")
    return f"{server}/{name}"


def ask(address, sql):
    with psycopg.connect(address, autocommit=True) as database:
        cursor = database.execute(sql)
        return cursor.fetchall() if cursor.description else None


def test_the_demo_arrives_whole(demo_store, address):
    store = warehouse.open(demo_store.path)
    done = cli(store.path, "export", address)
    assert done.returncode == 0, done.stderr
    assert PASSWORD not in done.stdout + done.stderr
    assert ask(address, "select to_regclass('warehouse.logprob_tokens')") == [(None,)]
    for table, n_rows in store.export(address, tokens=True).rows.items():
        count = f'select count(*) from warehouse."{table}"'
        assert ask(address, count) == [(n_rows,)] == [(store.sql(count)[0][0].as_py(),)]
    means = "select arm, step, n_seeds, mean, ci_low from warehouse.seed_avg where metric = 'reward'"
    expected = {(row["arm"], row["step"]): list(row.values())[2:] for row in store.sql(means).to_pylist()}
    assert expected
    for arm, step, *numbers in ask(address, means):
        assert numbers == pytest.approx(expected[arm, step], rel=1e-12)


def test_awkward_values_and_names_arrive(tmp_path, address):
    odd = r"""create table "odd ""%s"" table" as
        select '' as empty, null::text as missing, 'a' || chr(0) || '"\.' as text,
        '-inf'::double as low, 0.1::double + 0.2 as "50%", ['nan'::double] as list, 7::hugeint as big, true as yes,
        timestamptz '2026-01-02 03:04:05+00' as at"""
    assert cli(publish(tmp_path, odd), "export", address, "--schema", "My 100% lab").returncode == 0
    [(*values, at)] = ask(address, 'select * from "My 100% lab"."odd ""%s"" table"')
    assert values == ["", None, r'a\x00"\.', -math.inf, 0.1 + 0.2, '["NaN"]', 7, True]
    assert at.timestamp() == 1767323045
    assert ask(address, """select count(*) from "My 100% lab".metrics where value = 'NaN'""") == [(1,)]
    comments = """select obj_description(t), col_description(t, 4) from to_regclass('"My 100% lab".runs') as t"""
    assert ask(address, comments) == [("One row per run, 100% of them; it's the root.", "The seed.")]


def test_exporting_again_keeps_views_and_is_all_or_nothing(tmp_path, address):
    cli(publish(tmp_path), "export", address)
    ask(address, "create view mine as select count(*) from warehouse.runs")
    publish(tmp_path, "delete from runs where seed = 1; alter table runs add column extra int")
    assert cli(tmp_path, "export", address).returncode == 0
    assert ask(address, "select * from mine") == [(2,)]
    publish(tmp_path, "create view z as select if(range < 300000, 1, error('late')) as x from range(400000)")
    done = cli(tmp_path, "export", address)
    assert (done.returncode, done.stderr) == (1, "error: late\n")
    assert ask(address, "select *, to_regclass('warehouse.z') from mine") == [(2, None)]


def test_a_table_that_someone_else_made_is_never_replaced(tmp_path, address):
    cli(publish(tmp_path), "export", address)
    ask(address, "drop table warehouse.runs; create table warehouse.runs as select 42 as mine")
    done = cli(tmp_path, "export", address)
    assert (done.returncode, ask(address, "select * from warehouse.runs")) == (1, [(42,)])
    assert "holds runs, which no export made" in done.stderr


def test_a_wrong_password_is_not_printed(tmp_path, address):
    done = cli(publish(tmp_path), "export", address.replace(PASSWORD, "swordfish"))
    assert (done.returncode, "authentication failed" in done.stderr, "swordfish" in done.stderr) == (1, True, False)
