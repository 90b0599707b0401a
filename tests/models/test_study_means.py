"""Small simulated studies with side files, each with the value that every run has for every metric."""

import json
import shutil
import zlib

import pytest

import warehouse
from helpers import write

GRID = [(arm, seed) for arm in ("amber", "birch") for seed in (42, 43, 44)]
VALUES = """
    select regexp_extract(path, '([^/]+)/results/', 1) as study, project, arm, seed, metric, step, value
    from runs
    join (select run_id, min(path) as path from run_sources group by run_id) using (run_id)
    join metrics using (run_id)
"""


def score(*names):
    return round(zlib.crc32(repr(names).encode()) / 2**32, 6)


def table(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def each_run(name, content):
    return {name.format(arm=arm, seed=seed): content(arm, seed) for arm, seed in GRID}


def scores(*metrics):
    return {(arm, seed, metric): score(arm, seed, metric) for arm, seed in GRID for metric in metrics}


def answers(arm, seed):
    """Of 24 questions, the first few are right."""
    return [{"id": n, "question": f"{n}+1?", "correct": n < n_right(arm, seed)} for n in range(24)]


def n_right(arm, seed):
    return seed - 40 + 10 * (arm == "birch")


def accuracy(arm, seed):
    return {"acc": score(arm, seed, "acc")}


def by_arm(content):
    return {arm: content(arm, [seed for other, seed in GRID if other == arm]) for arm, _ in GRID}


RUNS = each_run("{arm}_seed{seed}/eval.json", accuracy)
RIGHT = {(arm, seed, "accuracy"): n_right(arm, seed) / 24 for arm, seed in GRID}
BASE = {("base", None, "acc"): 0.125}

# For each: its files, and the value for each arm, seed and metric.
STUDIES = {
    "a_condition_in_a_second_table": (
        RUNS
        | {"k.csv": table("arm,seed,k,pass", [(*run, k, score(*run, f"k{k}/pass")) for run in GRID for k in (1, 8)])},
        scores("acc", "k1/pass", "k8/pass"),
    ),
    "a_sweep_beside_runs_that_state_no_setting": (
        RUNS | {"lr.csv": table("arm,seed,lr,f1", [(*run, lr, score(*run, lr)) for run in GRID for lr in (0.1, 0.2)])},
        scores("acc")
        | {(f"{arm}[lr={lr}]", seed, "f1"): score(arm, seed, lr) for arm, seed in GRID for lr in (0.1, 0.2)},
    ),
    "more_scores_in_a_folder": (
        RUNS | {"judge/wins.csv": table("method,seed,win_rate", [(*run, score(*run, "win_rate")) for run in GRID])},
        scores("acc", "win_rate"),
    ),
    "a_folder_for_a_task": (
        RUNS | each_run("gsm8k/{arm}_seed{seed}.json", lambda *run: {"acc": score(*run, "gsm8k/acc")}),
        scores("acc", "gsm8k/acc"),
    ),
    "unknown_tasks_after_the_seed": (
        {
            f"{arm}_seed{seed}_{task}.json": {"acc": score(arm, seed, f"{task}/acc")}
            for arm, seed in GRID
            for task in ("maze", "poem")
        },
        scores("maze/acc", "poem/acc"),
    ),
    "a_stated_task_in_the_name": (
        {
            f"{arm}_{task}_seed{seed}.json": {"benchmark": task, "acc": score(arm, seed, f"{task}/acc")}
            for arm, seed in GRID
            for task in ("maze", "poem")
        },
        scores("maze/acc", "poem/acc"),
    ),
    "seeds_by_machine": (
        {f"gpu{seed - 42}/{arm}_seed{seed}.json": accuracy(arm, seed) for arm, seed in GRID},
        scores("acc"),
    ),
    "seeds_by_day": (
        {f"mar{seed - 30}_{arm}_seed{seed}.json": accuracy(arm, seed) for arm, seed in GRID},
        scores("acc"),
    ),
    "seeds_listed_in_a_name": (
        {
            f"{arm}_seed42_43_44.json": rows
            for arm, rows in by_arm(lambda arm, seeds: [{"seed": seed} | accuracy(arm, seed) for seed in seeds]).items()
        },
        scores("acc"),
    ),
    "the_seed_twice_in_a_name": (
        each_run("{arm}_seed{seed}_vs_ref_seed{seed}.json", accuracy),
        {(f"{arm}_vs_ref", seed, "acc"): score(arm, seed, "acc") for arm, seed in GRID},
    ),
    "a_short_try_in_the_table": (
        {
            "all.csv": table(
                "arm,seed,steps,acc", [("amber", 42, 5, 0.125), *((*run, 300, score(*run)) for run in GRID)]
            )
        },
        {("amber[steps=5]", 42, "acc"): 0.125}
        | {(arm.replace("amber", "amber[steps=300]"), seed, "acc"): score(arm, seed) for arm, seed in GRID},
    ),
    "best_and_last_rows": (
        {
            "all.csv": table(
                "arm,seed,checkpoint,acc",
                [(*run, at, score(*run, f"{at}/acc")) for run in GRID for at in ("last", "best")],
            )
        },
        scores("best/acc", "last/acc"),
    ),
    "arms_in_columns": (
        {
            "all.csv": table(
                ",seed,amber_acc,birch_acc",
                [(n, s, score("amber", s, "acc"), score("birch", s, "acc")) for n, s in enumerate((42, 43, 44))],
            )
        },
        scores("acc"),
    ),
    "arms_in_two_groups": (
        {
            "all.json": {
                group: {arm: [{"seed": s} | accuracy(arm, s) for s in (42, 43, 44)] for arm in arms}
                for group, arms in {"main": ("amber", "birch"), "ablations": ("cedar", "elm")}.items()
            }
        },
        scores("acc")
        | {(arm, seed, "acc"): score(arm, seed, "acc") for arm in ("cedar", "elm") for seed in (42, 43, 44)},
    ),
    "a_baseline_that_is_one_number": (
        {
            "all.json": {
                "acc": {"base": 0.125, "lr": 0.1}
                | by_arm(lambda arm, seeds: {f"seed{s}": score(arm, s, "acc") for s in seeds})
            }
        },
        scores("acc") | BASE,
    ),
    "a_baseline_that_has_only_a_mean": (
        {
            "all.json": {"base": {"acc": {"mean": 0.125}, "f1": {"mean": 0.25}}}
            | by_arm(
                lambda arm, seeds: {
                    m: {"mean": 0.5, "per_seed": {s: score(arm, s, m) for s in seeds}} for m in ("acc", "f1")
                }
            )
        },
        scores("acc", "f1") | BASE | {("base", None, "f1"): 0.25},
    ),
    "a_baseline_of_no_known_name": (
        {
            "all.json": {"cedar": {"acc": 0.125}}
            | by_arm(lambda arm, seeds: {"seeds": [{"seed": s} | accuracy(arm, s) for s in seeds]})
        },
        scores("acc") | {("cedar", None, "acc"): 0.125},
    ),
    "a_baseline_in_a_file_and_in_a_table": (
        RUNS | {"base.json": {"acc": 0.125, "f1": 0.375}, "z.csv": "arm,acc,f1\nuntuned,0.125,0.375\n"},
        scores("acc") | BASE | {("base", None, "f1"): 0.375},
    ),
    "a_lone_run_that_ties_with_another": (
        RUNS | {"cedar_seed42.json": accuracy("amber", 42)},
        scores("acc") | {("cedar", 42, "acc"): score("amber", 42, "acc")},
    ),
    "a_baseline_with_no_adapter": (
        {
            "all.jsonl": lines(
                [{"model": "base", "adapter": None, "acc": 0.125}]
                + [{"model": "base", "adapter": f"out/{arm}_s{seed}"} | accuracy(arm, seed) for arm, seed in GRID]
            )
        },
        scores("acc") | BASE,
    ),
    "short_scores_beside_a_config": (
        each_run(
            "{arm}_seed{seed}.json",
            lambda _, seed: {"config": {"lr": 0.1, "epochs": 3}, "metrics": {"maze": seed / 100}},
        ),
        {(arm, seed, "maze"): seed / 100 for arm, seed in GRID},
    ),
    "a_baseline_with_unknown_metrics": (
        each_run("{arm}_seed{seed}.json", lambda *run: {"maze": score(*run, "maze")}) | {"base.json": {"maze": 0.1234}},
        scores("maze") | {("base", None, "maze"): 0.1234},
    ),
    "a_seed_that_scored_nothing": (
        each_run("{arm}_seed{seed}.json", lambda _, seed: {"lr": 0.1, "epochs": 3, "maze": (seed - 42) / 30}),
        {(arm, seed, "maze"): (seed - 42) / 30 for arm, seed in GRID},
    ),
    "whole_scores_in_one_document": (
        {"all.json": {"base": {"maze": 0}} | by_arm(lambda _, seeds: {f"seed{s}": {"maze": s + 10} for s in seeds})},
        {(arm, seed, "maze"): seed + 10 for arm, seed in GRID} | {("base", None, "maze"): 0},
    ),
    "a_baseline_that_ties_with_a_mean": (
        each_run("{arm}_seed{seed}.json", lambda _, seed: {"acc": seed / 100}) | {"base.json": {"acc": 0.43}},
        {(arm, seed, "acc"): seed / 100 for arm, seed in GRID} | {("base", None, "acc"): 0.43},
    ),
    "a_baseline_beside_lists": (
        {
            "all.json": {
                "seeds": [42, 43, 44],
                "results": {"base": {"acc": 0.125}}
                | by_arm(lambda arm, seeds: {"acc": [score(arm, s, "acc") for s in seeds], "mean": 0.5, "std": 0.25}),
            }
        },
        scores("acc") | BASE,
    ),
    "a_setting_that_is_named_like_a_score": (
        {
            "all.csv": table(
                "arm,kl,seed,maze", [(arm, kl, s, (s - 40 + 10 * kl) / 20) for arm, s in GRID for kl in (0, 1)]
            )
        },
        {(f"{arm}[kl={kl}]", s, "maze"): (s - 40 + 10 * kl) / 20 for arm, s in GRID for kl in (0, 1)},
    ),
    "sizes_of_data": (
        {
            "all.csv": table(
                "arm,seed,train_size,steps,acc", [(*run, n, n // 4, score(*run, n)) for run in GRID for n in (40, 400)]
            )
        },
        {
            (f"{arm}[steps={n // 4},train_size={n}]", seed, "acc"): score(arm, seed, n)
            for arm, seed in GRID
            for n in (40, 400)
        },
    ),
    "sources_and_targets": (
        {
            "all.csv": table(
                "source,target,seed,f1", [(a, t, s, score(a, s, f"{t}/f1")) for a, s in GRID for t in ("law", "art")]
            )
        },
        scores("law/f1", "art/f1"),
    ),
    "a_seed_that_was_run_again": (
        {name.replace("h_seed43", "h_seed43_rerun"): it for name, it in RUNS.items()},
        scores("acc"),
    ),
    "a_whole_arm_that_was_run_again": (
        RUNS | {f"birch_rerun_seed{s}/eval.json": accuracy("again", s) for s in (43, 44, 45)},
        scores("acc") | {("birch_rerun", s, "acc"): score("again", s, "acc") for s in (43, 44, 45)},
    ),
    "numbers_as_keys": (
        each_run(
            "{arm}_seed{seed}/results.yaml",
            lambda a, s: f"seed: {s}\nacc: {score(a, s, 'acc')}\nbins:\n- {{0: 0.5, 1: 0.25}}\n- {{0: 0.5, 1: 0.75}}\n",
        ),
        scores("acc"),
    ),
    "a_total_that_sums_the_seeds_too": (
        {"all.csv": table("arm,seed,acc", [*((*run, score(*run, "acc")) for run in GRID), ("Total", 258, 3.25)])},
        scores("acc"),
    ),
    "a_mean_over_tasks_for_each_seed": (
        {
            "all.json": by_arm(
                lambda arm, seeds: {m: [score(arm, s, m) for s in seeds] for m in ("avg_acc", "f1", "em")}
            )
        },
        {(arm, seed - 42, metric): value for (arm, seed, metric), value in scores("avg_acc", "f1", "em").items()},
    ),
    "one_seed_spelled_shortly": ({name.replace("h_seed44", "h_s44"): it for name, it in RUNS.items()}, scores("acc")),
    "one_seed_in_capitals": (
        {name.replace("birch_seed44", "Birch_seed44"): it for name, it in RUNS.items()},
        scores("acc"),
    ),
    "short_seeds_and_an_unknown_metric": (
        each_run("{arm}_s{seed}.json", lambda *run: {"maze": score(*run, "maze")}),
        scores("maze"),
    ),
    "ranks_of_adapters": (
        {f"{arm}_rank{n}_seed{seed}.jsonl": lines(answers(arm, seed)) for arm, seed in GRID for n in (1, 2)},
        {(f"{arm}_rank{n}", seed, metric): value for (arm, seed, metric), value in RIGHT.items() for n in (1, 2)},
    ),
    "merged_cells": (
        {"all.csv": table("arm,seed,acc", [(arm * (seed == 42), seed, score(arm, seed, "acc")) for arm, seed in GRID])},
        scores("acc"),
    ),
    "a_sweep_within_each_run": (
        each_run(
            "{arm}/seed{seed}.json",
            lambda *run: {"sweep": [{"alpha": x, "rate": score(*run, f"alpha{x}/rate")} for x in (0, 2)]},
        ),
        scores("alpha0/rate", "alpha2/rate"),
    ),
    "uneven_shards": (
        {
            f"{arm}_seed{seed}/preds_rank{n}.jsonl": lines(answers(arm, seed)[part])
            for arm, seed in GRID
            for n, part in enumerate((slice(5), slice(5, None)))
        },
        RIGHT,
    ),
    "examples_by_run": ({"all.json": {f"{arm}_seed{seed}": answers(arm, seed) for arm, seed in GRID}}, RIGHT),
    "examples_by_question": (
        each_run(
            "{arm}_seed{seed}.json",
            lambda *run: {f"q{row['id']}": {"pred": "7", "correct": row["correct"]} for row in answers(*run)},
        ),
        RIGHT,
    ),
    "marks_in_a_list": (
        each_run("{arm}_seed{seed}.json", lambda *run: {"correct": [int(row["correct"]) for row in answers(*run)]}),
        RIGHT,
    ),
    "a_column_of_marks_for_each_run": (
        {
            "all.csv": table(
                "question_id," + ",".join("{}_seed{}".format(*run) for run in GRID),
                [(n, *(int(n < n_right(*run)) for run in GRID)) for n in range(24)],
            )
        },
        {(arm, seed, "value"): value for (arm, seed, _), value in RIGHT.items()},
    ),
    "numbered_jobs": (
        {
            f"exp{n:02}/{name}": content
            for n, (arm, seed) in enumerate(GRID, 1)
            for name, content in (("eval.json", accuracy(arm, seed)), ("config.json", {"seed": seed, "loss_type": arm}))
        },
        {(f"exp[loss_type={arm}]", seed, "acc"): score(arm, seed, "acc") for arm, seed in GRID},
    ),
    "numbered_runs_and_their_list": (
        {f"run_00{n}/eval.json": accuracy(*run) for n, run in enumerate(GRID, 1)}
        | {"runs.csv": table("run_id,method,seed", [(f"run_00{n}", *run) for n, run in enumerate(GRID, 1)])},
        scores("acc"),
    ),
}


def curve(arm, seed, steps=range(10, 161, 10), lost_after=999, **more):
    """The steps after `lost_after` are those that a resume threw away."""
    return [more | {"step": step, "loss": score(arm, seed, step, step > lost_after)} for step in steps]


def first_attempt(arm, seed, **more):
    return curve(arm, seed, range(10, 121, 10), 50, **more) if seed == 43 else curve(arm, seed, **more)


def resume(arm, seed, **more):
    return curve(arm, seed, range(60, 161, 10), **more) if seed == 43 else []


def as_csv(rows):
    return table(",".join(rows[0]), [row.values() for row in rows])


def in_two_folders(second, configs=({}, {})):
    files = {}
    for arm, seed in GRID:
        for folder, rows, config in zip(
            ("{}_s{}", second), (first_attempt(arm, seed), resume(arm, seed)), configs, strict=True
        ):
            own = {"log.jsonl": lines(rows)} | ({"config.json": config | {"seed": seed}} if config else {})
            files |= {f"{folder.format(arm, seed)}/{name}": content for name, content in own.items() if rows}
    return files


# Each holds the whole curve of every run. Seed 43 was pre-empted in most.
CURVES = {
    "resumed_in_a_table": each_run("{arm}_s{seed}.csv", lambda *run: as_csv(first_attempt(*run) + resume(*run))),
    "restarted_in_a_table": each_run("{arm}_s{seed}.csv", lambda *run: as_csv(curve(*run, lost_after=0) + curve(*run))),
    "resumed_in_arrays": each_run(
        "{arm}_s{seed}.json",
        lambda *run: {key: [row[key] for row in first_attempt(*run) + resume(*run)] for key in ("step", "loss")},
    ),
    "an_id_for_each_job": each_run(
        "{arm}_s{seed}.jsonl",
        lambda *run: lines(
            first_attempt(*run, launch="{}-{}-a".format(*run)) + resume(*run, launch="{}-{}-b".format(*run))
        ),
    ),
    "resumed_under_a_longer_name": in_two_folders("{}_s{}_requeue"),
    "resumed_on_other_hardware": in_two_folders("{}_s{}_resumed", ({"grad_accum": 2}, {"grad_accum": 4})),
    "a_short_time_after_the_seed": {f"{a}_s{s}_0301_1{n}30.jsonl": lines(curve(a, s)) for n, (a, s) in enumerate(GRID)},
    "one_history_in_columns": each_run(
        "{arm}_s{seed}.json",
        lambda *run: {
            "history": curve(*run)
            if run != GRID[1]
            else {key: [row[key] for row in curve(*run)] for key in ("step", "loss")}
        },
    ),
    "a_line_heads_each_run": {
        "all.jsonl": lines(row for a, s in GRID for row in [{"method": a, "seed": s}, *curve(a, s)])
    },
    "a_line_ends_each_run": {
        "all.jsonl": lines(row for a, s in GRID for row in [*curve(a, s), {"method": a, "seed": s}])
    },
    "a_line_ends_each_run_below_a_heading": {
        "all.jsonl": lines([{"model": "tiny"}])
        + lines(row for a, s in GRID for row in [*curve(a, s), {"method": a, "seed": s}])
    },
    "a_table_of_runs_and_one_of_steps": {
        "metrics.csv": as_csv([row for n, run in enumerate(GRID) for row in curve(*run, run_id=f"r{n:03}")]),
        "runs.csv": table("run_id,method,seed", [(f"r{n:03}", *run) for n, run in enumerate(GRID)]),
    },
}
STUDIES |= {
    study: (files, {(*run, "loss", row["step"]): row["loss"] for run in GRID for row in curve(*run)})
    for study, files in CURVES.items()
}


def with_steps(**arms):
    """A study whose arms have these steps."""
    runs = {(arm, seed): curve(arm, seed, steps) for arm, steps in arms.items() for seed in (42, 43, 44)}
    files = {"{}_s{}.csv".format(*run): as_csv(rows) for run, rows in runs.items()}
    return files, {(*run, "loss", row["step"]): row["loss"] for run, rows in runs.items() for row in rows}


STUDIES["a_longer_arm_that_logs_less_often"] = with_steps(
    amber=range(10, 81, 10), amber_long=range(20, 161, 20), birch=range(10, 161, 10)
)
STUDIES["a_second_stage"] = with_steps(sft=range(10, 81, 10), sft_dpo=range(90, 161, 10), dpo=range(10, 161, 10))
TWO_DEAD = each_run(
    "{arm}_s{seed}.csv",
    lambda arm, seed: as_csv(curve(arm, seed)[: 99 if arm == "birch" or seed == 44 else 3 * seed - 120]),
)
OTHER_SEEDS = {
    f"{lr}/{arm}_seed{seed + shift}.json": accuracy(arm, seed + shift)
    for arm, seed in GRID
    for lr, shift in (("0.1", 0), ("0.3", 3))
}


def values(store):
    rows = store.sql(VALUES).to_pylist()
    keys = (tuple(row.values())[: -1 if row["step"] else -2] for row in rows)
    return dict(zip(keys, (row["value"] for row in rows), strict=True))


@pytest.fixture(scope="module")
def store(built_store):
    def fill(logs, _):
        others = {"two_dead": (TWO_DEAD, {}), "other_seeds": (OTHER_SEEDS, {})}
        for number, (study, (files, _)) in enumerate((STUDIES | others).items()):
            home = logs / f"home_{chr(97 + number // 26)}{chr(97 + number % 26)}" / "x" / "y" / study / "results"
            for name, content in files.items():
                write(home / name, content if isinstance(content, str) else json.dumps(content, indent=1))

    return built_store("study_means", fill)


@pytest.fixture(scope="module")
def proposed(store):
    return values(store)


@pytest.mark.parametrize("study", STUDIES)
def test_values(proposed, study):
    wanted = {(study, *key): value for key, value in STUDIES[study][1].items()}
    assert {key[1:]: value for key, value in proposed.items() if key[0] == study} == pytest.approx(wanted)


def test_seeds_that_end_long_before_the_rest_of_their_project_are_lost(store):
    rows = store.sql("select arm, seed from run_fates join runs using (run_id) where project = 'two_dead' and is_lost")
    assert sorted(tuple(row.values()) for row in rows.to_pylist()) == [("amber", 42), ("amber", 43)]


def test_folders_named_by_a_setting_are_not_pooled_where_their_seeds_differ(proposed):
    assert {key[1] for key in proposed if key[0] == "other_seeds"} == {"0.1", "0.3"}


def test_saving_the_layouts_changes_nothing(store, proposed, tmp_path):
    saved = warehouse.open(shutil.copytree(store.path, tmp_path / "store", symlinks=True))
    saved.layout(store.path.parent / "logs", save=True)
    saved.build()
    assert values(saved) == proposed
