"""Trackio's database and exports, as Trackio writes them."""

import math
import shutil
import sqlite3
from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from helpers import Landed
from writers import export_trackio, trackio_in, write_trackio

CONFIG = {"lr": 1e-6, "id": 7, "resume": None, "lora": {"rank": 8}, "hf_token": "hunter2"}
FORMS = {"study.db": "trackio_database", "study.parquet": "trackio_export", "space/metrics.parquet": "trackio_export"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trackio")
    rows = [
        {"_step": 10, "loss": 1, "mixed": 1, "val": {"acc": 0.5}, "note": "text"},
        {"_step": 20, "loss": math.nan, "mixed": "skipped"},
        {"_step": 30, "loss": -math.inf, "mixed": 3},
    ]
    write_trackio(folder, rows, project="study", name="grpo_seed1", group="grpo", config=CONFIG)
    # As Hugging Face's trainer logs: the step is a key, and Trackio counts the calls.
    rows = [{"train/loss": 2.0, "train/global_step": 50}, {"eval/loss": 3.0, "train/global_step": 50}]
    write_trackio(folder, rows, project="study", name="sft")
    with pytest.warns(UserWarning, match="Reserved keys renamed"):
        write_trackio(folder, [{"step": 5, "loss": 4.0, "time": 9}], project="study", name="sft")
    export_trackio(folder)
    with trackio_in(folder) as trackio:
        trackio.sqlite_storage.SQLiteStorage.export_for_static_space("study", folder / "space")
    return folder


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_runs(folder, form):
    landed = Landed(folder / form)
    assert (landed.format, landed.issues) == (FORMS[form], [])
    project = None if form.startswith("space") else "study"
    assert [(log["project"], log["name"]) for log in landed.logs] == [
        (project, name) for name in ("grpo_seed1", "sft", "sft")
    ]
    assert landed.keys() == {"loss", "mixed", "val.acc", "_timestamp"}
    assert str(landed.points("loss")) == "[(10, 1.0), (20, nan), (30, -inf)]"
    assert landed.points("mixed") == [(10, 1), (30, 3)]
    config = landed.config()
    assert "hunter2" not in config.pop("hf_token")
    assert config == {"lr": "1e-06", "id": "7", "resume": None, "lora.rank": "8", "trackio_group": "grpo"}
    assert (landed.points("train/loss", 1), landed.points("eval/loss", 1)) == ([(50, 2)], [(50, 3)])
    assert (landed.points("loss", 2), landed.points("time", 2), landed.config(2)) == ([(5, 4)], [(5, 9)], {})


@pytest.mark.parametrize(
    "name", ["study_configs.parquet", "study_system.parquet", "space/aux/system_metrics.parquet", "space/runs.json"]
)
def test_the_other_files_of_an_export_are_not_runs(folder, name):
    landed = Landed(folder / name)
    assert (landed.format, landed.logs) == ("trackio_side_file", [])


def test_an_export_without_its_configs_says_so(folder, tmp_path):
    landed = Landed(shutil.copy(folder / "study.parquet", tmp_path))
    assert len(landed.logs) == 3
    assert "study_configs.parquet is missing" in landed.issues[0]["cause"]


def test_a_table_with_trackios_first_columns_is_still_a_table(tmp_path):
    columns = {"id": [1, 2], "timestamp": [1.7e9, 1.8e9], "run_name": ["a", "a"], "step": [1, 2], "loss": [2.0, 1.0]}
    pq.write_table(pa.table(columns), tmp_path / "runs.parquet")
    assert Landed(tmp_path / "runs.parquet").format == "table"


def test_a_database_with_no_run_ids_or_configs_and_a_damaged_row(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection, connection:
        connection.execute("create table metrics (id integer primary key, timestamp, run_name, step, metrics)")
        rows = [("a", 0, '{"loss": NaN}'), ("b", 0, '{"loss": 2}'), ("a", 1, '{"lo'), ("a", 2, '{"loss": 1}')]
        connection.executemany("insert into metrics values (null, '2025-07-01T10:00:00', ?, ?, ?)", rows)
    landed = Landed(tmp_path / "old.db")
    assert (str(landed.points("loss")), landed.points("loss", 1)) == ("[(0, nan), (2, 1.0)]", [(0, 2)])
    assert [issue["line"] for issue in landed.issues] == [3]
