"""The screenful that `seed_avg` prints when it is not told which metrics to show."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from warehouse.text import count

MOST_ROWS = 16  # each takes two or three lines, with its seeds and notes
MOST_PROJECTS = 4
HEADLINES = "select project, list(metric order by place) from headline_metrics group by project"

Row = Mapping[str, Any]


def screenful(rows: Sequence[Row], headlines: Mapping[str, Sequence[str]]) -> tuple[list[int], str]:
    """The positions of the rows to show, and what to say of the rest. `headlines` has each project's, in order."""
    by_metric: defaultdict[str, dict[str | None, list[int]]] = defaultdict(dict)
    for at, row in enumerate(rows):
        by_metric[row["project"]].setdefault(row["metric"], []).append(at)
    groups = {project: _ranked(found, headlines.get(project, ())) for project, found in by_metric.items()}
    if sum(len(group) for each in groups.values() for group in each) <= MOST_ROWS:
        shown = [at for each in groups.values() for group in each for at in group]
    else:
        # Projects with results come before those that an inventory only lists.
        projects = sorted(groups, key=lambda project: project not in headlines)[:MOST_PROJECTS]
        shown = [at for project in projects for at in _within(MOST_ROWS // len(projects), groups[project], rows)]
    return sorted(shown), _the_rest(rows, shown)


def _ranked(by_metric: Mapping[str | None, list[int]], headlines: Sequence[str]) -> list[list[int]]:
    """A project's rows, metric by metric. The rows of arms with no metrics come last."""
    groups = [by_metric[metric] for metric in (*headlines, None) if metric in by_metric]
    return groups or list(by_metric.values())


def _within(room: int, groups: Sequence[list[int]], rows: Sequence[Row]) -> list[int]:
    """The main metric, for its best arms if not all fit, and then each further metric that fits whole."""
    shown = sorted(groups[0], key=lambda at: _standing(rows[at]))[:room]
    for group in groups[1:]:
        if len(shown) + len(group) > room:
            break
        shown += group
    return shown


def _standing(row: Row) -> tuple[bool, bool, float]:
    sign = {True: -1, False: 1, None: 0}[row["higher_is_better"]]
    return not row["is_reference"], row["mean"] is None, sign * (row["mean"] or 0)


def _the_rest(rows: Sequence[Row], shown: Sequence[int]) -> str:
    if len(shown) == len(rows):
        return ""
    kept = [rows[at] for at in shown]
    parts = []
    for noun, key in (("project", ("project",)), ("arm", ("project", "arm")), ("metric", ("metric",))):
        n_kept, n_all = (len({tuple(row[name] for name in key) for row in some} - {(None,)}) for some in (kept, rows))
        if n_kept < n_all:
            parts.append(f"{n_kept} of {count(n_all, noun)}")
    pairs = {(row["project"], row["metric"]) for row in kept if row["higher_is_better"] is not None}
    hides_arms = sum((row["project"], row["metric"]) in pairs for row in rows) > sum(
        (row["project"], row["metric"]) in pairs for row in kept
    )
    best = ", with the best arms where not all fit" if hides_arms else ""
    what = " and ".join(parts) or f"{len(shown)} of {count(len(rows), 'row')}"
    return (
        f"This shows {what}{best}. For the rest, add --metric NAME, which gives every arm, or --format csv. "
        "`warehouse query metrics` lists the names."
    )
