"""From the rows of a query to panels."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from warehouse.outputs.plot.panels import Curve, Curves, Dot, Dots, Heat, Line, Panel, Point
from warehouse.outputs.render.cells import number
from warehouse.outputs.render.rows import Row, grouped

_AXES = {"step": ("step", "step", "step"), "tokens": ("x", "tokens", "tokens"), "time": ("x", "elapsed_s", "seconds")}
_BUCKETS = {"position": "position in the rollout", "probability": "sampler's probability of the token"}
GAP_FIGURES = {"mean_abs_diff": "mean |trainer − sampler| logprob", "k3": "KL estimate (k3)"}


def _panels_of(rows: list[Row]) -> dict[tuple[str, str], list[Row]]:
    return grouped((row for row in rows if row["metric"] is not None), lambda row: (row["project"], row["metric"]))


def _or_gap(value: float | None) -> float:
    return value if value is not None and math.isfinite(value) else math.nan


def seed_panels(rows: list[Row], diverged: list[Row], parameters: Mapping[str, Any]) -> list[Panel]:
    """Curves where a metric has them, and dots for what was logged once or has no step."""
    place, diverged_place, x_label = _AXES[parameters.get("x") or "step"]
    breaks = {(row["project"], row["arm"], row["run"].removeprefix("seed ")): row[diverged_place] for row in diverged}
    panels: list[Panel] = []
    for (project, metric), own in _panels_of(rows).items():
        placed = grouped((row for row in own if row[place] is not None), lambda row: row["arm"])
        if parameters.get("step") == "all" and any(len(arm_rows) > 1 for arm_rows in placed.values()):
            curves = [_curve(arm_rows, place, breaks) for arm_rows in placed.values()]
            panels.append(Curves(project, metric, x_label, curves))
            own = [row for row in own if row[place] is None and row["seeds"]]
        if any(row["seeds"] for row in own):
            panels.append(_dots(project, metric, own, place, x_label))
    return panels


def _curve(rows: list[Row], place: str, breaks: Mapping[tuple[str, str, str], float | None]) -> Curve:
    lines: dict[str, Line] = {}
    for row in rows:
        for name, value in (row["seeds"] or {}).items():
            line = lines.get(name) or lines.setdefault(name, Line(name))
            line.x.append(row[place])
            line.y.append(_or_gap(value))
    mean, low, high = ([_or_gap(row[name]) for row in rows] for name in ("mean", "ci_low", "ci_high"))
    xs, counts = [row[place] for row in rows], [row["n_seeds"] for row in rows]
    curve = Curve(rows[0]["arm"], list(lines.values()), xs, mean, low, high, counts)
    for line in curve.seeds:
        key = rows[0]["project"], curve.arm, line.name
        line.has_diverged = key in breaks
        curve.broken += _break_of(line, line.has_diverged, breaks.get(key))
    return curve


def _break_of(line: Line, has_diverged: bool, diverged_at: float | None) -> list[Point]:
    """The last finite point up to where the seed diverged or was first non-finite; else the first one after."""
    ends = [x for x, y in zip(line.x, line.y, strict=True) if math.isnan(y)][:1]
    ends += [math.inf if diverged_at is None else diverged_at] * has_diverged
    finite = [(x, y) for x, y in zip(line.x, line.y, strict=True) if not math.isnan(y)]
    end = min(ends, default=None)
    return [] if end is None else [point for point in finite if point[0] <= end][-1:] or finite[:1]


def _place_once(rows: list[Row], place: str, unit: str) -> tuple[str, list[str]]:
    """Where the rows were read: for the axis if they agree, and else for each row."""
    texts = ["" if row[place] is None else f"{unit} {number(row[place])}" for row in rows]
    distinct = {text for text, row in zip(texts, rows, strict=True) if row["mean"] is not None}
    if len(distinct) > 1:
        return "", texts
    shared = "".join(distinct)
    return f" at {shared}" * bool(shared), [""] * len(rows)


def _dots(project: str, metric: str, rows: list[Row], place: str, unit: str) -> Dots:
    shared, places = _place_once(rows, place, unit)
    dots = []
    for row, own_place in zip(rows, places, strict=True):
        seeds = [value for value in (row["seeds"] or {}).values() if math.isfinite(value)]
        remarks = [f"n = {row['n_seeds']}", own_place, _lost(row["note"])]
        dots.append(Dot(row["arm"], row["mean"], row["ci_low"], row["ci_high"], _joined(remarks), seeds))
    return Dots(project, metric, metric + shared, dots)


def _lost(note: str | None) -> str:
    """A word for the worst that a query's note tells. The note itself goes with the figure."""
    words = {"diverged": "diverged", "is non-finite": "non-finite", "failed": "failed", "left out": "left out"}
    words |= {"stopped early (": "stopped early", "stopped logging": "stopped early"}
    return next((f"seed {word}" for sign, word in words.items() if sign in (note or "")), "")


def _joined(parts: Sequence[str]) -> str:
    return ", ".join(filter(None, parts))


def forest_panels(rows: list[Row]) -> list[Panel]:
    panels: list[Panel] = []
    for (project, metric), own in _panels_of(rows).items():
        shared, places = _place_once(own, "step", "step")
        dots = [
            Dot(row["arm"], row["diff"], row["ci_low"], row["ci_high"], _verdict(row, place), verdict=row["verdict"])
            for row, place in zip(own, places, strict=True)
        ]
        baseline = own[0]["baseline"]
        panels.append(Dots(project, metric, f"{metric}{shared}: difference from {baseline}", dots, baseline))
    return panels


def _verdict(row: Row, place: str) -> str:
    if row["baseline_n_seeds"] is None:
        return f"{row['verdict']} (no test)\nnot logged by this arm"
    test = "no test" if row["p_holm"] is None else f"p = {row['p_holm']:.2g}"
    counts = f"n = {row['n_seeds']} vs {row['baseline_n_seeds']}"
    return f"{row['verdict']} ({test})\n{_joined([counts, place, _lost(row['note'])])}"


def heat_panels(rows: list[Row]) -> list[Panel]:
    panels: list[Panel] = []
    for (project, metric), own in _panels_of(rows).items():
        columns, downs = (sorted({row[axis] for row in own}, key=_numbers_first) for axis in ("x", "y"))
        y_key = own[0]["y_key"]
        names = [["unset" if value is None else value for value in values] for values in (columns, downs)]
        shared, places = _place_once(own, "step", "step")
        panel = Heat(project, metric + shared, own[0]["x_key"], y_key or "", names[0], names[1] if y_key else [""], {})
        in_cells = grouped(own, lambda row: (row["y"], row["x"]))
        for row, place in zip(own, places, strict=True):
            lines = [
                row["arm"] if len(in_cells[row["y"], row["x"]]) > 1 else "",
                "no value" if row["mean"] is None else f"{row['mean']:#.{row['digits']}g}".rstrip("."),
                _joined([f"n = {row['n_seeds']}", place]),
                _lost(row["note"]),
            ]
            at = downs.index(row["y"]), columns.index(row["x"])
            panel.cells.setdefault(at, []).append((row["mean"], "\n".join(filter(None, lines))))
        panels.append(panel)
    return panels


def _numbers_first(text: str | None) -> tuple[int, float, str]:
    try:
        return 0, float(text or ""), text or ""
    except ValueError:
        return (2, 0, "") if text is None else (1, 0, text)


def gap_panels(rows: list[Row], by: str, figures: Sequence[str]) -> list[Panel]:
    """A line for each run: the query does not average runs."""
    panels: list[Panel] = []
    for project, own in grouped(rows, lambda row: row["project"]).items():
        names = {row[by]: row["bucket"].removeprefix(f"{by} ") for row in own}
        edges = sorted(names, key=lambda edge: (edge is None, edge))
        is_counted = by != "step"
        xs = {edge: at if is_counted else edge for at, edge in enumerate(edges)}
        for figure in figures:
            curves = [_gap_curve(arm, runs, by, xs, figure) for arm, runs in grouped(own, lambda r: r["arm"]).items()]
            x_names = [names[edge] for edge in edges] if is_counted else None
            panels.append(Curves(project, GAP_FIGURES.get(figure, figure), _BUCKETS.get(by, by), curves, x_names))
    return panels


def _gap_curve(arm: str, rows: list[Row], by: str, xs: Mapping[Any, float], figure: str) -> Curve:
    curve = Curve(arm, [])
    for run_id, own in grouped(rows, lambda row: row["run_id"]).items():
        own = sorted(own, key=lambda row: xs[row[by]])
        name = run_id if own[0]["seed"] is None else str(own[0]["seed"])
        curve.seeds.append(Line(name, [xs[row[by]] for row in own], [_or_gap(row[figure]) for row in own]))
        curve.partial += [(xs[row[by]], _or_gap(row[figure])) for row in own if not row["is_complete"]]
    return curve
