import json

import pytest

from helpers import DATA, Landed, needs_data, write_jsonl
from table_helpers import causes, curves, land, runs


def test_one_wide_run(tmp_path):
    landed = land(tmp_path, ",step,reward,val,lr\n0,1,0.5,,1e-6\n1,2,inf,3,1e-6\n")
    assert runs(landed, "kind", "is_append_order", "is_table_row") == [("table", False, False)]
    assert curves(landed) == {"reward": [(1, 0.5), (2, float("inf"))], "val": [(2, 3)], "lr": [(1, 1e-6), (2, 1e-6)]}


def test_a_long_table_in_any_order_is_never_cut(tmp_path):
    landed = land(tmp_path, "run,metric,step,value\na,kl,2,4\na,kl,1,3\nb,kl,1,9\na,loss,1,1\n")
    assert runs(landed, "name", "is_table_row") == [("a", True), ("b", True)]
    assert curves(landed) == {"kl": [(1, 3), (2, 4)], "loss": [(1, 1)]}
    assert {series["stretch"] for series in landed.rows("series")} == {0}


def test_tasks_prefix_a_long_tables_metric_and_other_numbers_follow_it(tmp_path):
    landed = land(tmp_path, "method,metric,task,split,value,stderr\nppo,acc,gsm8k,test,0.5,0.1\n")
    assert curves(landed) == {"gsm8k/test/acc": [(None, 0.5)], "gsm8k/test/acc/stderr": [(None, 0.1)]}
    assert runs(landed, "arm", "algorithm") == [("ppo", "ppo")]


def test_a_logs_key_stays_as_the_table_grows(tmp_path):
    before = land(tmp_path, "arm,seed,acc\nb,1,0.5\n")
    after = land(tmp_path, "arm,seed,acc\na,1,0.4\nb,1,0.5\n")
    assert after.logs[0]["key"] != before.logs[0]["key"] == after.logs[1]["key"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("arm,seed,acc\na,seed1,1\na,2.0,2\n", [("a", 1), ("a", 2)]),
        ("arm,trial,acc\na,x,1\na,y,2\na,0.5,3\n", [("a", None)] * 3),
        ("method,run,acc\na,0,1\na,1,2\n", [("a", 0), ("a", 1)]),
        ("model,gsm8k\nqwen,1\nllama,2\n", [("qwen", None), ("llama", None)]),
        ("arm,seed,acc\nnone,9007199254740993,1\nnone,9007199254740992,2\n", [("none", 2**53 + 1), ("none", 2**53)]),
        ("run,algorithm,acc\ng_kl_seed1,g,1\ng_nokl_seed1,g,2\n", [(None, None)] * 2),
        ("run_id,method,seed,acc\n12e45678,g,1,1\n12e45679,g,2,2\n", [("g", 1), ("g", 2)]),
        ("arm,seed,run_id,acc\na,,x,1\na,,y,2\n", [("a", None)] * 2),
        ("arm,seed,trial,acc\na,1,0,1\na,1,1,2\n", [("a", 1)] * 2),
        ("arm,seed,k,acc\na,1,1,1\na,1,8,2\nb,1,1,3\nb,1,8,4\n", [("a", 1)] * 2 + [("b", 1)] * 2),
    ],
)
def test_rows_of_different_runs_never_collapse(tmp_path, text, expected):
    assert runs(land(tmp_path, text)) == expected


@pytest.mark.parametrize("column", ["lr", "config.lr", "params.lr"])
@pytest.mark.parametrize("steps", [None, [1], [1, 2, 3]])
def test_hyperparameter_columns_make_separate_logs(tmp_path, column, steps):
    rows = [
        {"arm": "a", "seed": 1, column: lr, "reward": lr * 1e6, **({"step": step} if step else {})}
        for lr in (1e-6, 1e-5)
        for step in steps or [None]
    ]
    landed = Landed(write_jsonl(tmp_path / "sweep.jsonl", rows))
    assert landed.format == "table"
    assert [landed.config(0), landed.config(1)] == [{"lr": "1e-06"}, {"lr": "1e-05"}]
    assert landed.keys(1) == {"reward"}


def test_a_sweep_with_no_names_in_jsonl_is_not_a_restart(tmp_path):
    rows = [{"step": step, "lr": lr, "loss": lr + step} for lr in (0.1, 0.2) for step in (1, 2, 3)]
    landed = Landed(write_jsonl(tmp_path / "sweep.jsonl", rows))
    assert [landed.config(0), landed.config(1)] == [{"lr": "0.1"}, {"lr": "0.2"}]


def test_a_schedule_stays_a_metric_even_across_a_restart(tmp_path):
    landed = land(tmp_path, "seed,step,lr,loss\n1,1,.1,5\n1,2,.2,4\n1,3,.3,3\n1,2,.2,4.1\n1,3,.3,3.1\n2,1,.1,5\n")
    assert runs(landed, "seed") == [(1,), (2,)]
    assert landed.keys() == {"lr", "loss"}


def test_a_text_column_that_tells_rows_apart_is_kept(tmp_path):
    landed = land(tmp_path, "arm,seed,teacher,note,acc\na,1,gpt,x,0.5\na,1,human,y,0.7\n")
    assert [landed.config(0), landed.config(1)] == [{"teacher": "gpt"}, {"teacher": "human"}]
    landed = land(tmp_path, "policy,step,reward\np,1,1\np,2,2\nq,1,3\nq,2,4\n")
    assert runs(landed) == [("p", None), ("q", None)]


def test_a_column_that_may_be_the_arm_is_not_dropped(tmp_path):
    landed = land(tmp_path, "recipe,seed,acc\np,1,1\np,2,2\nq,3,3\nq,4,4\n")
    assert runs(landed) == [("p", 1), ("p", 2), ("q", 3), ("q", 4)]


def test_row_order_is_the_step_and_a_broken_row_keeps_its_place(tmp_path):
    landed = land(tmp_path, "loss,reward\n3,1\n\n2\n1,3\n")
    assert (landed.logs[0]["step_basis"], landed.points("loss")) == ("row_order", [(1, 3), (3, 1)])


def test_epochs_are_steps_along_a_curve_but_not_in_results(tmp_path):
    assert land(tmp_path, "epoch,loss\n0,3\n1,2\n").points("loss") == [(0, 3), (1, 2)]
    assert land(tmp_path, "epoch,loss\n0.5,3\n1,2\n").logs[0]["step_basis"] == "row_order"
    assert land(tmp_path, "arm,epoch,acc\na,3,0.5\nb,5,0.6\n").points("acc") == [(None, 0.5)]


def test_worded_steps(tmp_path):
    landed = land(tmp_path, "checkpoint,acc\nout/checkpoint-50,1\n1.5k,2\nfinal,3\n")
    assert landed.points("acc") == [(None, 3), (50, 1), (1500, 2)]


@pytest.mark.parametrize("row", ["a,mean,0.55", "Total,,1.1", "Average,,0.55"])
def test_a_row_that_is_no_run_is_left_out_and_reported(tmp_path, row):
    landed = land(tmp_path, f"arm,seed,acc\na,1,0.5\na,2,0.6\n{row}\n")
    assert runs(landed) == [("a", 1), ("a", 2)]
    assert causes(landed).startswith("4: this row was left out")


def test_the_users_mapping_outranks_names(tmp_path):
    text = "it,rng,recipe,what,howmuch,set,width,step,junk\n5,1,a,acc,0.5,dev,8,99,1\n"
    mapping = {"step": "it", "seed": "RNG", "arm": "recipe", "metric": "what", "value": "howmuch"}
    landed = land(tmp_path, text, **mapping, task=["set"], config=["width"], ignore=["junk"])
    assert (runs(landed), curves(landed), landed.config()) == ([("a", 1)], {"dev/acc": [(5, 0.5)]}, {"width": "8"})


def test_a_secret_in_a_config_column_never_lands(tmp_path):
    landed = land(tmp_path, "arm,config.api_key,acc\na,hunter2hunter2,1\n")
    assert landed.config() == {"api_key": "[redacted]"}
    assert "hunter2" not in str(landed.logs)


@pytest.mark.parametrize(
    ("counts", "steps", "basis"), [((0, 50, 100), (0, 50, 100), "logged"), ((7, 50, 6100), (1, 2, 3), "row_order")]
)
def test_a_seeds_file_needs_no_known_name_and_an_even_count_is_its_step(tmp_path, counts, steps, basis):
    landed = land(tmp_path, "tick,wait\n" + "".join(f"{count},0.5123\n" for count in counts), "amber_seed1.csv")
    assert (landed.points("wait"), landed.logs[0]["step_basis"]) == ([(step, 0.5123) for step in steps], basis)


@pytest.mark.parametrize(
    ("name", "text", "metric", "steps"),
    [
        ("ppo_rewards_seed1.txt", "2.5e-01\n5.0e-01\n7.5e-01\n", "rewards", (1, 2, 3)),
        ("loss.dat", "1.0e+01 0.25\n2.0e+01 0.5\n3.0e+01 0.75\n", "loss", (10, 20, 30)),
        ("td_error.csv", "1,1000,0.25\r\n2,2000,0.5\r\n3,3000,0.75\r\n", "td_error", (1000, 2000, 3000)),
    ],
)
def test_a_curve_with_no_header(tmp_path, name, text, metric, steps):
    landed = land(tmp_path, text, name)
    assert landed.points(metric) == list(zip(steps, (0.25, 0.5, 0.75), strict=True))
    assert "no header" in causes(landed)


def test_a_text_on_each_row_of_a_counted_curve_is_no_arm(tmp_path):
    landed = land(
        tmp_path, "spent,n_upd,gain\n" + "".join(f"0:00:{n:02},{n}00,0.{n}\n" for n in range(1, 20)), "seed1.csv"
    )
    assert (runs(landed), landed.points("gain")[-1]) == ([(None, None)], (1900, 0.19))


def test_the_trainers_closing_results_are_final_scores(tmp_path):
    landed = land(tmp_path, json.dumps({"epoch": 3.0, "eval_loss": 0.5}, indent=4), "all_results.json")
    assert curves(landed) == {"epoch": [(None, 3)], "eval_loss": [(None, 0.5)]}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("train.jsonl", '{"prompt": "2+2", "answer": "4", "score": 1}\n' * 3),
        ("10.jsonl", '{"input": "q", "output": "a", "score": 1.0, "step": 10}\n' * 3),
        ("sft.jsonl", '{"messages": [{"role": "user"}], "seed": 1, "length": 5}\n' * 3),
        ("samples_gsm8k.jsonl", '{"doc_id": 0, "doc": {"question": "q"}, "resps": [["a"]], "acc": 1.0}\n' * 3),
        ("completions.csv", "step,prompt,completion,reward\n1,q,a,0.5\n"),
        ("predictions.csv", "example_id,score\n1,0.5\n2,0.7\n"),
        ("config.json", '{\n "hidden_size": 8,\n "router_aux_loss_coef": 0.1,\n "seed": 1\n}'),
        ("package.json", '{"name": "x", "version": "1.0.0", "dependencies": {"a": "1"}}'),
        ("split_seed1.csv", "id,fold_size,x\n1,5,0.5\n2,5,0.25\n"),
        ("seed1/val_idx.txt", "4\n17\n9\n"),
        ("points.csv", "0.5,0.25\n0.1,0.75\n0.3,0.5\n"),
        ("people.csv", "name,age\nAda,36\nBo,4\n"),
        ("todo.csv", "name,status\nplots,done\n"),
        ("notes.txt", "The loss, at step 3, was high.\nThe reward, we think, was low.\n"),
        ("note.txt", "Rerun the eval with a lower loss scale\n"),
        ("list.txt", "accuracy\nloss\nreward\n"),
        ("requirements.txt", "seed\nnumpy==2.0\n"),
        ("README.md", "| step | loss |\n|---|---|\n| 1 | 2 |\n"),
        ("plot.py", "step, loss = load()\n1, 2\n"),
    ],
)
def test_other_files_in_an_experiment_folder_are_not_metrics(tmp_path, name, text):
    assert land(tmp_path, text, name).format not in ("table", "jsonl", "inventory", "wandb_export", "tracker")


@needs_data
def test_published_results_tables():
    xling = Landed(DATA / "public/studies/xling-grpo/master.csv")
    assert runs(xling)[:4] == [("Base", None), ("A1", 42), ("A1", 123), ("A1", 7)]
    assert (len(xling.logs), xling.issues) == (11, [])
    scores = [xling.points("amc23/en/pass_at_1", log)[0][1] for log in (1, 2, 3)]
    assert sum(scores) / 3 == pytest.approx(0.567, abs=5e-4)
    diamond = Landed(DATA / "public/studies/diamond/scores_long.csv")
    numbers = {series["series_number"] for series in diamond.rows("series") if series["key"].endswith("/hns")}
    values = [point["value"] for point in diamond.rows("points") if point["series_number"] in numbers]
    assert (len(diamond.logs), sum(values) / 130) == (5, pytest.approx(1.459024, abs=1e-6))


@needs_data
def test_a_stitched_history_is_one_run():
    landed = Landed(DATA / "public/wandb_history/rl0_32b_stitched_wandb_history.csv")
    assert (len(landed.logs), landed.issues, landed.points("time/total")[-1]) == (1, [], (1096, 17.582748413085938))
    assert {key.partition("/")[0] for key in curves(landed)}.isdisjoint({"source", "sample_completions"})
