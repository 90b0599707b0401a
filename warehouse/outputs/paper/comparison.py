"""The rows of `compare` laid out for a paper, a table for each project and metric."""

from warehouse.outputs.paper.caption import notes_text, smoothing
from warehouse.outputs.paper.digits import Figure, figures
from warehouse.outputs.paper.table import Cell, MetricColumn, Table, grouped
from warehouse.outputs.provenance.request import Request, Row


def comparison_tables(rows: list[Row], request: Request) -> list[Table]:
    return [_table(own, request) for own in grouped(rows, lambda row: (row["project"], row["metric"])).values()]


def _table(rows: list[Row], request: Request) -> Table:
    steps = {row["step"] for row in rows if row["diff"] is not None}
    facts = {"Verdict": [row["verdict"] for row in rows]}
    if len(steps) > 1:
        facts["Step"] = ["" if row["step"] is None else str(row["step"]) for row in rows]
    facts["n"] = [
        "0" if row["baseline_n_seeds"] is None else "{n_seeds}, {baseline_n_seeds}".format(**row) for row in rows
    ]
    columns = [
        MetricColumn("Mean", None, _cells(rows, "mean")),
        MetricColumn("Baseline", None, _cells(rows, "baseline_mean")),
        MetricColumn("Difference", None, _cells(rows, "diff")),
        MetricColumn("p", None, [Cell(_p_value(row["p_holm"])) for row in rows]),
    ]
    step = steps.pop() if len(steps) == 1 else None
    return Table(_caption(rows, request, step), "Arm", [row["arm"] for row in rows], facts, columns)


def _cells(rows: list[Row], name: str) -> list[Cell]:
    """The interval decides the digits of the means too, though only the difference shows it."""
    pairs = [
        (row[name], None if row["ci_low"] is None else (row["ci_high"] - row["ci_low"]) / 2)
        for row in rows
        if row[name] is not None
    ]
    shown = (each if name == "diff" else Figure(each.mean, None, each.exponent) for each in figures(pairs))
    return [Cell(None if row[name] is None else next(shown)) for row in rows]


def _p_value(p: float | None) -> Figure | None:
    if p is None:
        return None
    digits, _, exponent = f"{p:#.2g}".partition("e")
    return Figure(digits, None, int(exponent or 0))


def _caption(rows: list[Row], request: Request, step: int | None) -> str:
    given, first = request.parameters, rows[0]
    where = "at each seed's own last value" if given.get("step") == "last" else f"at step {step}" * (step is not None)
    what = [f"{first['project']}: {first['metric']} against the baseline {first['baseline']}", where, smoothing(given)]
    method = (
        "n is the arm's seeds, then the baseline's. The difference is the arm less the baseline, ± its unadjusted 95% "
        f"{'paired' if given.get('paired') else 'Welch'} interval. p is Holm-adjusted over {first['holm_family']}."
    )
    return " ".join(filter(None, [f"{', '.join(filter(None, what))}.", method, notes_text(rows)]))
