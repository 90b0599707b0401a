"""What W&B and TensorBoard let people download."""

import json

import pytest

from helpers import DATA, Landed, needs_data, write_jsonl
from table_helpers import causes, curves, land, runs, stated


def test_history_is_in_the_order_of_step_whatever_the_files_order(tmp_path):
    landed = land(tmp_path, "_step,train/global_step,train/loss,_runtime\n2,20,1,9\n1,10,2,5\n")
    assert runs(landed, "kind", "is_append_order", "step_basis") == [("wandb_export", True, "logged")]
    assert curves(landed) == {"train/loss": [(10, 2), (20, 1)], "_runtime": [(10, 5), (20, 9)]}
    assert len(landed.rows("series")) == 2


def test_a_resume_in_a_history_starts_a_stretch(tmp_path):
    landed = land(tmp_path, "_step,train/global_step,train/loss\n0,10,3\n1,20,2\n2,10,2.5\n")
    assert [series["stretch"] for series in landed.rows("series")] == [0, 1]


@pytest.mark.parametrize(("keys", "basis"), [("train/loss,train/epoch", "wandb_step"), ("actor/lr,kl", "logged")])
def test_only_hugging_faces_step_is_in_doubt(tmp_path, keys, basis):
    assert land(tmp_path, f"_step,{keys}\n0,1,2\n").logs[0]["step_basis"] == basis


def test_rows_without_the_training_step(tmp_path):
    verl = land(tmp_path, "_step,training/global_step,val\n0,,0.1\n1,1,\n5,,0.2\n")
    assert (verl.points("val"), verl.issues) == ([(0, 0.1), (5, 0.2)], [])
    other = land(tmp_path, "_step,global_step,val\n0,10,\n1,,0.2\n")
    assert (other.points("val"), len(other.issues)) == ([(10, 0.2)], 1)


def test_media_is_not_a_metric_and_pandas_filler_is_not_divergence(tmp_path):
    nan, table = float("nan"), {"_type": "table-file", "nrows": 3}
    rows = [
        {"_step": s, "val": 0.5 if s == 3 else nan, "grad_norm": nan if s == 2 else 1, "t": table} for s in range(5)
    ]
    landed = Landed(write_jsonl(tmp_path / "history.jsonl", rows))
    assert (landed.keys(), landed.points("val"), len(landed.points("grad_norm"))) == (
        {"val", "grad_norm"},
        [(3, 0.5)],
        5,
    )
    assert "NaN was read as not logged" in causes(landed)


def test_a_sampled_history_is_reported(tmp_path):
    rows = "".join(f"{step * step // 100 + step},1\n" for step in range(500))
    assert "scan_history" in land(tmp_path, "_step,loss\n" + rows).issues[0]["remedy"]


def chart(axis, series, rows):
    names = [axis, *(name + twin for name in series for twin in ("", "__MIN", "__MAX"))]
    return "\n".join(",".join(f'"{cell}"' for cell in row) for row in [names, *rows])


def test_a_chart_has_a_log_for_each_run_even_of_one_name(tmp_path):
    text = chart(
        "train/global_step",
        ["a - b - kl", "a - b - _step", "c - kl", "c - kl"],
        [[5, *[1] * 3, *[9] * 3, *[2] * 3, 3, 2, 4]],
    )
    landed = land(tmp_path, text)
    assert runs(landed, "name", "key") == [("a - b", "a - b"), ("c", "c"), ("c", "c #2")]
    assert [curves(landed, log) for log in range(3)] == [{"kl": [(5, value)]} for value in (1, 2, 3)]


def test_a_chart_of_averages_or_over_time_says_so(tmp_path):
    assert "averages" in causes(land(tmp_path, chart("Step", ["Group: a - kl"], [[1, 2, 1, 3]])))
    assert "x-axis" in land(tmp_path, chart("Relative Time (Process)", ["a - kl"], [[1.5, 2, 2, 2]])).cause


def test_the_runs_table_keeps_config_and_summary_apart(tmp_path):
    text = (
        "Name,State,Notes,Created,Runtime,eval_steps,kl_coef,optim,seed,eval_loss,margin,train/global_step,train/reward\n"
        "a,finished,-,2025-03-14T15:09:26.000Z,60,500,0.04,adamw,1,0.5,0.123456,100,0.75\n"
        "a,crashed,-,2025-03-15T15:09:26.000Z,9,500,0.04,adamw,2,,0.2,7,0.25\n"
    )
    landed = land(tmp_path, text)
    assert runs(landed, "kind", "name", "status", "last_step") == [
        ("wandb_summary", "a", "finished", 100),
        ("wandb_summary", "a", "failed", 7),
    ]
    assert landed.logs[0]["key"] != landed.logs[1]["key"]
    assert landed.config() == {"eval_steps": "500", "kl_coef": "0.04", "optim": "adamw", "seed": "1"}
    assert curves(landed) == {"eval_loss": [(None, 0.5)], "margin": [(None, 0.123456)], "train/reward": [(None, 0.75)]}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("run-grpo_seed1-tag-reward.csv", "Wall time,Step,Value\n1741964967.5,2,0.25\n1741964966.5,1,0.5\n"),
        ("run_grpo_seed1-tag-reward (1).json", json.dumps([[1741964966.5, 1, 0.5], [1741964967.5, 2, 0.25]])),
    ],
)
def test_tensorboard_downloads(tmp_path, name, text):
    landed = land(tmp_path, text, name)
    assert runs(landed, "kind", "name", "started_at") == [("tensorboard_export", "grpo_seed1", 1741964966.5)]
    assert (curves(landed), len(landed.rows("series")), landed.issues) == ({"reward": [(1, 0.5), (2, 0.25)]}, 1, [])


def test_a_download_that_names_no_tag_says_so(tmp_path):
    landed = land(tmp_path, "Wall time,Step,Value\n1741964966.5,1,0.5\n", "grpo_seed1.csv")
    assert (landed.keys(), "which metric" in causes(landed)) == ({"value"}, True)


@needs_data
def test_the_history_sample_in_both_forms():
    file = Landed(DATA / "samples/files/grpo_rlaif_run/history.csv")
    assert (file.points("train/reward"), len(file.points("_timestamp"))) == ([(1, 0)], 35)
    assert {point["step"] for point in file.rows("points")} == {0, 1}
    assert stated(Landed(DATA / "samples/pasted/wandb_history.txt")) == stated(file)


@needs_data
def test_a_real_chart():
    landed = Landed(DATA / "public/wandb_chart_csv/training_dynamics/test_reward.csv")
    assert (len(landed.logs), landed.issues, landed.keys(1)) == (2, [], {"val-core/GSM8K/reward/mean@1"})
    assert landed.points("val-core/GSM8K/reward/mean@1", 1)[-1] == (4595, 0.640636846095527)
