"""Checks a store against a study's right answer.

An answer is a dict: `metric` is a word of the metric's name, and `arms` has each arm's `n` and its `mean` at its
seeds' last steps. `runs`, if given, is the number of runs. The arms must lie in one project, unless `any_project`.
"""

import math
from collections import defaultdict
from functools import cache


@cache
def _means(store, build, word, step):
    """Asked once for all the studies of a build, since planning takes most of the time."""
    rows = store.query("seed_avg", metric=f"*{word}*", step=step).to_pylist()
    columns = ("project", "metric", "arm", "n_seeds", "mean")
    return [tuple(map(row.get, columns)) for row in rows if row["mean"] is not None]


def _has_every_arm(rows, arms):
    left = list(rows)
    for arm in arms:
        fits = [
            row for row in left if row[3] == arm["n"] and math.isclose(row[4], arm["mean"], rel_tol=1e-5, abs_tol=1e-5)
        ]
        if not fits:
            return False
        left.remove(fits[0])
    return True


def check(store, answer, under=None, step="last"):
    """Assert that the store gives the answer. In a store of many studies, `under` is this study's folder."""
    runs = store.sql(
        "select distinct run_id, project from runs join run_sources using (run_id) where starts_with(path, $folder)",
        {"folder": f"{under}/" if under else ""},
    ).to_pylist()
    assert runs, "no run was found"
    means = _means(store, store.folders.database.resolve(), answer["metric"], step)
    rows = [row for row in means if row[0] in {run["project"] for run in runs}]
    tables = defaultdict(list)
    for row in rows:
        tables[None if answer.get("any_project") else row[0], row[1]].append(row)
    shown = "\n".join(map(str, rows[:40]))
    assert any(_has_every_arm(table, answer["arms"]) for table in tables.values()), (
        f"no metric has the arms {answer['arms']}; the store has:\n{shown}"
    )
    if "runs" in answer:
        assert len(runs) == answer["runs"], f"{len(runs)} runs, and not {answer['runs']}:\n{shown}"
