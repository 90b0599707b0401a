"""The screenful that `seed_avg` prints when it is not told which metrics to show."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from warehouse.text import count

MOST_ROWS = 16  # each takes two or three lines, with its seeds and notes
MOST_PROJECTS = 4
HEADLINES = "select project, list(metric order by place) from headline_metrics group by project"
N_METRICS = (
    "select count(distinct metric) from run_metrics inner join runs using (run_id) where list_contains(?, project)"
)

Row = Mapping[str, Any]


def screenful(rows: Sequence[Row], headlines: Mapping[str, Sequence[str]], n_metrics: int = 0) -> tuple[list[int], str]:
    """The positions of the rows to show, and what to say of the rest.

    `headlines` has each project's, in order. `n_metrics` counts all that the projects logged, with a row or not.
    """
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
    return sorted(shown), _the_rest(rows, shown, n_metrics)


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


def _the_rest(rows: Sequence[Row], shown: Sequence[int], n_metrics: int) -> str:
    kept = [rows[at] for at in shown]
    n_projects, n_shown_projects = _n_distinct(rows, "project"), _n_distinct(kept, "project")
    parts = [
        f"{n_kept} of {count(n_all, noun)}"
        for noun, n_kept, n_all in (
            ("project", n_shown_projects, n_projects),
            ("arm", _n_distinct(kept, "project", "arm"), _n_distinct(rows, "project", "arm")),
            ("metric", _n_distinct(kept, "metric"), max(n_metrics, _n_distinct(rows, "metric"))),
        )
        if n_kept < n_all
    ]
    if not parts and len(kept) == len(rows):
        return ""
    ranked = {(row["project"], row["metric"]) for row in kept if row["higher_is_better"] is not None}
    hidden = set(range(len(rows))).difference(shown)
    hides_arms = any((rows[at]["project"], rows[at]["metric"]) in ranked for at in hidden)
    what = ", ".join(parts) or f"{len(kept)} of {count(len(rows), 'row')}"
    best = ", with the best arms where not all fit" if hides_arms else ""
    project = "--project NAME, " if n_shown_projects < n_projects else ""
    return (
        f"This shows {what}{best}.\n"
        f"For the rest, add {project}--metric NAME, or --metric '*'. `warehouse query metrics` lists the names."
    )


def _n_distinct(rows: Sequence[Row], *columns: str) -> int:
    return len({tuple(row[column] for column in columns) for row in rows} - {(None,)})
