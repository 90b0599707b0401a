"""Which arm of a `seed_avg` table may be marked as the best. The answer is always `compare`'s."""

import math
from collections import defaultdict

from warehouse.outputs.provenance.request import Request, Row
from warehouse.storage.database import connect
from warehouse.storage.layout import Layout


def why_untested(request: Request) -> str | None:
    """The flag that makes these numbers ones that `compare` cannot test."""
    given = request.parameters
    if given.get("step") in ("all", "best", "peak"):
        return f"--step {given['step']}"
    return next((f"--{name}" for name in ("by", "smooth", "x", "interpolate") if given.get(name)), None)


def with_best(layout: Layout, request: Request, rows: list[Row]) -> list[Row]:
    """The rows, each with `is_best`, and with `higher_is_better` for its metric."""
    with connect(layout) as connection:
        known = dict(connection.execute("select metric, higher_is_better from metric_catalog").fetchall())
    stated = {"higher": True, "lower": False}.get(request.parameters.get("direction", ""))
    columns = defaultdict(list)
    for row in rows:
        row |= {"is_best": False, "higher_is_better": known.get(row["metric"]) if stated is None else stated}
        columns[row["project"], row["metric"]].append(row)
    if not why_untested(request):
        for column in filter(_is_testable, columns.values()):
            leader = (max if column[0]["higher_is_better"] else min)(column, key=lambda row: row["mean"])
            leader["is_best"] = _beats_all(layout, request, leader, [row for row in column if row is not leader])
    return rows


def _is_testable(column: list[Row]) -> bool:
    has_spread = all(row["std"] is not None for row in column)
    return len(column) > 1 and has_spread and column[0]["higher_is_better"] is not None


def _beats_all(layout: Layout, request: Request, leader: Row, rivals: list[Row]) -> bool:
    verdicts = _compared_with(layout, request, leader)
    return all(_is_worse(verdicts.get(rival["arm"]), rival, leader) for rival in rivals)


def _compared_with(layout: Layout, request: Request, baseline: Row) -> dict[str, Row]:
    parameters = {name: request.parameters.get(name) for name in ("step", "window")} | {
        "metric": baseline["metric"],
        "project": baseline["project"],
        "baseline": baseline["arm"],
        "direction": "higher" if baseline["higher_is_better"] else "lower",
    }
    with Request("compare", parameters).run(layout) as result:
        return {row["arm"]: row for row in result.to_dicts()}


def _is_worse(compared: Row | None, arm: Row, baseline: Row) -> bool:
    """`compare` reads two arms at a step that they share. Its verdict counts only if those are the table's numbers."""
    return (
        compared is not None
        and compared["verdict"] == "worse"
        and math.isclose(compared["mean"], arm["mean"], rel_tol=1e-9)
        and math.isclose(compared["baseline_mean"], baseline["mean"], rel_tol=1e-9)
    )
