"""Studies in which a careless reading gives a false win, and their clean twins. Each is a project of one store."""

import json
import random

import pytest
from pytest import approx
from scipy import stats

from handmade import cli
from helpers import write, write_jsonl

GAPS = (-0.004, 0, 0.004, 0.002, -0.002)
SETTINGS = """
[units]
"stated/*" = "fraction"
"low/*" = "percent"
"""


def rising(level, last, every=10):
    return {step: level + step / 1000 for step in range(every, last + 1, every)}


def seeds(level, *ends):
    return [rising(level + gap, last) for gap, last in zip(GAPS, ends, strict=False)]


THREE = seeds(0.5, 100, 100, 100)
NOISY = {step: 0.7 + random.Random(step).random() / 10 for step in range(10, 101, 10)}
# Project: the baseline's curves, the arm's, and then the arm's step, seeds, difference, verdict and a part of its note.
CURVES = {
    "clean": (THREE, seeds(0.6, 100, 100, 100), 100, 3, 0.1, "better", None),
    "one_died": (THREE, seeds(0.6, 100, 100, 100, 60), 100, 3, 0.1, "inconclusive", "it lost seeds"),
    "one_died_late": (THREE, seeds(0.6, 100, 100, 100, 90), 100, 3, 0.1, "inconclusive", "seed 4 stopped early"),
    "two_died": (THREE, seeds(0.6, 100, 100, 70, 30), 100, 2, 0.098, "inconclusive", "it lost seeds"),
    "loser_died": (seeds(0.5, 100, 100, 100, 60), seeds(0.6, 100, 100, 100), 100, 3, 0.1, "better", "left out"),
    "one_went_on": (THREE, seeds(0.6, 250, 100, 100), 100, 3, 0.1, "better", "seed 1 went on to step 250"),
    "only_longer": (THREE, seeds(0.5, 400, 400, 400), 400, 3, 0.3, "inconclusive", "no clear lead at step 100"),
    "a_little_longer": (THREE, seeds(0.5, 120, 120, 120), 120, 3, 0.02, "inconclusive", "no clear lead"),
    "longer_and_better": (THREE, seeds(0.6, 400, 400, 400), 400, 3, 0.4, "better", "ends at step 400"),
    "shorter_and_better": (seeds(0.3, 300, 300, 300), seeds(0.6, 100, 100, 100), 100, 3, 0.1, "better", "ends at"),
    "time_limit": (seeds(0.3, 500, 510, 520), seeds(0.4, 510, 520, 500), None, 3, 0.1, "better", "different steps"),
    "scored_late": (THREE, [{400: 0.9 + gap} for gap in GAPS[:3]], 400, 3, 0.3, "inconclusive", "no score at step 100"),
    "copies": (THREE, [NOISY] * 3, 100, 3, NOISY[100] - 0.6, "inconclusive", "copies"),
    "two_copies": (THREE, [*seeds(0.6, 100) * 2, rising(0.608, 100)], 100, 3, 0.1, "inconclusive", "copies"),
    "saturated": (THREE, [each | {100: 1} for each in THREE], 100, 3, 0.4, "better", None),
}
# Project: each arm's scores by metric.
TABLES = {
    "float32": {"base": {"acc": [13 / 30] * 3}, "ours": {"acc": [14 / 30, 0.46666666865348816, 0.4667]}},
    "from_zero": {"base": {"acc": [0, 0, 0]}, "ours": {"acc": [0.3, 0.31, 0.33]}},
    "between": {"base": {"acc": [61, 62, 63]}, "ours": {"acc": [0.70, 0.71, 0.72]}},
    "within": {"base": {"acc": [0.61, 62, 0.63]}, "ours": {"acc": [0.70, 0.71, 0.72]}},
    "near_chance": {"base": {"acc": [0.8, 0.9, 1.3]}, "ours": {"acc": [12, 13, 14]}},
    "stated": {"base": {"stated/acc": [61, 62, 0.63]}, "ours": {"stated/acc": [0.70, 0.71, 0.72]}},
    "stated_low": {"base": {"low/acc": [0.7, 0.8, 0.9]}, "ours": {"low/acc": [12, 13, 14]}},
    "tasks": {"base": {"a/acc": [0.4, 0.5], "b/acc": [0.3, 0.2], "c/acc": [50, 52]}},
    "both_ways": {"base": {"a/acc": [0.4, 0.5], "a/loss": [0.3, 0.2]}},
    "summed_up": {"base": {"a/acc": [0.1, 0.1], "b/acc": [0.5, 0.5], "overall/acc": [0.45, 0.45]}},
    "nested": {"base": {"g/acc": [0.2, 0.2], "g/x/acc": [0.1, 0.1], "g/y/acc": [0.3, 0.3], "h/acc": [0.8, 0.8]}},
    "returns": {"base": {"a/return": [40, 50], "b/return": [300, 200]}},
    "reference": {"base": {"acc": [0.4], "n_questions": [30]}, "ours": {"acc": [0.34, 0.343, 0.35]}},
    "bare_reference": {"base": {"acc": [0.41]}, "ours": {"acc": [0.34, 0.343, 0.35]}},
    # Alone, one metric has p = 0.021. Among three, Holm's p is 0.064.
    "family": {
        "base": {"a/acc": [0.1, 0.2, 0.3], "b/acc": [0.1, 0.2, 0.3], "c/acc": [0.3, 0.1, 0.2]},
        "ours": {"a/acc": [0.4, 0.5, 0.6], "b/acc": [0.2, 0.3, 0.1], "c/acc": [0.1, 0.3, 0.2]},
    },
}


def answers(seed, n_right, numbers=range(40)):
    """Each seed misses one question of its own."""
    return [
        {"idx": at, "question": f"What is {n} + 1?", "answer": str(n + 1), "response": f"{seed}"}
        | {"correct": n < n_right + seed and n != seed}
        for at, n in enumerate(numbers)
    ]


def errored(rows, numbers):
    return [row | {"correct": None} if at in numbers else row for at, row in enumerate(rows)]


# Project: the baseline's rows and the arm's, by seed, and the verdict of both tests.
QUESTIONS = {
    "same": (lambda s: answers(s, 10), lambda s: answers(s, 30), "better"),
    "shuffled": (lambda s: answers(s, 10), lambda s: answers(s, 30, range(39, -1, -1)), "better"),
    "one_error": (lambda s: errored(answers(s, 10), [39]), lambda s: answers(s, 30), "better"),
    "others": (lambda s: answers(s, 10), lambda s: answers(s, 130, range(100, 140)), "inconclusive"),
    "fewer": (lambda s: answers(s, 10), lambda s: answers(s, 10, range(16)), "inconclusive"),
    "own_errors": (lambda s: answers(s, 20), lambda s: errored(answers(s, 20), range(24, 40)), "inconclusive"),
    "its_errors": (lambda s: errored(answers(s, 30), range(16)), lambda s: answers(s, 30), "inconclusive"),
}


def write_states(folder, arm, runs):
    for seed, (last, value) in enumerate(runs, 1):
        history = [{"step": step, "loss": 1, "eval_accuracy": value} for step in range(100, last + 1, 100)]
        history.append({"step": last, "train_runtime": 9, "train_loss": 1})
        state = {"global_step": last, "max_steps": 1000, "log_history": history}
        write(folder / f"{arm}_seed{seed}" / "trainer_state.json", json.dumps(state))


def populate(logs, folders):
    for project, (*arms, _, _, _, _, _) in CURVES.items():
        for arm, curves in zip(("base", "ours"), arms, strict=True):
            for seed, curve in enumerate(curves, 1):
                rows = [{"step": step, "reward": value, "of": f"{project} {seed}"} for step, value in curve.items()]
                write_jsonl(logs / project / f"{arm}_seed{seed}" / "metrics.jsonl", rows)
    for project, arms in TABLES.items():
        for arm, scores in arms.items():
            for seed, values in enumerate(zip(*scores.values(), strict=True), 1):
                row = {"step": 1, "of": f"{project} {seed}"} | dict(zip(scores, values, strict=True))
                write_jsonl(logs / project / f"{arm}_seed{seed}" / "metrics.jsonl", [row])
    for project, (*arms, _) in QUESTIONS.items():
        for arm, rows_of in zip(("base", "ours"), arms, strict=True):
            for seed in (1, 2, 3):
                rows = [row | {"of": f"{project} {arm}"} for row in rows_of(seed)]
                write_jsonl(logs / project / f"{arm}_seed{seed}" / "gen.jsonl", rows)
    write_states(logs / "early_stopping", "base", [(1000, 0.8 + gap) for gap in GAPS])
    write_states(logs / "early_stopping", "ours", [(1000, 0.85), (1000, 0.85), (300, 0.5), (300, 0.5), (300, 0.5)])
    for arm, cost in (("cheap", 100), ("dear", 200)):
        rows = [{"step": step, "num_tokens": cost * step, "reward": step / 10} for step in range(1, 11)]
        write_jsonl(logs / "budgets" / f"{arm}_seed1" / "metrics.jsonl", rows)
    for seed, value in enumerate((0.6, 70), 1):
        rows = [{"step": step, "acc": value, "stated/acc": value} for step in (1, 2)]
        write_jsonl(logs / "mixed_curves" / f"a_seed{seed}" / "metrics.jsonl", rows)
    pictures = [{"input": "<image>How long?", "output": "3", "gts": gts, "score": gts == "3"} for gts in "3345"]
    write_jsonl(logs / "pictures" / "a_seed1" / "validation" / "20.jsonl", pictures)
    scores = {"group": 0.3, "inner": 0.2, "x": 0.1, "y": 0.3, "z": 0.5, "alone": 0.9}
    report = {"results": {task: {"acc,none": value} for task, value in scores.items()}, "model_name": "/ckpt/sft"}
    report["group_subtasks"] = {"group": ["inner", "z"], "inner": ["x", "y"], "alone": []}
    write(logs / "groups" / "sft_seed1" / "results_2026-03-01T10-00-01.json", json.dumps(report))
    samples = [{"id": at, "input": f"q{at}", "scores": {"judge": {"value": "C"}}} for at in range(12)]
    samples += [{"id": at, "input": f"q{at}", "error": {"message": "timed out"}} for at in range(12, 20)]
    results = {"scores": [{"name": "judge", "metrics": {"accuracy": {"value": 1}}}]}
    log = {"version": 2, "status": "success", "eval": {"task": "t"}, "results": results, "samples": samples}
    write(logs / "inspected" / "a_seed1" / "log.json", json.dumps(log))
    write(folders.settings, SETTINGS)


@pytest.fixture(scope="module")
def study(built_store):
    return built_store("fairness", populate)


@pytest.fixture(scope="module")
def ask(study, asker):
    return asker(study)


@pytest.fixture(scope="module")
def by_curves(ask):
    return ask("compare", "project", metric="reward", baseline="base")


@pytest.mark.parametrize("project", CURVES)
def test_where_arms_are_read_and_who_may_win(by_curves, project):
    row, (_, _, step, n_seeds, diff, verdict, note) = by_curves[project], CURVES[project]
    assert (row["step"], row["n_seeds"], row["diff"], row["verdict"]) == (step, n_seeds, approx(diff), verdict)
    assert row["p_holm"] < 0.05
    assert row["note"] is None if note is None else note in row["note"]


def test_the_table_the_view_and_the_other_baseline_agree(ask, study, by_curves):
    table = {row["project"]: row for row in ask("seed_avg", metric="reward", arm="ours")}
    view = study.sql("select project, mean from seed_avg where metric = 'reward' and arm = 'ours' and is_final")
    assert {row["project"]: row["mean"] for row in view.to_pylist()} == {
        project: row["mean"] for project, row in table.items() if project != "time_limit"
    }
    for project, row in ask("compare", "project", metric="reward", baseline="ours").items():
        assert row["baseline_mean"] == table[project]["mean"]
        assert (row["verdict"] == "worse") == (by_curves[project]["verdict"] == "better")


@pytest.mark.parametrize(
    ("project", "flags"),
    [("one_died", {"runs": "seed != 4"}), ("one_died", {"step": 60}), ("scored_late", {"step": "last"})],
)
def test_the_remedy_in_a_note_gives_a_verdict(ask, project, flags):
    assert ask("compare", project=project, metric="reward", baseline="base", **flags)[0]["verdict"] == "better"


def test_seeds_that_early_stopping_ended_are_in_the_mean(ask):
    (row,) = ask("compare", project="early_stopping", metric="eval_accuracy", baseline="base")
    assert (row["n_seeds"], row["mean"], row["verdict"]) == (5, approx(0.64), "inconclusive")


@pytest.mark.parametrize("interpolate", [False, True])
def test_along_tokens_all_arms_are_read_at_one_budget(ask, interpolate):
    rows = ask("seed_avg", project="budgets", metric="reward", x="tokens", interpolate=interpolate)
    assert [(row["x"], row["mean"]) for row in rows] == [(1000, 1), (1000, 0.5)]


def test_scales_and_equal_scores(ask):
    rows = ask("compare", "project", metric=["acc", "stated/acc", "low/acc"], baseline="base")
    expected = {
        "float32": ("inconclusive", "zero variance"),
        "from_zero": ("better", ""),
        "between": ("inconclusive", "[units]"),
        "within": ("inconclusive", "no mean: its seeds seem to mix"),
        "near_chance": ("better", ""),
        "stated": ("better", "converted from percent"),
        "stated_low": ("better", ""),
    }
    for project, (verdict, note) in expected.items():
        assert (project, rows[project]["verdict"]) == (project, verdict)
        assert note in (rows[project]["note"] or "")
    assert (rows["stated"]["diff"], rows["within"]["baseline_mean"]) == (approx(0.09), None)


def test_the_view_settles_scales_too(study):
    sql = "select mean from seed_avg where arm = 'base' and project in ('stated', 'within') order by project"
    assert study.sql(sql)["mean"].to_pylist() == [approx(0.62), None]


def test_an_average_takes_like_metrics_once_each(ask):
    averages = {
        row["project"]: row for row in ask("seed_avg", metric="*/*", average=True) if row["metric"] == "average"
    }
    overall = {row["project"]: row for row in ask("aggregate", metric="*/*") if row["statistic"] == "mean"}
    for project, mean, note in [
        ("tasks", None, "[units]"),
        ("both_ways", None, "higher is better in some"),
        ("summed_up", 0.3, "leaves out overall/acc"),
        ("nested", 0.5, "leaves out g/x/acc, g/y/acc"),
        ("groups", 0.6, "leaves out inner/acc, x/acc, y/acc and 1 more"),
    ]:
        assert (averages[project]["mean"], overall[project]["value"]) == (approx(mean), approx(mean)), project
        assert note in averages[project]["note"] and note in overall[project]["note"]


def test_raw_scores_have_an_optimality_gap_only_from_a_target(ask):
    gaps = [ask("aggregate", project="returns", metric="*", target=target)[-1] for target in (None, 100)]
    assert [row["value"] for row in gaps] == [None, 27.5] and "--target" in gaps[0]["note"]


@pytest.mark.parametrize(("query", "column"), [("best_checkpoint", "arm_mean"), ("efficiency", "auc")])
def test_other_means_keep_to_one_scale(ask, query, column):
    stated, unstated = (ask(query, project="mixed_curves", metric=name)[0] for name in ("stated/acc", "acc"))
    assert stated[column] == approx(0.65)
    assert unstated[column] is None and "[units]" in unstated["note"]


def test_a_reference_is_as_noisy_as_its_questions(ask):
    rows = ask("compare", "project", metric="acc", reference="base")
    own, reference = stats.sem([0.34, 0.343, 0.35]) ** 2, 0.4 * 0.6 / 30
    df = (own + reference) ** 2 / (own**2 / 2 + reference**2 / 29)
    assert rows["reference"]["p_value"] == approx(
        2 * stats.t.cdf(rows["reference"]["diff"] / (own + reference) ** 0.5, df)
    )
    assert (rows["reference"]["verdict"], rows["bare_reference"]["verdict"]) == ("inconclusive", "worse")
    assert "own noise is not covered" in rows["bare_reference"]["note"]


def test_bold_has_the_family_of_the_whole_table(study):
    asked = ("query", "seed_avg", "--project", "family", "--format", "md", "--metric")
    assert ["**" in cli(study.path, *asked, metric).stdout for metric in ("a/acc", "*/acc")] == [True, False]


def test_both_tests_need_the_same_questions(ask):
    expected = {project: verdict for project, (*_, verdict) in QUESTIONS.items()}
    for rows in (ask("compare", metric="accuracy", baseline="base"), ask("compare_questions", baseline="base")):
        assert {row["project"]: row["verdict"] for row in rows} == expected


def test_a_question_is_its_prompt_and_target(ask):
    rows = ask("compare_questions", "project", baseline="base")
    assert [rows[name]["n_questions"] for name in ("shuffled", "others", "own_errors")] == [40, 0, 40]
    assert rows["shuffled"]["ci_low"] == approx(rows["same"]["ci_low"])
    (flip,) = ask("flips", project="shuffled", baseline="base", limit=1, text=True)
    assert flip["prompt"] == f"What is {39 - int(flip['question_id'])} + 1?" and flip["baseline_response"]
    (row,) = ask("pass_at_k", project="pictures", k=1)
    assert (row["n_questions"], row["mean"]) == (3, approx(1 / 3))


def test_an_answer_with_no_score_is_not_right(ask):
    assert [row["mean"] for row in ask("seed_avg", project="own_errors", metric="accuracy")] == approx([21 / 40] * 2)
    (row,) = ask("seed_avg", project="inspected", metric="t/judge/accuracy")
    assert (row["mean"], row["note"]) == (12 / 20, "some answers have no score")


def test_each_run_can_be_a_group(ask):
    rows = ask("seed_avg", project="one_died", metric="reward", arm="ours", by="run_id")
    assert sorted((row["step"], row["n_seeds"]) for row in rows) == [(60, 1), (100, 1), (100, 1), (100, 1)]
