"""compare, aggregate and power."""

import json
import subprocess
import sys
from functools import cache

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from pytest import approx
from scipy import stats

from handmade import cli
from warehouse.errors import WarehouseError
from warehouse.outputs.plot.arrange import forest_panels


@cache
def in_every_project(ask, **flags):
    """Planning takes most of a question's time, so the projects share one."""
    return ask("compare", baseline="base", **{"metric": "reward"} | flags)


def compare(ask, project, **flags):
    return {row["arm"]: row for row in in_every_project(ask, **flags) if row["project"] == project}


@pytest.fixture(scope="module")
def verdicts(ask):
    return compare(ask, "verdicts", step="common")


def test_welch_is_inconclusive_where_pairing_is_not(ask):
    welch, paired = compare(ask, "six_seeds")["new"], compare(ask, "six_seeds", paired=True)["new"]
    names = ("diff", "ci_low", "ci_high", "p_value")
    assert [welch[name] for name in names] == approx([0.02, -0.00544, 0.04544, 0.11026], abs=1e-5)
    assert [paired[name] for name in names] == approx([0.02, 0.01061, 0.02939, 0.002765], abs=1e-5)
    assert (welch["verdict"], paired["verdict"]) == ("inconclusive", "better")
    assert welch["prob_improvement"] == approx(27 / 36)
    assert f"could detect a difference of {welch['detectable_diff']:.3g}" in welch["note"]


def test_verdicts_are_adjusted_over_the_arms_that_were_tested(verdicts):
    assert (verdicts["high"]["verdict"], verdicts["low"]["verdict"]) == ("better", "worse")
    assert verdicts["high"]["holm_family"] == "5 tests in this project"
    p = stats.ttest_ind([0.80, 0.82, 0.81], [0.50, 0.51, 0.52], equal_var=False).pvalue
    # Only the dead arm has a smaller p-value.
    assert verdicts["high"]["p_holm"] == approx(4 * p)


@pytest.mark.parametrize("arm", ["lucky", "crashed", "dead"])
def test_an_arm_that_lost_seeds_is_never_called_better(verdicts, arm):
    row = verdicts[arm]
    assert row["diff"] > 0 and row["p_holm"] < 0.05
    assert row["verdict"] == "inconclusive" and "not called better" in row["note"]


def test_nor_is_a_baseline_that_lost_seeds(ask):
    row = ask("compare", "arm", project="verdicts", metric="reward", baseline="lucky")["low"]
    assert row["verdict"] == "inconclusive" and "the baseline lost seeds" in row["note"]


def test_an_arm_that_died_drags_no_other_back(verdicts):
    assert (verdicts["dead"]["step"], verdicts["dead"]["baseline_mean"]) == approx((2, 0.21))
    assert (verdicts["high"]["step"], verdicts["high"]["baseline_mean"]) == approx((10, 0.51))


def test_rows_with_no_test_say_why(ask, verdicts):
    shifted = compare(ask, "shifted", paired=True)["new"]
    for row, reason in [
        (verdicts["single"], "two seeds"),
        (verdicts["offbeat"], "share no step"),
        (verdicts["other"], "did not log"),
        (compare(ask, "still")["new"], "zero variance"),
        (shifted, "zero variance"),
    ]:
        assert (row["verdict"], row["p_value"], row["p_holm"], row["ci_low"]) == ("inconclusive", None, None, None)
        assert reason in row["note"]
    assert verdicts["single"]["diff"] == approx(0.39)
    assert (shifted["diff"], shifted["n_seeds"]) == approx((0.02, 3))
    assert "seed 4, unpaired" in shifted["note"]


def test_direction_is_known_or_given_and_never_guessed(ask):
    rows = ask("compare", "metric", project="directions", metric="*", baseline="base")
    assert (rows["loss"]["verdict"], rows["loss"]["prob_improvement"]) == ("better", 1)
    assert (rows["entropy"]["verdict"], rows["entropy"]["prob_improvement"]) == ("differs", None)
    assert rows["loss"]["p_holm"] == approx(2 * rows["loss"]["p_value"])
    assert compare(ask, "directions", metric="entropy", direction="higher")["new"]["verdict"] == "worse"


@pytest.mark.parametrize(
    ("arm", "cause"), [("crashed", "stopped early (at step 60)"), ("muted", "stopped logging this at step 60")]
)
def test_a_seed_that_stops_after_half_way_wins_nothing(ask, arm, cause):
    row = compare(ask, "stops", step="common")[arm]
    assert (row["step"], row["diff"], row["verdict"]) == (60, approx(0.8 - 0.6), "inconclusive")
    assert "it lost seeds" in row["note"] and f"seed 3 {cause}" in row["note"]
    assert compare(ask, "stops", step=100)[arm]["diff"] == approx((0.39 + 0.40) / 2 - 1)
    assert compare(ask, "stops", step=50)[arm]["verdict"] == "better"


def test_a_late_crash_is_told_from_a_time_cap(ask):
    crashed = compare(ask, "plans")["crashed"]
    assert (crashed["step"], crashed["diff"], crashed["verdict"]) == (100, approx(0.395), "inconclusive")
    assert "seed 3 stopped early (at step 95)" in crashed["note"]
    for project, diff in (("stops", 1.5 - 0.9), ("capped_plans", 0.4)):
        capped = compare(ask, project, step="common")["capped"]
        assert (capped["step"], capped["diff"], capped["verdict"]) == (90, approx(diff), "better")
        assert compare(ask, project)["capped"]["verdict"] == "better"


@pytest.mark.parametrize(("arm", "diff"), [("brief", 0.1 - 1), ("unscored", 2 - 1)])
def test_last_values_from_far_apart_get_no_verdict(ask, arm, diff):
    row = compare(ask, "stops", step="last")[arm]
    assert (row["diff"], row["verdict"]) == (approx(diff), "inconclusive")
    assert row["notes"][0]["code"] == "withheld" and "at step 10" in row["notes"][0]["text"]


def test_windows_over_unlike_steps_get_no_verdict(ask):
    rows = compare(ask, "windows", window=5)
    assert (rows["dense"]["diff"], rows["dense"]["verdict"]) == (approx(0.98 - 0.8), "inconclusive")
    assert "--window covers more steps on one side" in rows["dense"]["note"]
    assert (rows["alike"]["verdict"], rows["alike"]["note"]) == ("better", None)
    for name, flags in (("aggregate", {}), ("sweep", {"x": "arm"})):
        notes = {row["arm"]: row["note"] for row in ask(name, project="windows", metric="reward", window=5, **flags)}
        assert "covers steps 60 to 100" in notes["base"] and notes["dense"] is None


def test_a_shared_step_far_before_the_ends_is_noted(ask):
    warning = "the last shared step, 0, lies far before the runs' ends: try --step final"
    assert warning in compare(ask, "intervals", step="common")["new"]["note"]
    assert warning in ask("seed_avg", project="intervals", metric="reward", by="project", step="common")[0]["note"]


def test_a_run_that_recovers_from_an_overflow_is_not_lost(ask):
    rows = compare(ask, "overflow")
    assert (rows["recovered"]["verdict"], rows["relapsed"]["verdict"]) == ("better", "inconclusive")
    assert {(row["arm"], row["step"]) for row in ask("diverged", project="overflow")} == {("relapsed", 4)}
    assert [row["n_usable"] for row in ask("coverage", project="overflow")] == [3, 3, 0]
    assert [row["step"] for row in ask("health", project="overflow", arm="recovered")] == [1, 1, 1]


def test_a_name_of_harm_error_or_a_gap_never_means_higher(cases, directions):
    with cases.connect() as connection:
        known = dict(connection.execute("select metric, higher_is_better from metric_catalog").fetchall())
    assert {name: known[name] for name in directions} == directions


def test_compare_as_a_paper_table(cases):
    asked = ("query", "compare", "--project", "six_seeds", "--metric", "reward", "--baseline", "base", "--format")
    text = cli(cases.path, *asked, "md").stdout
    assert text.startswith("| Arm | Verdict | n | Mean | Baseline | Difference | p |\n")
    assert "| new | inconclusive | 6, 6 | 0.435 | 0.415 | 0.020 ± 0.025 | 0.11 |" in text
    assert "reward against the baseline base, at step 1" in text
    assert r"& $0.020 \pm 0.025$ & $0.11$" in cli(cases.path, *asked, "latex").stdout


def test_the_forest_plot_gives_no_counts_for_an_arm_without_the_metric(verdicts):
    (panel,) = forest_panels([verdicts["other"], verdicts["single"]], "step")
    assert [dot.remark.splitlines()[1] for dot in panel.dots] == ["not logged by this arm", "n = 1 vs 3"]


def test_aggregate_notes_arms_and_tasks_that_are_read_earlier(ask):
    rows = {row["arm"]: row for row in ask("aggregate", project="task_steps", metric="*/acc")}
    assert {arm: row["note"] for arm, row in rows.items()} == {
        "whole": None,
        "brief": "read at step 40, other arms at up to 100 [2 tasks]",
        "uneven": "read at step 10, other arms at up to 100 [t2/acc]",
    }
    alone = ask("aggregate", "statistic", project="task_steps", metric="*/acc", arm="uneven")["mean"]
    assert (alone["value"], alone["note"]) == (approx(0.55), "read at step 10, other tasks at up to 100 [t2/acc]")


def test_aggregate_by_hand(ask):
    rows = ask("aggregate", "statistic", project="tasks", arm="x", metric="*/score")
    assert {name: row["value"] for name, row in rows.items()} == approx(
        {"mean": 3.4 / 3, "median": 1, "iqm": 3 / 5, "optimality_gap": 3.8 / 9}
    )
    assert all(row["ci_low"] < row["value"] < row["ci_high"] and "few seeds" in row["warning"] for row in rows.values())


def test_the_bootstrap_ignores_run_ids_other_arms_and_threads(ask, cases):
    def intervals(rows):
        return [(row["value"], row["ci_low"], row["ci_high"]) for row in rows if row["arm"] == "x"]

    together = ask("aggregate", project="tasks", metric="*/score")
    assert "lacks t2/score, t3/score" in together[-1]["note"]
    with duckdb.connect(cases.folders.database, read_only=True, config={"threads": 1}) as connection:
        alone = connection.sql(cases.show_sql("aggregate", project="tasks_alone", metric="*/score")).to_arrow_table()
    assert intervals(alone.to_pylist()) == intervals(together)


@pytest.mark.parametrize("sizes", [[1, 2], [3, 3, 3], [2, 9, 4, 5] * 10])
def test_the_bootstrap_is_that_of_sorting_each_resample(cases, sizes):
    """A quarter of the scores lie far below the rest, so that a quartile falls in a gap."""
    random = np.random.default_rng(0)
    tasks = [np.sort(random.random(n) - 9 * (random.random(n) < 0.25)) for n in sizes]
    columns = {"task_number": range(1, len(sizes) + 1), "n_scores": sizes, "scores": tasks}
    with duckdb.connect(cases.folders.database, read_only=True) as connection:
        connection.register("given", pa.table(columns))
        connection.execute("create temp view tasks as select 'p' as project, 'a' as arm, * from given")
        drawing = "select list(places order by task_number) from _drawn_places('tasks', 500) where resample > 0"
        draws = connection.sql(f"{drawing} group by resample").fetchall()
        found = connection.sql("select bounds from _bootstrap('tasks', 500, 1) order by place").fetchall()
    estimates = []
    for (places,) in draws:
        drawn = [scores[np.array(own) - 1] for scores, own in zip(tasks, places, strict=True)]
        means, gap = [each.mean() for each in drawn], np.mean([(1 - each).mean() for each in drawn])
        estimates.append([np.mean(means), np.median(means), stats.trim_mean(np.concatenate(drawn), 0.25), gap])
    assert np.squeeze(found) == approx(np.quantile(estimates, [0.025, 0.975], axis=0).T, abs=1e-3)


def test_the_diamond_study(ask_real):
    rows = ask_real("aggregate", "statistic", metric="*/hns")
    assert (rows["mean"]["value"], rows["iqm"]["value"]) == approx((1.459024, 0.640787), abs=1e-6)
    assert (rows["iqm"]["ci_low"], rows["iqm"]["ci_high"]) == approx((0.578, 0.708), abs=0.006)


def test_power_needs_no_store_and_no_dbt(tmp_path):
    words = "-X importtime -m warehouse power --format json --delta 0.02 --sd 0.02"
    done = subprocess.run([sys.executable, *words.split()], capture_output=True, text=True, cwd=tmp_path)
    assert json.loads(done.stdout)[0]["seeds_per_arm"] == 17
    assert " dbt" not in done.stderr and not list(tmp_path.iterdir())


def test_power_from_a_metric_pools_the_arms(cases):
    pooled = ((0.00175 + 0.00215) / 10) ** 0.5
    flags = ("--delta", pooled, "--metric", "reward", "--project", "six_seeds", "--format", "json")
    (row,) = json.loads(cli(cases.path, "power", *flags).stdout)
    assert (row["sd"], row["df"], row["seeds_per_arm"]) == approx((pooled, 10, 17))


def test_power_without_spread_or_sense(ask, cases):
    (row,) = ask("power", metric="reward", project="still", delta=0.1)
    assert row["seeds_per_arm"] is None and "zero variance" in row["note"]
    with pytest.raises(WarehouseError, match="--power must be"):
        ask("power", metric="reward", delta=0.1, power=80)
    assert cli(cases.path, "power", "--delta", 1, "--sd", 0).returncode == 2
