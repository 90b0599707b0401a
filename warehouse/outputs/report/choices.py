"""What a report picks where the user did not: the baseline, the metrics, and what the page opens with."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate

from warehouse.ingest.groups import grouped
from warehouse.outputs.plot.panels import COLOURS
from warehouse.outputs.render.rows import Row
from warehouse.outputs.report.project import Project

_BASELINE_NAMES = ("base[-_]?line|control|vanilla", "base|default|ref|reference")
_STANDARD_ALGORITHMS = ("ppo", "grpo", "dpo", "sft")
_MOST_JUDGED = 6
_MOST_DRAWN = 60
_N_FIRST_ARMS = 8
MOST_SCORE_POINTS = 5_000_000


def default_baseline(runs: list[Row], differences: list[Row]) -> tuple[str, str]:
    """An arm, and why. Results play no part: a baseline that was picked for doing badly would flatter the rest."""
    seeds = Counter(run["arm"] for run in runs)
    # No test is possible against one seed.
    arms = sorted([arm for arm in seeds if seeds[arm] > 1] or seeds, key=lambda arm: (-seeds[arm], arm))
    for names in _BASELINE_NAMES:
        if named := [arm for arm in arms if _has_word(arm, names)]:
            return min(named, key=len), "its name says so"
    if named := [arm for name in _STANDARD_ALGORITHMS for arm in arms if arm.lower() == name]:
        return named[0], "it is a standard algorithm"
    distances = _distances(differences)
    configured = [arm for arm in arms if arm in distances]
    if len({distances[arm] for arm in configured}) > 1:
        return min(configured, key=distances.__getitem__), "its config is the most central"
    is_tied = sum(seeds[arm] == seeds[arms[0]] for arm in arms) > 1
    return arms[0], "it is the first by name of those with the most seeds" if is_tied else "it has the most seeds"


def likely_reference(runs: list[Row]) -> str:
    """An arm of one run that is named like an untrained model, or nothing."""
    alone = (arm for arm, n in Counter(run["arm"] for run in runs).items() if n == 1)
    return next((arm for arm in alone if any(_has_word(arm, names) for names in _BASELINE_NAMES)), "")


def _has_word(arm: str, words: str) -> bool:
    return bool(re.search(rf"(?<![a-z])({words})(?![a-z])", arm.lower()))


def _distances(differences: list[Row]) -> Counter[str]:
    """For each arm, how many settings of the other arms differ from its own."""
    distances: Counter[str] = Counter()
    for rows in grouped(differences, lambda row: row["key"]).values():
        alike = Counter(row["value"] for row in rows)
        distances.update({row["arm"]: len(rows) - alike[row["value"]] for row in rows})
    return distances


def judged_metrics(logged: list[Row], catalog: Mapping[str, Row]) -> list[str]:
    """The headline metrics, else those with a known direction, else the first. A training loss is a last resort."""
    shared = [row for row in logged if row["n_arms"] > 1]
    # A test takes two arms with two seeds each.
    shared = [row for row in shared if row["n_runs"] >= row["n_arms"] + 2] or shared or logged
    known = [catalog[row["metric"]] for row in shared]
    headline = [each["metric"] for each in known if each["headline_rank"] is not None]
    directed = [each["metric"] for each in known if each["higher_is_better"] is not None and not each["is_timer"]]
    names = [name for name in headline if name != "loss"] or headline or directed
    return (names or [each["metric"] for each in known[:1]])[:_MOST_JUDGED]


def drawn_metrics(
    logged: list[Row], catalog: Mapping[str, Row], first: Sequence[str], most_points: int
) -> dict[str, int]:
    """All of `first`, then headline metrics, shared names and the rest while there is room, each with its points."""

    def importance(row: Row) -> tuple[bool, bool, bool, int]:
        known = catalog[row["metric"]]
        return known["headline_rank"] is None, known["description"] is None, known["is_timer"], -row["n_runs"]

    sizes = {row["metric"]: row["n_points"] for row in sorted(logged, key=importance)}
    drawn = {name: sizes.get(name, 0) for name in first}
    for name, n_points in sizes.items():
        if len(drawn) < _MOST_DRAWN and sum(drawn.values()) + n_points <= most_points:
            drawn[name] = n_points
    return drawn


def unread_scores(logged: list[Row], catalog: Mapping[str, Row], asked: Sequence[str]) -> list[str]:
    """The scores that `health` has no time for. Those with the fewest points, such as evaluations, are read first."""
    sizes: Counter[str] = Counter()
    for row in logged:
        known = catalog[row["metric"]]
        if known["higher_is_better"] and known["headline_rank"] is not None and known["description"] is None:
            sizes[row["metric"]] += row["n_points"]
    names = sorted((name for name in sizes if name not in asked), key=sizes.__getitem__)
    totals = accumulate(sizes[name] for name in names)
    return [name for name, total in zip(names, totals, strict=True) if total > MOST_SCORE_POINTS]


def first_arms(project: Project, diverged: list[str]) -> dict[str, str]:
    """The arms that a chart opens with, and why. That is all of them if each can have a colour of its own."""
    arms = [row["arm"] for row in project.coverage]
    if len(arms) <= len(COLOURS):
        # A reference is drawn in black. With it last, the others have the colours that `plot` gives them.
        return dict.fromkeys(sorted(arms, key=lambda arm: arm == project.reference), "")
    scored = [row for row in project.averages if row["mean"] is not None and not row["is_reference"]]
    scored = [row for row in scored if row["metric"] == scored[0]["metric"]]
    scored.sort(key=lambda row: row["mean"], reverse=bool(scored) and scored[0]["higher_is_better"] is not False)
    reasons = [(project.reference, "reference"), (project.baseline, "baseline")]
    if scored:
        top, bottom = ("highest", "lowest") if scored[0]["higher_is_better"] is None else ("best", "worst")
        metric = scored[0]["metric"]
        reasons += [(scored[0]["arm"], f"{top} on {metric}"), (scored[-1]["arm"], f"{bottom} on {metric}")]
    reasons += [(arm, "diverged") for arm in diverged]
    reasons += [(arm, "") for arm in [*(row["arm"] for row in scored), *arms]]
    chosen: dict[str, str] = {}
    for arm, reason in reasons:
        if arm in arms and len(chosen) < _N_FIRST_ARMS:
            chosen.setdefault(arm, reason)
    return chosen


def project_order(project: Project) -> tuple[bool, bool, int, str]:
    is_tested = any(row["p_holm"] is not None for row in project.verdicts)
    return not is_tested, not project.averages, -project.n_runs, project.name
