"""Run inventories, experiment trackers and the dataset card: tables that describe runs."""

import json

from helpers import DATA, Landed, needs_data, write_jsonl
from table_helpers import causes, curves, land, runs, stated


def test_an_inventory_with_other_names_and_few_columns(tmp_path):
    text = (
        "Run Name;Seed;State;W&B ID;Checkpoints;KL coef;Run size;accuracy\n"
        'a;1;incomplete;"https://wandb.ai/t/p/runs/12e45678, x2";100, 200;0,05;1,5 GiB;0,5\n'
        "a;2;Crashed;;;0,05;;\n;3;done;;;;;\n"
    )
    landed = land(tmp_path, text)
    assert runs(landed, "kind", "name", "seed", "status", "wandb_ids", "last_step", "size_bytes") == [
        ("inventory", "a", 1, "partial", ["12e45678", "x2"], 200, 3 << 29),
        ("inventory", "a", 2, "failed", [], None, None),
    ]
    assert [(c["step"], c["has_hf_weights"]) for c in landed.rows("checkpoints")] == [(100, None), (200, None)]
    assert (landed.config(), curves(landed)) == ({"kl_coef": "0.05"}, {"accuracy": [(None, 0.5)]})
    assert causes(landed) == "4: this row was left out: it names no run"


def test_an_inventory_in_json_with_lists(tmp_path):
    row = {"run_dir": "out/a_seed1", "wandb_dirs": ["wandb/run-20260101_000000-abc"], "saved_steps": [5, 10]}
    landed = land(tmp_path, json.dumps([row]), "runs.json")
    assert runs(landed, "name", "output_dir", "wandb_ids", "last_step") == [("a_seed1", "out/a_seed1", ["abc"], 10)]


def test_a_pipelines_stages_are_one_log_and_a_repeated_stage_another(tmp_path):
    def stage(name, number, base, made, lr):
        models = {"base_model": base, "model_repo_id": made}
        return {"stage_name": name, "stage_number": number, **models, "config": {"optim": {"lr": lr}}}

    rows = [stage("sft", 1, "base", "m1", 0.1), stage("rl", 2, "m1", "m2", 0.2), stage("rl", 2, "m1", "m3", 0.3)]
    landed = Landed(write_jsonl(tmp_path / "tracker.jsonl", rows))
    assert runs(landed, "kind", "base_model") == [("tracker", "base"), ("tracker", "m1")]
    assert [(s["log_number"], s["output_model"]) for s in landed.rows("stages")] == [(0, "m1"), (0, "m2"), (1, "m3")]
    assert landed.config() == {"sft.optim.lr": "0.1", "optim.lr": "0.2"}


def test_another_dataset_card(tmp_path):
    text = "step int64\ttrainer_logprobs list\n1\t[1.0,1.(...TRUNCATED)\n"
    text += "Shards of W&B run t/p/ab12cd34 (my_run__7__1700000000).\n"
    landed = land(tmp_path, text, "card.txt")
    assert runs(landed, "kind", "name", "wandb_ids") == [("tokens", "my_run__7__1700000000", ["ab12cd34"])]


@needs_data
def test_the_inventory_sample_in_both_forms():
    file = Landed(DATA / "samples/files/source_run_inventory.csv")
    assert (len(file.logs), len({log["project"] for log in file.logs}), file.issues) == (41, 4, [])
    assert sum(len(log["wandb_ids"]) for log in file.logs) == 47
    assert [log["status"] for log in file.logs].count("partial") == 1
    checkpoints = file.rows("checkpoints")
    assert (len(checkpoints), sum(checkpoint["has_hf_weights"] for checkpoint in checkpoints)) == (257, 121)
    assert file.config(3) == {"contrastive_coeff_cs": "0.02", "implicit_coeff_is": "0.02"}
    assert stated(Landed(DATA / "samples/pasted/run_inventory.txt")) == stated(file)


@needs_data
def test_the_tracker_sample_in_both_forms():
    file = Landed(DATA / "samples/files/experiment_tracker/hyperparameters__rl.jsonl")
    assert (len(file.config()), float(file.config()["actor_rollout_ref.actor.optim.lr"])) == (52, 5e-6)
    assert [stage["stage_name"] for stage in file.rows("stages")] == ["rl"]
    assert stated(Landed(DATA / "samples/pasted/experiment_tracker.txt")) == stated(file)


@needs_data
def test_the_dataset_card_sample():
    landed = Landed(DATA / "samples/pasted/logprob_shards_card.txt")
    assert runs(landed, "name", "wandb_ids") == [("qwen35_4b_drpo__42__1782345587", ["vs0f49th"])]
    assert (landed.load["files"], "cuts every array short" in causes(landed)) == ([], True)
