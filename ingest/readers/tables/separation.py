"""Finds the columns, beyond a run's names, that keep rows apart. Without them, different runs would be merged."""

from typing import TYPE_CHECKING

import numpy as np

from warehouse.ingest.lake.series import NO_STEP
from warehouse.ingest.parsing.frame import Ints
from warehouse.ingest.readers import columns
from warehouse.ingest.readers.columns import plain
from warehouse.ingest.readers.tables import grouping, vocabulary
from warehouse.ingest.readers.tables.table import Labels, find

if TYPE_CHECKING:
    from warehouse.ingest.readers.tables.layout import Layout

_MAPPING_REMEDY = "To say what it is, map it to arm, seed, task, config or ignore in warehouse.toml."
# More values than these in one run are a schedule or a counter, and no sweep.
_LARGEST_SWEEP, _LARGEST_UNNAMED_SWEEP = 50, 12


def take_opening_settings(layout: "Layout") -> None:
    """A log's first line may give its settings, and no step."""
    table, steps = layout.table, layout.steps.values
    if table.file.syntax != "jsonl" or len(table) < 2 or steps[0] != NO_STEP or steps[1] == NO_STEP:
        return
    stated = {name: text for name in layout.roles.free if (text := table.first_cell(name)) is not None}
    if any(vocabulary.is_metric(name) for name in stated) or grouping.count(layout.identity.groups()) > 1:
        return
    layout.is_kept[0] = False
    for name in filter(vocabulary.is_setting, stated):
        layout.identity.config[name] = Labels(np.zeros(len(table), np.int64), [stated[name]])


def take_settings(layout: "Layout") -> None:
    """A column named like a hyperparameter is one, unless it changes along a curve as a schedule does."""
    names = [name for name in layout.roles.free if vocabulary.is_setting(name) and name not in layout.identity.config]
    runs = layout.identity.groups()
    n_runs, is_curve = grouping.count(runs), layout.steps.column is not None
    if not names or layout.is_one_rising_curve():
        return
    has_duplicates = grouping.count(layout.places(runs)) < len(runs)
    for name in names:
        labels = layout.table.labels(name, as_numbers=True)
        n_settings = grouping.count(grouping.combined(runs, labels.codes))
        if n_settings == n_runs:
            is_setting = n_runs > 1 or (not is_curve and bool(layout.identity.names))
        elif is_curve:
            is_setting = has_duplicates and _is_steady(layout, runs, labels)
        else:
            is_setting = len(labels.texts) <= _LARGEST_SWEEP and not _is_stepless_training(layout)
        if is_setting:
            layout.identity.config[layout.roles.take(name)] = labels


def tell_duplicates_apart(layout: "Layout") -> None:
    """A column with no role is kept, if without it two values would claim one run, step and metric."""
    if layout.is_one_rising_curve():
        return
    table, identity, run = layout.table, layout.identity, layout.roles.single.get("run")
    places = layout.places(identity.groups())
    if grouping.count(places) == len(places):
        return
    indexes = [name for name in layout.roles.free if plain(name) in vocabulary.ROLES["seed"]]
    names = [
        *filter(_may_tell_rows_apart, layout.words()),
        *indexes,
        *([run] if run and not identity.is_by_name else []),
    ]
    measures = [table.numbers(name) for name in layout.measures() if name not in names]
    n_conflicts = grouping.n_conflicts(places, measures)
    candidates = {name: table.labels(name) for name in names} if n_conflicts else {}
    for name, labels in sorted(candidates.items(), key=lambda pair: (pair[0] == run, len(pair[1].texts))):
        if n_conflicts and (name == run or _is_category(layout, labels)):
            finer = grouping.combined(places, labels.codes)
            if (n_left := grouping.n_conflicts(finer, measures)) < n_conflicts:
                places, n_conflicts = finer, n_left
                _split_by(layout, name, labels)
    if n_conflicts and identity.names.keys() & {"seed", "run"}:
        _split_by_a_grid(layout, places)


def report_unnamed_arms(layout: "Layout") -> None:
    """Arms with different seeds never collide, so under a column of no known name they would be averaged together."""
    identity = layout.identity
    if "seed" not in identity.names or identity.names.keys() & {"arm", "run"}:
        return
    runs = identity.groups()
    for name in filter(_may_tell_rows_apart, layout.words()):
        labels = layout.table.labels(name)
        if 1 < len(labels.texts) < grouping.count(runs) and grouping.is_constant_within(runs, labels.codes):
            cause = f"no column names the arm, so the seeds count as one arm, though they differ in column {name!r}"
            layout.table.report(cause, remedy=_MAPPING_REMEDY)


def _split_by_a_grid(layout: "Layout", places: Ints) -> None:
    """A hyperparameter of any name shows as a few values, at each of which the runs were repeated."""
    names = [name for name in layout.measures() if name in layout.roles.free and not vocabulary.is_metric(name)]
    if len(layout.measures()) < 2 or len(names) > _LARGEST_SWEEP:
        return
    runs = layout.identity.groups()
    for name in names:
        labels = layout.table.labels(name, as_numbers=True)
        is_grid = len(labels.texts) <= min(_LARGEST_UNNAMED_SWEEP, len(places) // 2) and (labels.codes >= 0).all()
        if not is_grid or vocabulary.is_remark(name) or not _is_steady(layout, runs, labels):
            continue
        if grouping.count(grouping.combined(places, labels.codes)) == len(places):
            _split_by(layout, name, labels)
            return


def _is_steady(layout: "Layout", runs: Ints, labels: Labels) -> bool:
    """Whether a column's values are those of curves side by side, and not the phases of one."""
    settings = grouping.combined(runs, labels.codes)
    starts, run_starts = (grouping.least(groups, layout.steps.values) for groups in (settings, runs))
    is_from_start = starts == run_starts[runs[grouping.first_rows(settings)]]
    return bool((labels.codes >= 0).mean() > 0.5 and is_from_start.mean() > 0.75)


def _is_stepless_training(layout: "Layout") -> bool:
    has_loss = find(layout.table.names, ["loss", "train_loss", "train/loss"]) is not None
    return has_loss and len(layout.table) >= 5 and "arm" not in layout.identity.names and not layout.prefixes()


def _may_tell_rows_apart(name: str) -> bool:
    is_unnamed = plain(name) in ("", "unnamed:_0", "index", "__index_level_0__")
    return is_unnamed or not (columns.is_bookkeeping(name) or vocabulary.is_remark(name))


def _is_category(layout: "Layout", labels: Labels) -> bool:
    """Text that is new on nearly every row of a curve is a remark on that row."""
    if layout.steps.column is None:
        return len(labels.texts) * 2 <= len(layout.table) or not _is_stepless_training(layout)
    is_one_step = bool((layout.steps.values == layout.steps.values[0]).all())
    n_filled = int(np.count_nonzero(labels.codes >= 0))
    return n_filled >= len(labels.texts) * (1 if is_one_step else 2) and n_filled * 2 >= len(layout.table)


def _split_by(layout: "Layout", name: str, labels: Labels) -> None:
    identity = layout.identity
    if layout.roles.take(name) == layout.roles.single.get("run"):
        identity.is_by_name = True
        return
    if identity.names.keys() & {"arm", "run"}:
        identity.config[name or "label"], role = labels, "config"
    else:
        identity.names["arm"], role = labels, "the arm"
    shown = f"column {name!r}" if plain(name) else "the unnamed column"
    layout.table.report(f"rows differ only in {shown}, so it was read as {role}", remedy=_MAPPING_REMEDY)
