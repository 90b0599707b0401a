"""Checks a store against a study's right answer.

An answer is a dict: `metric` is a word of the metric's name, and `arms` has each arm's `n` and its `mean` at its
seeds' last steps. `runs`, if given, is the number of runs. The arms must lie in one project, unless `any_project`.
"""

import math
from collections import defaultdict


def arms_found(store, word, project=None, step="last"):
    """(project, metric, arm, n, mean) for each metric whose name has the word. `project` is a name or a list."""
    wanted = [project] if isinstance(project, str) else project
    flags = {"project": wanted[0]} if wanted and len(wanted) == 1 else {}
    rows = store.query("seed_avg", metric=f"*{word}*", step=step, **flags).to_pylist()
    return [
        (row["project"], row["metric"], row["arm"], row["n_seeds"], row["mean"])
        for row in rows
        if row["mean"] is not None and (wanted is None or row["project"] in wanted)
    ]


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
    rows = arms_found(store, answer["metric"], sorted({run["project"] for run in runs}), step)
    tables = defaultdict(list)
    for row in rows:
        tables[None if answer.get("any_project") else row[0], row[1]].append(row)
    shown = "\n".join(map(str, rows[:40]))
    assert any(_has_every_arm(table, answer["arms"]) for table in tables.values()), (
        f"no metric has the arms {answer['arms']}; the store has:\n{shown}"
    )
    if "runs" in answer:
        assert len(runs) == answer["runs"], f"{len(runs)} runs, and not {answer['runs']}:\n{shown}"
