import json
import math

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary import Writer
from tensorboardX import SummaryWriter

from helpers import DATA, Landed, needs_data, write
from warehouse.ingest import limits
from warehouse.ingest.parsing import tfrecord
from writers import write_events, write_tensorboard

CURVE = [(step, step / 4) for step in range(200)]


@pytest.fixture
def events(tmp_path):
    return write_tensorboard(tmp_path, {step: {"reward": value} for step, value in CURVE})


def changed(path, change):
    path.write_bytes(change(path.read_bytes()))
    return Landed(path)


def test_scalars_among_other_summaries(tmp_path):
    with SummaryWriter(str(tmp_path)) as writer:
        writer.add_text("args", json.dumps({"seed": 3, "dtype": "bf16", "hub_token": "hunter2"}))
        writer.add_text("model_config", json.dumps({"dtype": "fp32", "hidden_size": 8}))
        writer.add_histogram("weights", np.arange(9), 1)
        writer.add_pr_curve("pr", np.array([0, 1]), np.array([0.2, 0.9]), 1)
        for step, value in [(0, 0.0), (300, math.nan), (2**40, -math.inf)]:
            writer.add_scalar("train/loss", value, step, walltime=100.0 + step)
            writer.add_scalar("train/lr", 0.5, step, walltime=101.0 + step)
    result = Landed(next(tmp_path.iterdir()))
    assert result.keys() == {"train/loss", "train/lr", "_timestamp"}
    assert str(result.points("train/loss")) == str([(0, 0.0), (300, math.nan), (2**40, -math.inf)])
    assert result.points("_timestamp") == [(0, 100), (300, 400), (2**40, 100 + 2**40)]
    assert result.config() == {"seed": "3", "dtype": "bf16", "hidden_size": "8", "hub_token": "[redacted]"}


def test_tensor_scalars(tmp_path):
    writer = Writer(str(tmp_path))
    for step, value in CURVE:
        writer.add_scalar("reward", value, step)
    writer.close()
    assert Landed(next(tmp_path.iterdir())).points("reward") == CURVE


def test_every_way_to_hold_one_number(tmp_path):
    values = [
        {"tag": "double", "tensor": {"dtype": 2, "double_val": [0.1]}},
        {"tag": "raw", "tensor": {"dtype": 1, "tensor_content": np.float32(1.5).tobytes()}},
        {"tag": "pair", "tensor": {"dtype": 1, "float_val": [1, 2]}},
        {
            "tag": "_hparams_",
            "tensor": {"dtype": 1, "float_val": [0]},
            "metadata": {"plugin_data": {"plugin_name": "h"}},
        },
    ]
    result = Landed(write_events(tmp_path, [Event(step=-1, summary={"value": values}).SerializeToString(), b"\xff"]))
    assert (result.keys(), result.points("double"), result.points("raw")) == (
        {"double", "raw"},
        [(-1, 0.1)],
        [(-1, 1.5)],
    )
    assert [issue["line"] for issue in result.issues] == [3]


def test_a_restart_in_one_file_moves_the_clock(tmp_path):
    rows = [(1, {"loss": 1}), (2, {"loss": 2}), (3, {"loss": 3}), (2, {"loss": 20}), (1, {"late": 0})]
    result = Landed(write_tensorboard(tmp_path, rows, started_at=100))
    assert result.points("loss") == [(1, 1), (2, 2), (3, 3), (2, 20)]
    assert sorted(result.points("_timestamp")) == [(1, 101), (2, 104), (3, 103)]


def test_episodes_give_way_to_the_training_step(tmp_path):
    rows = {0: {"eval": 1}, 512: {"scores": 2, "training_step": 1}, 1024: {"scores": 3, "training_step": 2}}
    result = Landed(write_tensorboard(tmp_path, rows))
    assert (result.points("eval"), result.points("scores")) == ([(0, 1)], [(1, 2), (2, 3)])


@pytest.mark.parametrize("chunk_bytes", [7, 100, 1 << 20])
@pytest.mark.parametrize(
    ("damage", "kept", "cause"),
    [
        (lambda data: data[:-1], CURVE[:-1], "cut"),
        (lambda data: data.replace(np.float32(10.25).tobytes(), b"\1\1\1\1"), CURVE[:41] + CURVE[42:], "checksum"),
        (lambda data: data[:40] + b"\xff" + data[41:], CURVE[1:], "damaged"),
        (lambda data: data + bytes(500), CURVE, "damaged"),
    ],
)
def test_damage_costs_only_its_own_record(events, monkeypatch, chunk_bytes, damage, kept, cause):
    monkeypatch.setattr(tfrecord, "_CHUNK_BYTES", chunk_bytes)
    result = changed(events, damage)
    assert result.points("reward") == kept
    assert [cause in issue["cause"] for issue in result.issues] == [True]


def test_a_huge_record_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.setattr(tfrecord, "_CHUNK_BYTES", 100)
    monkeypatch.setattr(limits, "LINE_BYTES", 1000)
    records = [Event(graph_def=bytes(5000)), Event(step=1, summary={"value": [{"tag": "a", "simple_value": 2}]})]
    result = Landed(write_events(tmp_path, [record.SerializeToString() for record in records]))
    assert (result.points("a"), result.issues) == ([(1, 2)], [])


def test_an_empty_file_records_its_attempt_and_a_wrong_one_is_refused(tmp_path):
    result = Landed(write_tensorboard(tmp_path, {}, started_at=123))
    assert (result.logs[0]["started_at"], "no scalars" in result.issues[0]["cause"]) == (123, True)
    assert "no whole record" in Landed(write(tmp_path / "events.out.tfevents.1", "not an event file")).cause


@needs_data
def test_real_files():
    base = Landed(next((DATA / "public/tensorboard/gsm8k_qwen2_7b_base").iterdir()))
    assert (len(base.keys() - {"_timestamp"}), len(base.points("critic/score/mean"))) == (63, 105)
    assert base.points("critic/score/mean")[-1][1] == pytest.approx(0.985742, abs=1e-6)
    attempts = sorted((DATA / "public/tensorboard/my_DAPO").rglob("events*"))
    for path in attempts:
        expected = [(e.step, v.simple_value) for e in LegacyEventFileLoader(str(path)).Load() for v in e.summary.value]
        result = Landed(path)
        landed = [point for key in result.keys() - {"_timestamp"} for point in result.points(key)]
        assert sorted(landed) == sorted(expected)
    last = result.points("critic/score/mean")
    assert (len(attempts), len(last), round(last[-1][1], 6)) == (9, 31, -0.098077)
