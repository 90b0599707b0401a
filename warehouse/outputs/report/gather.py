"""Asks the canned queries for everything that a report shows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from warehouse.errors import WarehouseError
from warehouse.ingest.near import suggestion
from warehouse.outputs.plot.arrange import gap_panels, seed_panels
from warehouse.outputs.provenance.record import Recorder
from warehouse.outputs.render.rows import Row, grouped
from warehouse.outputs.report import choices
from warehouse.outputs.report.charts import chart_data, rollout_data
from warehouse.query.catalog import find_query
from warehouse.query.run import empty_text
from warehouse.storage.database import connect

# Of all projects together. Metrics beyond this are left out whole, and the page says how many.
_MOST_POINTS = 1_500_000
_N_ROLLOUTS = 5
# The mean gap of a very short rollout is mostly noise.
LEAST_TOKENS = 50
_GAP_FIGURES = ("mean_abs_diff", "k3", "clip_fraction")


@dataclass(frozen=True)
class Options:
    project: str | None = None
    baseline: str | None = None
    metric: Sequence[str] | None = None
    direction: str | None = None
    step: str | None = None
    window: int | None = None
    smooth: float | None = None
    tokenizer: str | None = None


@dataclass
class Project:
    name: str
    coverage: list[Row]
    health: list[Row]
    differences: list[Row]
    n_metrics: int
    why_no_findings: str = ""
    baseline: str = ""
    why_baseline: str = ""  # empty where the user named it
    verdicts: list[Row] = field(default_factory=list)
    averages: list[Row] = field(default_factory=list)
    charts: list[Row] = field(default_factory=list)
    n_metrics_drawn: int = 0
    gaps: list[Row] = field(default_factory=list)
    rollouts: list[Row] = field(default_factory=list)
    has_long_rollouts: bool = False


def gather(recorder: Recorder, options: Options) -> list[Project]:
    """The projects, the largest first."""
    # What only steers the report stays out of its record.
    aside = Recorder(recorder.layout)
    scope = {"project": options.project}
    runs = _by_project(aside.ask("runs", scope))
    if not runs:
        raise WarehouseError("The store holds no runs yet. Run `warehouse ingest PATH`, or try `warehouse demo`.")
    arms = {run["arm"] for own in runs.values() for run in own}
    if options.baseline is not None and options.baseline not in arms:
        hint = suggestion(options.baseline, arms, "`warehouse query runs` lists them.")
        raise WarehouseError(f"There is no arm {options.baseline!r} to be the baseline. {hint}")
    logged = _by_project(aside.ask("metrics", scope))
    asked = _by_project(aside.ask("metrics", scope | {"metric": options.metric})) if options.metric else None
    diverged = aside.ask("diverged", scope)
    coverage, health, differences = (_by_project(recorder.ask(name, scope)) for name in ("coverage", "health", "diff"))
    with_tokens = _by_project(aside.ask("logprob_gap", scope | {"by": "rank"}))
    catalog, health_query = _catalog(recorder), find_query(recorder.layout, "health")
    n_points = sum(row["n_points"] for rows in logged.values() for row in rows) or 1
    projects = []
    for name in sorted(runs, key=lambda name: (-len(runs[name]), name)):
        own = logged[name]
        project = Project(name, coverage[name], health[name], differences[name], len(own))
        if not project.health:
            project.why_no_findings = empty_text(recorder.layout, health_query, {"project": name})
        judged = choices.judged_metrics(own, catalog) if asked is None else [row["metric"] for row in asked[name]]
        _judge(recorder, project, runs[name], judged, options)
        share = max(sum(row["n_points"] for row in own) / n_points, 1 / len(runs))
        drawn = choices.drawn_metrics(own, catalog, judged, int(share * _MOST_POINTS))
        _draw(recorder, project, drawn, diverged, options)
        if name in with_tokens:
            _add_tokens(recorder, project, options.tokenizer)
        projects.append(project)
    return projects


def _by_project(rows: list[Row]) -> dict[str, list[Row]]:
    return grouped(rows, lambda row: row["project"])


def _catalog(recorder: Recorder) -> dict[str, Row]:
    with connect(recorder.layout) as connection:
        return dict(connection.execute("select metric, metric_catalog from metric_catalog").fetchall())


def _judge(recorder: Recorder, project: Project, runs: list[Row], metrics: list[str], options: Options) -> None:
    if not metrics:
        return
    reading = {"project": project.name, "metric": metrics, "step": options.step, "window": options.window}
    project.averages = recorder.ask("seed_avg", reading)
    measured = {row["arm"] for row in project.averages}
    if len({run["arm"] for run in runs}) < 2 or not measured:
        return
    if options.baseline is not None and any(run["arm"] == options.baseline for run in runs):
        project.baseline = options.baseline
    else:
        candidates = [run for run in runs if run["arm"] in measured]
        project.baseline, project.why_baseline = choices.default_baseline(candidates, project.differences)
    project.verdicts = recorder.ask("compare", reading | {"baseline": project.baseline, "direction": options.direction})


def _draw(recorder: Recorder, project: Project, metrics: list[str], diverged: list[Row], options: Options) -> None:
    parameters: dict[str, Any] = {"project": project.name, "step": "all", "smooth": options.smooth}
    # One metric at a time, so that only its rows are in memory, unless all of them are small.
    is_small = sum(row["n_seeds"] for row in project.coverage) <= 30
    for some in [metrics] if is_small and metrics else [[name] for name in metrics]:
        rows = recorder.ask("seed_avg", parameters | {"metric": some})
        project.charts += map(chart_data, seed_panels(rows, diverged, parameters))
    order = {name: at for at, name in enumerate(metrics)}
    project.charts.sort(key=lambda chart: order.get(chart["metric"], len(order)))
    project.n_metrics_drawn = len(metrics)


def _add_tokens(recorder: Recorder, project: Project, tokenizer: str | None) -> None:
    for by in ("step", "position", "probability", "staleness"):
        rows = recorder.ask("logprob_gap", {"project": project.name, "by": by})
        figures = _GAP_FIGURES if by == "step" else _GAP_FIGURES[:1]
        project.gaps += map(chart_data, gap_panels(rows, by, figures))
    worst = {"project": project.name, "limit": _N_ROLLOUTS}
    long_enough = recorder.ask("worst_rollouts", worst | {"min_tokens": LEAST_TOKENS})
    project.has_long_rollouts = bool(long_enough)
    for rollout in long_enough or recorder.ask("worst_rollouts", worst):
        which = {"run": rollout["run_id"], "step": rollout["step"], "rollout_id": rollout["rollout_id"]}
        project.rollouts.append(rollout_data(rollout, recorder.ask("rollout", which | {"tokenizer": tokenizer})))
