"""SwanLab's run folders, as SwanLab writes them."""

import math
import shutil
from pathlib import Path

import pytest

from helpers import Landed
from writers import write_swanlab


@pytest.fixture(scope="module")
def run_file(tmp_path_factory):
    rows = [
        {"_step": 10, "loss": math.nan},
        {"_step": 20, "loss": -math.inf},
        # Enough to fill more than one block of the log.
        *({"_step": step, "reward": step / 2} for step in range(21, 900)),
        {"bench/acc": 0.5, "bench/at": 20},
    ]
    config = {"lr": 1e-6, "lora": {"rank": 8}, "hf_token": "hunter2"}
    names = {"project": "study", "name": "grpo_seed1", "group": "grpo", "id": "abc123"}
    folder = tmp_path_factory.mktemp("swanlab")
    return write_swanlab(folder, rows, axes={"bench/acc": "bench/at"}, state="crashed", config=config, **names)


def test_a_run(run_file):
    landed = Landed(run_file)
    (log,) = landed.logs
    assert (landed.format, landed.issues) == ("swanlab", [])
    assert (log["project"], log["name"], log["status"]) == ("study", "grpo_seed1", "failed")
    assert str(landed.points("loss")) == "[(10, nan), (20, -inf)]"
    assert landed.points("reward") == [(step, step / 2) for step in range(21, 900)]
    assert landed.points("bench/acc") == [(20, 0.5)]
    config = landed.config()
    assert "hunter2" not in config.pop("hf_token")
    assert config == {"lr": "1e-06", "lora.rank": "8", "swanlab_group": "grpo"}


def test_the_config_file_is_not_read_a_second_time(run_file):
    landed = Landed(run_file.parent / "files/config.yaml")
    assert (landed.format, landed.logs) == ("swanlab_side_file", [])


def test_a_log_of_swanlab_0_7_whose_step_was_logged_as_a_key():
    """SwanLab 0.7.20 wrote this folder offline, from these calls to `log`, with a pause after each and no `step=`.

    {"eval/acc": 0.25}
    {"train/loss": 2.0, "train/global_step": 10}
    {"eval/acc": 0.5, "train/global_step": 15}
    {"train/loss": nan, "train/global_step": 20}
    {"train/loss": inf, "train/global_step": 30}
    """
    landed = Landed(next(Path(__file__).with_name("swanlab_0_7").glob("*/backup.swanlab")))
    assert [(log["project"], log["name"], log["status"]) for log in landed.logs] == [("old", "lion-21", "finished")]
    assert str(landed.points("train/loss")) == "[(10, 2.0), (20, nan), (30, inf)]"
    assert landed.points("eval/acc") == [(0, 0.25), (15, 0.5)]
    assert (landed.config(), landed.issues) == ({"lr": "0.1", "seed": "1"}, [])


@pytest.mark.parametrize(
    ("change", "status", "words", "has_points"),
    [
        (lambda data: data[:5000], "landed", "the last record is cut", True),
        (lambda data: data[:5000] + b"damage" + data[5006:], "landed", "the rest of this 32 KiB block", True),
        (lambda data: b"", "landed", "it holds no metrics", False),
        (lambda data: data[:6] + b"\x03" + data[7:], "failed", "version 3 of SwanLab's log format", False),
        (lambda data: b"version https://git-lfs", "failed", "git lfs pull", False),
    ],
)
def test_a_log_that_is_not_whole(run_file, tmp_path, change, status, words, has_points):
    path = shutil.copytree(run_file.parent, tmp_path / "run") / run_file.name
    path.write_bytes(change(path.read_bytes()))
    landed = Landed(path)
    assert landed.status == status
    assert words in (landed.cause or landed.issues[0]["cause"])
    assert bool(landed.points("reward")) == has_points
    assert all(value == step / 2 for step, value in landed.points("reward"))


def test_a_log_without_its_config_says_so(run_file, tmp_path):
    landed = Landed(shutil.copy(run_file, tmp_path))
    assert landed.points("bench/acc") == [(20, 0.5)]
    assert "files/config.yaml is missing" in landed.issues[0]["cause"]
