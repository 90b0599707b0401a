"""What a report picks where the user did not: the baseline, and the metrics to judge and to draw."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from warehouse.outputs.render.rows import Row, grouped

_BASELINE_NAMES = ("base[-_]?line|control|vanilla", "base|default|ref|reference")
_STANDARD_ALGORITHMS = ("ppo", "grpo", "dpo", "sft")
_MOST_JUDGED = 6
_MOST_DRAWN = 60


def default_baseline(runs: list[Row], differences: list[Row]) -> tuple[str, str]:
    """An arm, and why. Results play no part: a baseline that was picked for doing badly would flatter the rest."""
    seeds = Counter(run["arm"] for run in runs)
    # No test is possible against one seed.
    arms = sorted([arm for arm in seeds if seeds[arm] > 1] or seeds, key=lambda arm: (-seeds[arm], arm))
    for names in _BASELINE_NAMES:
        if named := [arm for arm in arms if re.search(rf"(?<![a-z])({names})(?![a-z])", arm.lower())]:
            return min(named, key=len), "its name says so"
    if named := [arm for name in _STANDARD_ALGORITHMS for arm in arms if arm.lower() == name]:
        return named[0], "it is a standard algorithm"
    distances = _distances(differences)
    if len({distances[arm] for arm in arms if arm in distances}) > 1:
        return min(
            (arm for arm in arms if arm in distances), key=distances.__getitem__
        ), "its config is the most central"
    is_tied = sum(seeds[arm] == seeds[arms[0]] for arm in arms) > 1
    return arms[0], "it is the first by name of those with the most seeds" if is_tied else "it has the most seeds"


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


def drawn_metrics(logged: list[Row], catalog: Mapping[str, Row], first: Sequence[str], most_points: int) -> list[str]:
    """All of `first`, then headline metrics, shared names and the rest, while there is room."""

    def importance(row: Row) -> tuple[bool, bool, bool, int]:
        known = catalog[row["metric"]]
        return known["headline_rank"] is None, known["description"] is None, known["is_timer"], -row["n_runs"]

    names = list(first)
    room = most_points - sum(row["n_points"] for row in logged if row["metric"] in first)
    for row in sorted(logged, key=importance):
        if row["metric"] not in names and len(names) < _MOST_DRAWN and row["n_points"] <= room:
            names.append(row["metric"])
            room -= row["n_points"]
    return names
