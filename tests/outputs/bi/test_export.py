import csv
import json
import math

import pyarrow.parquet as pq
import pytest

import warehouse
from handmade import cli, publish
from helpers import write

MARTS = {"runs", "run_metrics", "run_config", "run_aliases", "metrics", "metric_roles"}


@pytest.fixture
def store(tmp_path):
    return publish(tmp_path / "store", "update runs set arm = '=cmd()' where arm = 'dapo'")


def test_parquet_leaves_out_the_tokens_until_asked(store, tmp_path):
    assert cli(store, "export", tmp_path / "out").returncode == 0
    assert {path.stem for path in tmp_path.glob("out/*.parquet")} == MARTS
    values = pq.read_table(tmp_path / "out" / "metrics.parquet")["value"].to_pylist()
    assert (len(values), sum(map(math.isnan, values))) == (9, 1)
    index = json.loads((tmp_path / "out" / ".warehouse-export.json").read_text())
    assert index["runs.parquet"]["columns"][3] == {"name": "seed", "type": "INTEGER", "comment": "The seed."}
    again = warehouse.open(store).export(tmp_path / "out", tables=["runs"], tokens=True)
    assert again.rows == {"logprob_tokens": 3, "runs": 4}


def test_csv_has_lists_as_json_and_no_formula(store, tmp_path):
    assert cli(store, "export", tmp_path, "--format", "csv").returncode == 0
    tables = {name: list(csv.DictReader((tmp_path / f"{name}.csv").read_text().splitlines())) for name in MARTS}
    assert (tables["runs"][3]["arm"], tables["runs"][3]["seed"]) == ("'=cmd()", "")
    assert json.loads(tables["run_metrics"][0]["logged_keys"]) == ["train/reward", "r[0]"]
    assert sorted(row["value"] for row in tables["metrics"]) == [*["0.1"] * 4, "0.2", "0.2", "0.3", "0.3", "nan"]


def test_only_an_exports_own_files_are_replaced(store, tmp_path):
    mine = write(tmp_path / "out" / "runs.csv", "mine")
    done = cli(store, "export", mine.parent, "--format", "csv")
    assert (done.returncode, mine.read_text(), list(mine.parent.iterdir())) == (1, "mine", [mine])
    assert cli(store, "export", store / "lake" / "out").returncode == 2


def test_a_failed_export_leaves_the_last_one_whole(store, tmp_path):
    cli(store, "export", tmp_path / "out")
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    publish(store, "delete from runs; create view z as select if(range < 0, 1, error('no')) from range(1)")
    assert cli(store, "export", tmp_path / "out").returncode == 1
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before


@pytest.mark.parametrize(
    "arguments",
    [
        ["postgresql://me:hun@ter2@/lab?host={nowhere}"],
        ["postgresql://me:hun/ter2@/lab?host={nowhere}"],
        ["postgresql://me:hunter2%zz@/lab?host={nowhere}"],
        ["postgresql://me:hunter2@/lab?host={nowhere}"],
        ["postgresql+psycopg://me@/lab?host={nowhere}&password=hunter2&nonsense=1"],
        ["host={nowhere} password=hunter2"],
        ["host={nowhere}", "password=hunter2"],
        ["mysql://me:hunter2@/lab"],
        ["me:hunter2@/lab"],
    ],
)
def test_a_password_is_never_printed(store, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    done = cli(store, "export", *(argument.format(nowhere=tmp_path) for argument in arguments))
    assert done.returncode in (1, 2)
    assert "ter2" not in done.stdout + done.stderr
    assert list(tmp_path.iterdir()) == [store]
