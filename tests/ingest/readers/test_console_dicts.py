"""In these logs each loss is the step at which it was logged."""

import json
import re

import pytest

from helpers import DATA, Landed, needs_data, write
from writers import write_trainer_console


def at(*steps):
    return [(step, step) for step in steps]


def bar(done, total=100):
    return f"\r{100 * done // total:3}%|##   | {done}/{total} [00:{done % 60:02}<00:30,  1.00it/s]"


def dicts(*steps, per_epoch=50):
    return "".join(f"{ {'loss': float(step), 'epoch': round(step / per_epoch, 2)} }\n" for step in steps)


@pytest.mark.parametrize("buffered", [False, True])
@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize("eval_every", [None, 20, 33])
@pytest.mark.parametrize("log_first_step", [False, True])
def test_steps_come_from_the_bar(tmp_path, buffered, fast, eval_every, log_first_step):
    options = {"buffered": buffered, "fast": fast, "eval_every": eval_every, "log_first_step": log_first_step}
    result = Landed(write_trainer_console(tmp_path / "train.log", total=603, every=4, steps_per_epoch=9000, **options))
    assert result.points("loss") == at(*[1] * log_first_step, *range(4, 604, 4))
    assert result.points("eval_loss") == (at(*range(eval_every, 604, eval_every)) if eval_every else [])
    assert result.points("train_loss") == [(603, 0.25)]
    log = result.logs[0]
    assert (log["step_basis"], log["planned_steps"], log["status"], result.issues) == ("inferred", 603, "finished", [])


@pytest.mark.parametrize("options", [{}, {"buffered": True}, {"bars": False}])
def test_a_resume_in_one_file(tmp_path, options):
    path = write(tmp_path / "train.log", "logging_steps=5,\n" if "bars" in options else "")
    write_trainer_console(path, stop_at=62, eval_every=20, **options)
    result = Landed(write_trainer_console(path, resume_from=40, eval_every=20, **options))
    assert result.points("loss") == at(*range(5, 61, 5), *range(45, 101, 5))
    assert result.points("eval_loss") == at(20, 40, 60, 60, 80, 100)


@pytest.mark.parametrize("options", [{}, {"resume_from": 50}, {"log_first_step": True}, {"buffered": True}])
def test_a_log_whose_carriage_returns_became_lines(tmp_path, options):
    path = write_trainer_console(tmp_path / "train.log", eval_every=25, **options)
    lines = re.split(r"[\r\n]", path.read_bytes().decode().replace("\x1b[A", ""))
    result = Landed(write(path, "".join(f"{line}\n" for line in lines if line.strip())))
    first = options.get("resume_from", 0)
    assert result.points("loss") == at(*[1] * ("log_first_step" in options), *range(first + 5, 101, 5))
    assert result.points("eval_loss") == at(*range(first + 25, 101, 25))


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        (bar(15) + dicts(5, 10, 15) + bar(30) + dicts(20, 25, 30), range(5, 31, 5)),
        (bar(19) + dicts(5, 10, 15), [5, 10, 15]),
        (bar(0) + bar(20) + dicts(1, 10, 20), [1, 10, 20]),
        (bar(0) + bar(51) + bar(52) + bar(66) + dicts(55, 60, 65), [55, 60, 65]),
        (bar(65) + dicts(55, 60, 65), [55, 60, 65]),
    ],
)
def test_several_dicts_after_one_bar(tmp_path, text, steps):
    result = Landed(write(tmp_path / "train.log", text))
    assert result.points("loss") == at(*steps)
    assert f"every {steps[2] - steps[1]} steps" in result.issues[0]["cause"]


def test_a_pasted_log_with_no_carriage_returns(tmp_path):
    path = write_trainer_console(tmp_path / "train.log", total=20)
    assert Landed(write(path, path.read_bytes().decode().replace("\r", ""))).points("loss") == at(5, 10, 15, 20)


def test_with_no_bar_the_closing_dict_gives_the_interval(tmp_path):
    result = Landed(write_trainer_console(tmp_path / "train.log", total=103, every=20, bars=False))
    assert result.points("loss") == at(20, 40, 60, 80, 100)


def test_coarse_epochs_are_not_enough_to_guess_from(tmp_path):
    path = write_trainer_console(tmp_path / "train.log", log_first_step=True, steps_per_epoch=20_000, bars=False)
    assert Landed(path).logs[0]["step_basis"] == "row_order"


def test_with_no_evidence_the_order_is_the_step(tmp_path):
    result = Landed(write(tmp_path / "train.log", dicts(5, 10, 15)))
    assert (result.points("loss"), result.logs[0]["step_basis"]) == ([(1, 5), (2, 10), (3, 15)], "row_order")


def test_guessed_steps_give_way_to_the_binary_log(tmp_path):
    path = write(tmp_path / "run-20250101_000000-abc/files/output.log", dicts(5, 10))
    assert (len(Landed(path).points("loss")), Landed(path).logs[0]["wandb_ids"]) == (2, ["abc"])
    write(path.parent.parent / "run-abc.wandb", "")
    assert Landed(path).points("loss") == []


def test_numbers_as_strings_broken_dicts_and_echoes(tmp_path):
    printed = ["{'loss': '5', 'grad_norm': 'nan'}", "{'loss': '1NCCL WARN", "{'loss': '1.5e+01'}", "{'loss': '20'}"]
    result = Landed(write(tmp_path / "a.log", "logging_steps=5,\n" + "".join(f"{text}\n" * 2 for text in printed)))
    assert result.points("loss") == at(5, 15, 20)
    assert [issue["line"] for issue in result.issues] == [4, 5]


def test_an_evaluation_alone_has_no_step(tmp_path):
    result = Landed(write(tmp_path / "eval.log", bar(0, 8) + bar(8, 8) + "\n{'eval_loss': 0.5}\n"))
    assert result.points("eval_loss") == [(None, 0.5)]


@needs_data
def test_real_log_agrees_with_its_trainer_state():
    state = DATA / "public/trainer_state/xling-grpo/reproduce_openrs_rs2_42/checkpoint-50/trainer_state.json"
    result = Landed(DATA / "public/console/trl/training.log")
    assert result.points("reward") == [
        (row["step"], row["reward"]) for row in json.loads(state.read_text())["log_history"]
    ]
    assert result.issues == []
