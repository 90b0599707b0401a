import shlex
import shutil
import subprocess
import zipfile

import duckdb
import yaml

from handmade import cli, publish
from warehouse.outputs.shell import shell_program


def test_the_shell_setting_works_and_cannot_write(tmp_path):
    store = publish(tmp_path / "it's a store")
    _, *arguments = shlex.split(cli(store, "connect", "shell").stdout)
    sql = "select count(*) from runs; delete from runs"
    done = subprocess.run([shell_program(), *arguments, "-csv", "-noheader", "-c", sql], capture_output=True, text=True)
    assert (done.stdout, "read-only" in done.stderr) == ("4\n", True)


def test_an_old_jdbc_driver_can_drop_what_it_does_not_know_and_stay_read_only(tmp_path):
    """Told to ignore unknown options, a driver before 1.5.5 hands the engine those that `duckdb_settings` lists."""
    path, *pairs = cli(publish(tmp_path), "connect", "jdbc").stdout.strip().removeprefix("jdbc:duckdb:").split(";")
    options = dict(pair.split("=") for pair in pairs)
    assert options["jdbc_ignore_unsupported_options"] == "true"
    known = {name for (name,) in duckdb.sql("select name from duckdb_settings()").fetchall()}
    with duckdb.connect(path, config={name: options[name] for name in options.keys() & known}) as database:
        assert database.execute("select count(*), current_setting('access_mode') from runs").fetchone() == (
            4,
            "read_only",
        )


def test_every_setting_names_the_link_and_not_one_build(tmp_path):
    done = cli(publish(tmp_path), "connect")
    assert (done.stdout.count(f"{tmp_path}/warehouse.duckdb"), "builds" in done.stdout, done.stderr) == (4, False, "")


def test_a_path_that_an_address_cannot_hold_is_refused(tmp_path):
    assert "cannot hold the ;" in cli(publish(tmp_path / "a;b"), "connect", "jdbc").stderr


def test_a_moved_store_needs_a_build(demo_store, tmp_path):
    moved = shutil.copytree(demo_store.path, tmp_path / "moved", symlinks=True)
    assert "warehouse build" in cli(moved, "connect").stderr


def test_the_dashboard_uses_only_columns_that_exist(demo_store, tmp_path):
    assert cli(demo_store.path, "connect", "--dashboard", tmp_path / "starter.zip").returncode == 0
    with zipfile.ZipFile(tmp_path / "starter.zip") as archive:
        configs = [yaml.safe_load(archive.read(name)) for name in archive.namelist()]
    tables = {config["uuid"]: config["table_name"] for config in configs if "table_name" in config}
    charts = [config for config in configs if "slice_name" in config]
    assert len(charts) == 4
    for chart in charts:
        params = chart["params"]
        columns = params.get("all_columns") or [
            params["x_axis"],
            *params["groupby"],
            params["metrics"][0]["sqlExpression"],
        ]
        assert demo_store.sql(f"select {', '.join(columns)} from {tables[chart['dataset_uuid']]} group by all")
