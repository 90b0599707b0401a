"""Asks the queries behind each kind of figure."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from warehouse.errors import UsageError, WarehouseError
from warehouse.ingest.near import suggestion
from warehouse.outputs.paper.notes import cautions
from warehouse.outputs.plot import arrange
from warehouse.outputs.plot.panels import Chart, Curves, Dots
from warehouse.outputs.provenance.record import Recorder
from warehouse.outputs.render.cells import visible
from warehouse.outputs.render.notes import smoothing
from warehouse.outputs.render.rows import Row
from warehouse.query.catalog import PACKAGED, find_query
from warehouse.query.header import read_query
from warehouse.query.parameters import Parameter

Parameters = Mapping[str, Any]
_MOST_PANELS = 30
_READINGS = {
    "last": "each seed at its own last value",
    "best": "each arm at its best step, which is optimistic",
    "peak": "each seed at its own best step, which is optimistic",
}


def gather(recorder: Recorder, kind: str, parameters: Parameters, where: str | None) -> Chart:
    """`parameters` are the query's, but `logprob_gap` also takes the `stat` to draw."""
    chart, rows = KINDS[kind].gather(recorder, parameters, where)
    if not chart.panels:
        notes = [row["note"] for row in rows if row.get("note")]
        cause = notes[0] if notes else "no rows meet --where." if where else find_query(recorder.layout, kind).empty
        raise WarehouseError(f"There is nothing to draw: {cause}")
    if len(chart.panels) > _MOST_PANELS:
        raise WarehouseError(
            f"This would be {len(chart.panels):,} panels, and a figure holds {_MOST_PANELS}. "
            "Choose with --project, --metric or --where, or see them all in `warehouse report`."
        )
    return chart


def _reading(parameters: Parameters) -> list[str]:
    text = ", ".join(filter(None, [_READINGS.get(parameters.get("step", "")), smoothing(parameters)]))
    return [f"{text[0].upper()}{text[1:]}."] if text else []


def _seed_avg(recorder: Recorder, parameters: Parameters, where: str | None) -> tuple[Chart, list[Row]]:
    parameters = {**parameters, "step": parameters.get("step") or "all"}
    rows = recorder.ask("seed_avg", parameters, where)
    # These only place marks. What they tell is in the notes of the rows above, and so in the record.
    diverged = Recorder(recorder.layout).ask("diverged", {key: parameters.get(key) for key in ("project", "arm", "by")})
    is_pooled = any("pools " in (row["note"] or "") for row in rows)
    pooled = (
        [f"Grouping by {visible(parameters['by'])} pools different arms."] if is_pooled and "by" in parameters else []
    )
    chart = Chart(arrange.seed_panels(rows, diverged, parameters), [*_reading(parameters), *pooled])
    recorder.warnings += _left_off(chart, rows)
    curves = [curve for panel in chart.panels if isinstance(panel, Curves) for curve in panel.curves]
    if not parameters.get("interpolate") and any(_is_out_of_step(curve.n) for curve in curves):
        recorder.warnings.append("Seeds were logged at different places, so n comes and goes. Try --interpolate.")
    if not parameters.get("interpolate") and any(max(curve.n) == 1 < len(curve.seeds) for curve in curves):
        recorder.warnings.append("An arm's seeds share no place on the axis, so it has no mean. Try --interpolate.")
    return chart, rows


def _is_out_of_step(counts: list[int]) -> bool:
    return sum(a < b for a, b in pairwise(counts)) > max(2, len(counts) // 20)


def _left_off(chart: Chart, rows: list[Row]) -> list[str]:
    """The notes of the arms and dots that the figure cannot tell in full."""
    drawn = {(panel.project, panel.metric, isinstance(panel, Dots)) for panel in chart.panels}
    return _notes([row for row in rows if not row["seeds"] or (row["project"], row["metric"], False) not in drawn])


def _notes(rows: list[Row]) -> list[str]:
    """Each clause once."""
    return list(dict.fromkeys(f"{row['project']} / {row['arm']}: {clause}" for row in rows for clause in cautions(row)))


def _compare(recorder: Recorder, parameters: Parameters, where: str | None) -> tuple[Chart, list[Row]]:
    rows = recorder.ask("compare", parameters, where)
    recorder.warnings += _notes(rows)
    test = "paired" if parameters.get("paired") else "Welch"
    method = f"Bars: 95% {test} interval, not adjusted. p and verdict: Holm-adjusted within the project."
    return Chart(arrange.forest_panels(rows), [method, *_reading(parameters)]), rows


def _sweep(recorder: Recorder, parameters: Parameters, where: str | None) -> tuple[Chart, list[Row]]:
    rows = recorder.ask("sweep", parameters, where)
    recorder.warnings += _notes(rows)
    pooled = ["Arms that share a cell are pooled."] * bool(parameters.get("pool"))
    return Chart(arrange.heat_panels(rows), ["Each cell: the mean over n seeds.", *pooled, *_reading(parameters)]), rows


def _logprob_gap(recorder: Recorder, parameters: Parameters, where: str | None) -> tuple[Chart, list[Row]]:
    rows = recorder.ask("logprob_gap", {name: value for name, value in parameters.items() if name != "stat"}, where)
    figures = parameters.get("stat") or list(arrange.GAP_FIGURES)
    return Chart(arrange.gap_panels(rows, parameters.get("by") or "step", figures), []), rows


_LOOKS = (
    Parameter("log_y", "boolean", help="Give curves a logarithmic y axis."),
    Parameter("dpi", "integer", default=200, help="Dots an inch, for a PNG."),
    Parameter("no_title", "boolean", help="Leave the project's name off a file."),
)


@dataclass(frozen=True)
class Kind:
    """A kind of figure. It has the name and the flags of the query that it draws."""

    query: str
    summary: str
    example: str
    gather: Callable[[Recorder, Parameters, str | None], tuple[Chart, list[Row]]]
    own: tuple[Parameter, ...] = ()  # flags that the query lacks, or that mean something else here

    @property
    def parameters(self) -> list[Parameter]:
        of_query = read_query(PACKAGED / f"{self.query}.sql").parameters
        return list({each.name: each for each in (*of_query, *self.own, *_LOOKS)}.values())


_STEP = Parameter(
    "step",
    "common|last|all|best|peak|integer",
    default="all",
    help="All steps give curves. Any other reading, as in `query seed_avg`, gives a dot for each arm.",
)
_STAT = Parameter(
    "stat",
    "mean_abs_diff|max_abs_diff|k1|k3|chi2|ess|ppl_ratio|clip_fraction",
    is_list=True,
    help="The figure to draw. Default: mean_abs_diff and k3.",
)
KINDS = {
    kind.query: kind
    for kind in (
        Kind(
            "seed_avg",
            "Draw each arm's mean, interval and seeds.",
            "--metric reward -o curves.pdf",
            _seed_avg,
            (_STEP,),
        ),
        Kind(
            "compare",
            "Draw each arm's difference from a baseline.",
            "--metric reward --baseline grpo -o forest.pdf",
            _compare,
        ),
        Kind(
            "sweep",
            "Draw the seed average over one or two config keys.",
            "--x kl_coef --y clip_high --metric reward",
            _sweep,
        ),
        Kind(
            "logprob_gap",
            "Draw how far the trainer's logprobs are from the sampler's.",
            "--by position --stat k3",
            _logprob_gap,
            (_STAT,),
        ),
    )
}


def find_kind(name: str) -> Kind:
    if name not in KINDS:
        raise UsageError(
            f"There is no kind of figure {name!r}. {suggestion(name, KINDS)} A metric goes after --metric."
        )
    return KINDS[name]
