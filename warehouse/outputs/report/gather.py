"""Asks the canned queries for everything that a report shows."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate, zip_longest
from typing import Any

from warehouse.errors import WarehouseError
from warehouse.ingest.groups import grouped
from warehouse.ingest.near import suggestion
from warehouse.outputs.plot.arrange import gap_panels, seed_panels
from warehouse.outputs.plot.summary import Summary, most_curves
from warehouse.outputs.provenance.record import Recorder
from warehouse.outputs.provenance.request import as_flags
from warehouse.outputs.render.rows import Row, distinct
from warehouse.outputs.report import axes, choices
from warehouse.outputs.report.charts import chart_data, rollout_data
from warehouse.outputs.report.markup import digits_for
from warehouse.outputs.report.project import Project
from warehouse.query.catalog import find_query
from warehouse.query.run import ask, empty_text
from warehouse.storage.database import connect
from warehouse.storage.folders import StoreFolders
from warehouse.storage.sql import Connection

Options = Mapping[str, Any]  # a value for each of the report's flags
# Of all projects together. Metrics beyond this are left out whole, and the page says how many.
_MOST_POINTS = 1_500_000
_POINTS_AT_ONCE = 300_000
_N_ROLLOUTS = 5
# Gains, and as many losses, of each arm and task; and of those, the most in a project, if each has one.
_N_FLIPS, _MOST_FLIPS = 3, 30
# The mean gap of a very short rollout is mostly noise.
LEAST_TOKENS = 50
_GAP_FIGURES = ("mean_abs_diff", "k3", "clip_fraction")


def gather(recorder: Recorder, options: Options) -> list[Project]:
    """The projects: those with a verdict first, then those with any result, and of each kind the largest first."""
    # What only steers the report stays out of its record.
    folders, style = recorder.folders, recorder.style
    scope = _scope(folders, options)
    runs = _by_project(ask(folders, "runs", scope))
    if not runs:
        raise WarehouseError("No run matches these flags. `warehouse query runs` lists them all.")
    with connect(recorder.folders) as connection:
        catalog = dict(connection.execute("select metric, metric_catalog from metric_catalog").fetchall())
        configured = _run_ids(connection, "run_config")
        scored_by_question = _run_ids(connection, "task_scores where split = 'eval'")
    metrics = ask(folders, "metrics", scope)
    named = ask(folders, "metrics", scope | {"metric": options["metric"]}) if options["metric"] else []
    logged, asked = _by_project(metrics), _by_project(named)
    unread = choices.unread_scores(metrics, catalog, distinct(named, "metric"))
    diverged = _by_project(style.named(ask(folders, "diverged", scope)))
    coverage, differences = (_by_project(recorder.ask(name, scope)) for name in ("coverage", "diff"))
    health = _by_project(recorder.ask("health", scope | {"skip": unread or None}))
    with_tokens = _by_project(ask(folders, "logprob_gap", scope | {"by": "rank"}))
    n_points = sum(row["n_points"] for row in metrics) or 1
    projects = []
    for name, own_runs in runs.items():
        own, here = logged[name], scope | {"project": name}
        # Given one arm, `diff` compares its seeds.
        between_arms = [row for row in differences[name] if row["run"] is None]
        project = Project(
            style.name("projects", name),
            style.named(style.ordered(coverage[name], options)),
            style.named(health[name]),
            style.named(between_arms),
            len(own),
            Counter(style.name("arms", run["arm"]) for run in own_runs if run["run_id"] not in configured),
            [name for name in distinct(own, "metric") if name in unread],
        )
        if not project.health:
            project.why_no_findings = empty_text(folders, find_query(folders, "health"), here)
        project.judged = distinct(asked[name], "metric") if options["metric"] else choices.judged_metrics(own, catalog)
        reference = options["reference"] if options["reference"] in distinct(own_runs, "arm") else None
        baseline = None
        if project.judged:
            baseline = _judge(recorder, project, here | {"reference": reference}, options, own_runs, between_arms)
        if scored := [run for run in own_runs if run["run_id"] in scored_by_question]:
            _add_questions(recorder, project, here, _question_baseline(baseline, scored, between_arms), options)
        project.first_arms = choices.first_arms(project, distinct(diverged[name], "arm"))
        share = max(sum(row["n_points"] for row in own) / n_points, 1 / len(runs))
        drawn = choices.drawn_metrics(own, catalog, project.judged, int(share * _MOST_POINTS))
        _draw(recorder, project, here | {"reference": reference}, options, drawn, own_runs, diverged[name])
        if name in with_tokens:
            _add_tokens(recorder, project, here, options["tokenizer"])
        projects.append(project)
    return sorted(projects, key=choices.project_order)


def _scope(folders: StoreFolders, options: Options) -> dict[str, Any]:
    """The flags that choose runs. --arm never hides the arm that the others are compared with."""
    arms = distinct(ask(folders, "runs", {"project": options["project"]}), "arm")
    if not arms:
        raise WarehouseError("The store holds no runs yet. Run `warehouse ingest PATH`, or try `warehouse demo`.")
    named = {role: options[role] for role in ("reference", "baseline") if options[role] is not None}
    for role, arm in named.items():
        if arm not in arms:
            hint = suggestion(arm, arms, "`warehouse query runs` lists them.")
            raise WarehouseError(f"There is no arm {arm!r} to be the {role}. {hint}")
    chosen = options["arm"] and [*(arm for arm in named.values() if arm not in options["arm"]), *options["arm"]]
    return {"project": options["project"], "arm": chosen, "runs": options["runs"]}


def _by_project(rows: list[Row]) -> dict[str, list[Row]]:
    return grouped(rows, lambda row: row["project"])


def _run_ids(connection: Connection, rows: str) -> set[str]:
    return {run_id for (run_id,) in connection.execute(f"select distinct run_id from {rows}").fetchall()}


def _judge(
    recorder: Recorder, project: Project, here: Row, options: Options, runs: list[Row], differences: list[Row]
) -> str | None:
    """Returns the logged name of the baseline, if there is one."""
    style, reference = recorder.style, here["reference"]

    def quoted(query: str, parameters: Row) -> list[Row]:
        rows = recorder.ask(query, parameters)
        flags = as_flags({"percent": style.percent or None, "digits": style.digits})
        project.commands[query] = recorder.answers[-1][0].command(*flags)
        return rows

    reading = here | {name: options[name] for name in ("step", "window", "direction", "average")}
    reading["metric"] = options["metric"] or project.judged
    averages = quoted("seed_avg", reading)
    project.averages, project.reference = style.shown(averages, options), style.name("arms", reference or "")
    project.absent = recorder.absent(averages, reading)
    arms, measured = distinct(runs, "arm"), distinct(averages, "arm")
    if len(arms) < 2 or not measured:
        return None
    baseline = options["baseline"] if options["baseline"] in arms else reference
    if baseline is None:
        candidates = [run for run in runs if run["arm"] in measured]
        baseline, project.why_baseline = choices.default_baseline(candidates, differences)
        project.likely_reference = style.name("arms", choices.likely_reference(candidates))
    if baseline != reference:
        # Against a baseline, a reference would only be an arm with too few seeds to test.
        reading |= {"baseline": baseline, "reference": None}
    project.baseline = style.name("arms", baseline)
    verdicts = [row for row in quoted("compare", reading) if row["arm"] != reference]
    project.verdicts = style.shown(verdicts, options)
    return baseline


def _draw(
    recorder: Recorder,
    project: Project,
    here: Row,
    options: Options,
    metrics: dict[str, int],
    runs: list[Row],
    diverged: list[Row],
) -> None:
    parameters, run_ids = here | {"step": "all"}, distinct(runs, "run_id")
    with connect(recorder.folders) as connection:
        project.clocks = axes.clocks(connection, run_ids, recorder.style)
        project.margins = axes.margins(connection, max(row["n_seeds"] for row in project.coverage))
        own_clock = [{"metric": name} for name in axes.on_own_clock(connection, run_ids)]
    unmovable = distinct(recorder.style.named(own_clock), "metric")
    # Few questions, since each must be planned, and not too many rows in memory. An average needs its own.
    averaged = project.judged if options["average"] else []
    totals = dict(zip(metrics, accumulate(metrics.values()), strict=True))
    for batch in grouped(metrics, lambda name: -1 if name in averaged else totals[name] // _POINTS_AT_ONCE).values():
        asked = parameters | {"metric": batch, "average": batch[0] in averaged}
        curves = recorder.ask("seed_avg", asked)
        for is_named, own in grouped(curves, lambda row: row["metric"] in project.judged).items():
            is_judged = is_named or batch[0] in averaged
            style = recorder.style if is_judged else replace(recorder.style, percent=False)
            for rows in grouped(style.shown(own, options), lambda row: row["metric"]).values():
                summary = Summary.chosen(options, min(most_curves(rows), len(project.first_arms)))
                digits = digits_for(rows, options["digits"]) if is_judged else None
                drawing = {"hasOwnClock": rows[0]["metric"].removesuffix(" (%)") in unmovable}
                # The page has a switch for the seeds, so it holds them all.
                for panel in seed_panels(rows, diverged, asked, replace(summary, has_seeds=True)):
                    project.charts.append(chart_data(panel, summary, digits) | drawing)
    project.n_metrics_drawn = len(metrics)


def _question_baseline(baseline: str | None, scored: list[Row], differences: list[Row]) -> str | None:
    """The page's baseline if it has scores by question, and else one of the arms that do."""
    arms = distinct(scored, "arm")
    if len(arms) < 2:
        return None
    return baseline if baseline in arms else choices.default_baseline(scored, differences)[0]


def _add_questions(recorder: Recorder, project: Project, here: Row, baseline: str | None, options: Options) -> None:
    """With no baseline, each arm is compared with itself at its first step. --direction is about --metric alone."""
    asked = here | {"step": options["step"]} | ({"baseline": baseline} if baseline else {"from_step": "first"})
    compared = recorder.ask("compare_questions", asked)
    compared = [row for row in compared if baseline or row["step"] != row["baseline_step"]]
    flips = sorted(recorder.ask("flips", asked | {"limit": _N_FLIPS, "text": True}), key=lambda row: -abs(row["diff"]))
    # The largest change of every arm and task comes before the second of any.
    turns = list(zip_longest(*grouped(flips, lambda row: (row["arm"], row["task"], row["score"])).values()))
    in_turns = [row for turn in turns for row in turn if row]
    # Styled together, so that a task is in percent in both or in neither.
    both = [*compared, *in_turns[: max(_MOST_FLIPS, len(turns[0]) if turns else 0)]]
    shown = recorder.style.named(
        recorder.style.in_percent([row | {"metric": f"{row['task']} {row['score']}"} for row in both])
    )
    project.by_question, project.flips = shown[: len(compared)], shown[len(compared) :]


def _add_tokens(recorder: Recorder, project: Project, here: Row, tokenizer: str | None) -> None:
    named = recorder.style.named
    for by in ("step", "position", "probability", "staleness"):
        rows = named(recorder.ask("logprob_gap", here | {"by": by}))
        figures = _GAP_FIGURES if by == "step" else _GAP_FIGURES[:1]
        project.gaps += [chart_data(panel, Summary()) for panel in gap_panels(rows, by, figures)]
    worst = here | {"limit": _N_ROLLOUTS}
    long_enough = recorder.ask("worst_rollouts", worst | {"min_tokens": LEAST_TOKENS})
    project.has_long_rollouts = bool(long_enough)
    for rollout in named(long_enough or recorder.ask("worst_rollouts", worst)):
        which = {"run": rollout["run_id"], "step": rollout["step"], "rollout_id": rollout["rollout_id"]}
        project.rollouts.append(rollout_data(rollout, recorder.ask("rollout", which | {"tokenizer": tokenizer})))
