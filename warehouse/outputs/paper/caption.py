"""A table's caption, in plain text: what the numbers are, how many seeds, what bold means, and what was lost."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from warehouse.outputs.paper.best import why_untested
from warehouse.outputs.paper.notes import cautions
from warehouse.outputs.provenance.request import Request, Row
from warehouse.outputs.render.cells import number

_MOST_NOTES = 12
_READINGS = {
    "last": "at each seed's own last value",
    "peak": "at each seed's own best value, which is optimistic",
    "all": "at every logged {axis}",
}


def caption(rows: list[Row], request: Request, place: str) -> str:
    project = rows[0]["project"]
    if all(row["metric"] is None for row in rows):
        return f"{project}: the number of seeds, n, of each arm. No metrics were ingested for these runs."
    measured = [row for row in rows if row["mean"] is not None]
    parts = [_what(measured), _where(measured, request.parameters, place), smoothing(request.parameters)]
    sentences = [f"{project}: {', '.join(filter(None, parts))}.", _bold(rows, request), notes_text(rows)]
    return " ".join(filter(None, sentences))


def _what(rows: list[Row]) -> str:
    counts = sorted({row["n_seeds"] for row in rows}) or [0]
    if counts[-1] <= 1:
        return "the value of a single seed (n = 1, so there is no standard deviation)" if rows else "no values (n = 0)"
    n = f"n = {counts[0]}" + f" to {counts[-1]}" * (len(counts) > 1)
    return f"mean ± sample standard deviation over {n} seeds" + " (no deviation where n = 1)" * (counts[0] == 1)


def _where(rows: list[Row], parameters: Mapping[str, Any], place: str) -> str:
    step, axis = parameters.get("step"), parameters.get("x", "step")
    if step in _READINGS:
        return _READINGS[step].format(axis=axis if axis == "step" else f"value of {axis}")
    places = {row[place] for row in rows}
    if not places - {None}:
        return ""
    if len(places) > 1:
        if step == "best":
            return "where each arm's mean is best, which is optimistic"
        return f"at the last {'step' if axis == 'step' else 'point'} that an arm's seeds share"
    where = {"step": "at step {}", "tokens": "at {} tokens", "time": "at {} s"}[axis].format(number(places.pop()))
    return where + ", chosen as the best, which is optimistic" * (step == "best")


def smoothing(parameters: Mapping[str, Any]) -> str:
    parts = []
    if (parameters.get("window") or 1) > 1:
        parts.append(f"each seed averaged over its last {parameters['window']} logged values")
    if parameters.get("smooth"):
        parts.append(f"each seed smoothed by an exponential moving average of weight {parameters['smooth']:g}")
    if parameters.get("interpolate"):
        parts.append("interpolated linearly")
    return ", ".join(parts)


def _bold(rows: list[Row], request: Request) -> str:
    if len({row["arm"] for row in rows}) < 2:
        return ""
    test = "Welch's t-test, Holm-adjusted within each metric, p < 0.05"
    if any(row["is_best"] for row in rows):
        return f"Bold: better than every other arm shown ({test})."
    if why_untested(request):
        return "No difference was tested."
    if all(row["higher_is_better"] is None for row in rows):
        return "No arm is marked best, since it is not known which way is better."
    if all(row["std"] is None for row in rows):
        return "No difference can be tested."
    return f"No arm is shown to be better than every other ({test})."


def notes_text(rows: list[Row]) -> str:
    """Each arm's notes once, with their metrics where they do not hold for all."""
    metrics: dict[str, set[str]] = defaultdict(set)
    clauses: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for row in rows:
        metrics[row["arm"]].add(row["metric"])
        for clause in cautions(row):
            # n shows a gap at one step, and the caption has said what is optimistic.
            is_gap = clause.endswith(" is missing here") and len(rows) > _MOST_NOTES * len(metrics)
            if not (clause.startswith("optimistic") or is_gap):
                clauses[row["arm"], clause][row["metric"]] = None
    by_arm = defaultdict(list)
    for (arm, clause), own in list(clauses.items())[:_MOST_NOTES]:
        which = ", ".join(own) if len(own) <= 3 and None not in own else f"{len(own)} metrics"
        by_arm[arm].append(clause if set(own) == metrics[arm] else f"{clause} ({which})")
    more = [f"{len(clauses) - _MOST_NOTES} more notes are not shown."] * (len(clauses) > _MOST_NOTES)
    return " ".join([*(f"{arm}: {'; '.join(notes)}." for arm, notes in by_arm.items()), *more])
