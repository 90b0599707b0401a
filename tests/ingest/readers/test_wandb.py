import json
import math
import time

import pytest

from helpers import Landed, write
from writers import wandb_file, wandb_run, write_wandb

BLOCK = 32768
N_STEPS = 400


def copy(path, folder, change):
    target = folder / path.name
    target.write_bytes(change(path.read_bytes()))
    return Landed(target)


@pytest.fixture(scope="module")
def long_log(tmp_path_factory):
    """Several blocks, with a config and a history row that are each longer than one."""
    rows = [{"_step": step, "reward": step / 8, "training/global_step": step} for step in range(1, N_STEPS + 1)]
    rows[-2]["note"] = "x" * 3 * BLOCK
    config = {"prompt": "y" * 2 * BLOCK}
    return write_wandb(tmp_path_factory.mktemp("long"), [{"_step": 0, "val": 0.5}, *rows], config=config)


@pytest.mark.parametrize("is_typed", [False, True])
def test_a_whole_run(tmp_path, is_typed):
    import wandb

    settings = {"x_history_value_encoding_typed": is_typed, "x_history_value_encoding_json": not is_typed}
    config = {"optim": {"lr": 1e-6, "old": 1}, "api_key": "hunter2", "ray": {"env_vars": {"ANY": "hunter2"}}}
    with wandb_run(
        tmp_path, project="p", name="first", id="abc1", config=config, exit_code=3, settings=settings
    ) as run:
        run.config.update({"optim": {"lr": 2e-6}, "seed": 7}, allow_val_change=True)
        run.name = "grpo"
        run.define_metric("reward", summary="max")
        run.log({"reward": -3, "a": {"b": {"c": 0.5}}, "a/b": math.inf, "text": "7", "none": None, "flag": True})
        run.log({"reward": math.nan, "zero": 0, "table": wandb.Table(columns=["x"], data=[[1]]), "list": [1, 2]})
        run.summary.update({"final": {"acc": 0.75}, "gone": 1, "zero": 9})
        del run.summary["gone"]
        path = wandb_file(run)
    result = Landed(path)
    log = result.logs[0]
    assert (log["project"], log["name"], log["wandb_ids"], log["status"]) == ("p", "grpo", ["abc1"], "failed")
    assert log["started_at"] == pytest.approx(time.time(), abs=600)
    assert result.config() == {"optim.lr": "2e-06", "seed": "7", "api_key": "[redacted]"}
    assert result.keys() == {"reward", "a.b.c", "a/b", "zero", "final.acc", "_timestamp", "_runtime"}
    assert str(result.points("reward")) == "[(0, -3.0), (1, nan)]"
    assert (result.points("a/b"), result.points("zero")) == ([(0, math.inf)], [(1, 0)])
    assert (result.points("final.acc"), result.issues) == ([(None, 0.75)], [])


def test_the_training_step_outranks_wandbs(tmp_path):
    rows = [
        {"profiling/time": 1},
        {"train/loss": 0.9, "train/global_step": 110},
        {"profiling/time": 2},
        {"train/loss": 0.8, "train/global_step": 120},
        {"eval/loss": 0.7, "train/global_step": 120},
    ]
    result = Landed(write_wandb(tmp_path, rows, project="uncategorized"))
    assert result.points("train/loss") == [(110, 0.9), (120, 0.8)]
    assert result.points("profiling/time") == [(100, 1), (110, 2)]
    assert [step for step, _ in result.points("_timestamp")] == [100, 110, 120]
    assert "train/global_step" not in result.keys()  # noqa: SIM118
    assert (result.logs[0]["project"], result.logs[0]["status"]) == (None, "finished")


def test_records_that_span_blocks(long_log):
    result = Landed(long_log)
    assert result.points("reward") == [(step, step / 8) for step in range(1, N_STEPS + 1)]
    assert (result.points("val"), result.issues) == ([(0, 0.5)], [])
    assert result.config()["prompt"] == "y" * 2 * BLOCK


def test_a_cut_file_keeps_every_whole_record(long_log, tmp_path):
    result = copy(long_log, tmp_path, lambda data: data[: data.rindex(b"x" * 100)])
    assert result.points("reward") == [(step, step / 8) for step in range(1, N_STEPS - 1)]
    assert result.logs[0]["status"] is None
    assert ["cut" in issue["cause"] for issue in result.issues] == [True]


def test_a_corrupt_block_costs_only_its_own_records(long_log, tmp_path):
    place = 3 * BLOCK + BLOCK // 2
    result = copy(long_log, tmp_path, lambda data: data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
    points = result.points("reward")
    lost = sorted(set(range(1, N_STEPS + 1)) - {step for step, _ in points})
    assert all(value == step / 8 for step, value in points)
    assert lost == list(range(lost[0], lost[-1] + 1)) and len(lost) < N_STEPS / 4
    assert (result.logs[0]["status"], len(result.issues)) == ("finished", 1)


def test_removals_and_nested_updates(long_log, tmp_path):
    """The Python client cannot send these, so they are built with W&B's own message classes."""
    import struct
    import zlib

    from wandb.proto.wandb_internal_pb2 import Record

    changes = [
        {"update": [{"key": "a", "value_json": '{"b": 1, "c": 2}'}, {"key": "d", "value_json": "3"}]},
        {
            "update": [{"nested_key": ["a", "e"], "value_json": "4"}],
            "remove": [{"nested_key": ["a", "b"]}, {"key": "d"}],
        },
    ]
    chunks = [b"\1" + Record(config=change).SerializeToString() for change in changes]
    framed = b"".join(struct.pack("<IH", zlib.crc32(chunk), len(chunk) - 1) + chunk for chunk in chunks)
    assert copy(long_log, tmp_path, lambda data: data[:7] + framed).config() == {"a.c": "2", "a.e": "4"}


def test_an_empty_log_is_still_an_attempt_and_another_version_is_refused(long_log, tmp_path):
    empty = Landed(write(tmp_path / "run-abc.wandb", ""))
    assert (empty.logs[0]["wandb_ids"], "no metrics" in empty.issues[0]["cause"]) == (["abc"], True)
    assert "version 2" in copy(long_log, tmp_path, lambda data: data[:6] + b"\2" + data[7:]).cause


CONFIG = "_wandb:\n  value:\n    cli: 1\nlr:\n  desc: null\n  value: 1e-06\ndata:\n  value:\n    value: 3\n"
SUMMARY = {"_step": 3, "_runtime": 9, "_wandb": {"runtime": 9}, "train/global_step": 40, "train/loss": 0.5}


@pytest.mark.parametrize(
    ("config", "summary", "ids"),
    [
        ("run-20250101_000000-ab-c/files/config.yaml", "run-20250101_000000-ab-c/files/wandb-summary.json", ["ab-c"]),
        ("wandb_config.yaml", "wandb_summary.json", []),
    ],
)
def test_side_files_alone(tmp_path, config, summary, ids):
    config = Landed(write(tmp_path / config, CONFIG))
    summary = Landed(write(tmp_path / summary, json.dumps(SUMMARY | {"t": {"_type": "table-file", "nrows": 2}})))
    assert config.config() == {"lr": "1e-06", "data.value": "3"}
    assert (summary.keys(), summary.points("train/loss")) == ({"train/loss", "_runtime"}, [(40, 0.5)])
    assert [(r.logs[0]["kind"], r.logs[0]["wandb_ids"]) for r in (config, summary)] == [
        ("config", ids),
        ("wandb_summary", ids),
    ]


def test_a_summary_adds_nothing_to_the_binary_log(tmp_path):
    folder = tmp_path / "offline-run-20250101_000000-abc"
    path = write(folder / "files/wandb-summary.json", json.dumps(SUMMARY | {"eval/loss": 1}))
    assert "earlier one" in Landed(path).issues[0]["cause"]
    write(folder / "run-abc.wandb", "")
    assert (Landed(path).keys(), Landed(path).issues) == (set(), [])


def test_metadata_gives_the_start_and_arguments_but_no_secrets(tmp_path):
    arguments = ["--learning-rate", "1e-6", "--bf16", "--hub_token", "hunter2", "+a.b=[1,2]", "--shift", "-1"]
    metadata = {"startedAt": "1970-01-02T00:00:00.5Z", "args": arguments, "email": "a@b.c", "slurm": {"job_id": "1"}}
    result = Landed(write(tmp_path / "run-20250101_000000-abc/files/wandb-metadata.json", json.dumps(metadata)))
    assert result.logs[0]["started_at"] == 86400.5
    expected = {"learning_rate": "1e-06", "bf16": "true", "hub_token": "[redacted]", "a.b": "[1, 2]", "shift": "-1"}
    assert result.config() == expected
