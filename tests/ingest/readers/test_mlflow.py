import math
import shutil
import sqlite3
from contextlib import closing

import pytest

from helpers import Landed
from writers import mlflow_client, write_mlflow

ROWS = [
    (0, {"val/acc": 0.25}),
    (1, {"loss": 1.0, "a/b": math.nan}),
    (2, {"loss": 2.0, "a/b": -math.inf, "system/cpu": 5.0}),
    (3, {"loss": 3.0}),
    (2, {"loss": 20.0}),
    (0, {"test_acc": 0.5}),
]
PARAMS = {"lr": 1e-6, "bf16": True, "trainer/name": "007", "resume": None, "hf_token": "hunter2"}


@pytest.fixture(scope="module", params=["mlruns", pytest.param("mlflow.db", marks=pytest.mark.slow)])
def store(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("mlflow") / request.param
    client = mlflow_client(path)
    ids = {
        "whole": write_mlflow(client, ROWS, experiment="1e5", name="1e-6", params=PARAMS),
        "stepless": write_mlflow(client, [(0, {"loss": 5.0}), (0, {"loss": 4.0, "acc": 1.0})], status="KILLED"),
        "deleted": write_mlflow(client, ROWS, name="grpo"),
    }
    client.set_tag(ids["stepless"], "mlflow.parentRunId", ids["deleted"])
    client.delete_run(ids["deleted"])
    return path, ids


def landed(store, name):
    path, ids = store
    result = Landed(path if path.is_file() else next(path.glob(f"*/{ids[name]}")))
    return result, next((log["log_number"] for log in result.logs if log["key"] == ids[name]), None)


def test_a_run(store):
    result, number = landed(store, "whole")
    log = result.logs[number]
    assert (log["project"], log["name"], log["status"], log["started_at"]) == ("1e5", "1e-6", "finished", 1.7e9)
    expected = {"lr": "1e-06", "bf16": "true", "trainer.name": "007", "resume": None, "hf_token": "[redacted]"}
    assert result.config(number) == expected
    assert result.keys(number) == {"val/acc", "loss", "a/b", "test_acc", "_timestamp"}
    assert result.points("loss", number) == [(1, 1), (2, 2), (3, 3), (2, 20)]
    assert str(result.points("a/b", number)) == "[(1, nan), (2, -inf)]"
    assert (result.points("val/acc", number), result.points("test_acc", number)) == ([(0, 0.25)], [(None, 0.5)])


def test_lines_follow_time_across_keys(store):
    result, number = landed(store, "whole")
    series = sorted((s["first_line"], s["key"]) for s in result.rows("series") if s["log_number"] == number)
    assert [key for _, key in series if key != "_timestamp"] == ["val/acc", "a/b", "loss", "loss", "test_acc"]


def test_a_run_that_gave_no_steps(store):
    result, number = landed(store, "stepless")
    log = result.logs[number]
    assert (log["project"], log["status"], log["step_basis"]) == (None, "failed", "row_order")
    assert (result.points("loss", number), result.points("acc", number)) == ([(1, 5), (2, 4)], [(None, 1)])


def test_a_nested_run_has_its_parents_name(store):
    result, number = landed(store, "stepless")
    assert result.config(number) == {"mlflow_parent": "grpo"}


def test_a_deleted_run_is_left_out(store):
    assert landed(store, "deleted")[1] is None


def test_a_store_that_is_being_written(store, tmp_path):
    path, ids = store
    copy = tmp_path / path.name
    if path.is_dir():
        shutil.copytree(path, copy)
        with next(copy.glob(f"*/{ids['whole']}/metrics/loss")).open("a") as file:
            file.write("broken\n1700000009000 9.0 9 data digest\n1700000010000 10.0 1")
        result, number = landed((copy, ids), "whole")
        assert sorted(issue["line"] for issue in result.issues) == [5, 7]
    else:
        shutil.copy(path, copy)
        with closing(sqlite3.connect(copy, isolation_level=None)) as writer:
            writer.execute("pragma journal_mode = wal")
            columns = "key, value, timestamp, run_uuid, step, is_nan"
            writer.execute(
                f"insert into metrics ({columns}) values ('loss', 9, 1700000009000, ?, 9, 0)", [ids["whole"]]
            )
            before = {file: file.read_bytes() for file in tmp_path.iterdir()}
            result, number = landed((copy, ids), "whole")
            assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
        assert Landed(copy).format == "mlflow_database"
        assert list(tmp_path.iterdir()) == [copy]
    assert result.points("loss", number)[-2:] == [(2, 20), (9, 9)]


def test_an_experiments_own_file_is_passed_over_quietly(tmp_path):
    mlflow_client(tmp_path / "mlruns").search_experiments()
    result = Landed(tmp_path / "mlruns/0/meta.yaml")
    assert (result.logs, result.issues, result.cause) == ([], [], None)


def test_another_database_is_not_a_store(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as connection:
        connection.execute("create table runs (id)")
    assert Landed(tmp_path / "other.db").format is None
