"""Works out how a metrics table is laid out: each row's run, step and key prefix, and which columns are measures."""

from typing import Literal

import numpy as np

from warehouse.ingest import columns
from warehouse.ingest.columns import plain
from warehouse.ingest.parsing.frame import Ints
from warehouse.ingest.series import NO_STEP
from warehouse.ingest.source import Source
from warehouse.ingest.tables import grouping, vocabulary
from warehouse.ingest.tables.identity import read_identity, rows_of_runs
from warehouse.ingest.tables.roles import assign_roles
from warehouse.ingest.tables.steps import is_stand_in, no_steps, read_steps
from warehouse.ingest.tables.table import Labels, Table, find, mapped_names

_MAPPING_REMEDY = "To say what it is, map it to arm, seed, task, config or ignore in warehouse.toml."
# With fewer rows than this for each run and task, a table with no step is results, and not curves.
_SHORTEST_CURVE = 5


def layout_of(source: Source) -> "Layout":
    """Read once, since a JSONL file's format depends on how many runs it turns out to hold."""
    return source.shared(Layout)


class Layout:
    step_basis: Literal["logged", "row_order", "wandb_step"]

    def __init__(self, source: Source) -> None:
        named = {plain(name) for name in mapped_names(source, ["project", "arm", "run", "seed", "task", "metric"])}
        self.table = table = Table(source, lambda name: vocabulary.is_label(name) or plain(name) in named)
        self.roles = roles = assign_roles(table, source)
        self.step_basis = "logged"
        self.steps = read_steps(table, roles)
        self.identity = read_identity(table, roles, self.steps.column is not None)
        self.is_kept = self.steps.is_readable & rows_of_runs(table, roles, self.identity)
        self._tasks = {name: table.keywords(name) for name in roles.tasks}
        self._metric = table.labels(roles.single["metric"]) if "metric" in roles.single else None
        self.planned_steps = self._take_planned_steps()
        self._take_loose_tasks()
        self._settle_step_column()
        self._take_settings()
        self._tell_duplicates_apart()
        self.groups = self.identity.groups()
        if self.steps.column is None:
            self._number_rows_if_curves()

    @property
    def n_runs(self) -> int:
        return int(np.count_nonzero(np.bincount(self.groups[self.is_kept])))

    @property
    def is_long(self) -> bool:
        return self._metric is not None

    def prefixes(self) -> list[Labels]:
        """What goes before a measure's name in its key: the task columns in their order, then a long table's metric."""
        tasks = [self._tasks[name] for name in self.table.names if name in self._tasks]
        return [*tasks, self._metric] if self._metric else tasks

    def measures(self) -> list[str]:
        value = self.roles.single.get("value")
        free = [name for name in self.roles.free if not columns.is_bookkeeping(name) and self.table.holds_numbers(name)]
        return [value, *free] if value else free

    def words(self) -> list[str]:
        """The text columns that have no role."""
        return [name for name in self.roles.free if not self.table.holds_numbers(name)]

    def _take_planned_steps(self) -> Ints | None:
        free = self.roles.free
        if find(free, ["remaining_time"]) and (progress := find(free, ["percentage"])):
            self.roles.take(progress)
        planned = np.zeros(len(self.table), np.int64)
        if name := find(free, ["global_step/max_steps"]):
            labels = self.table.labels(name)
            totals = [text.rpartition("/")[2] for text in labels.texts]
            return np.array([int(text) if text.isdecimal() and len(text) < 16 else 0 for text in totals] + [0])[
                labels.codes
            ]
        if self.steps.column and (name := find(free, vocabulary.PLANNED_STEPS)) and self.table.holds_numbers(name):
            rows, values = self.table.numbers(name)
            # A `total_steps` that rises on every row is a counter.
            if (np.abs(values) < 2**53).all() and len(np.unique(values)) <= max(1, len(values) // 2):
                self.roles.take(name)
                planned[rows] = values
                return planned
        return None

    def _take_loose_tasks(self) -> None:
        for name in self.words():
            if plain(name) in vocabulary.TASKS_IF_VARIED:
                labels = self.table.keywords(self.roles.take(name))
                if len(labels.texts) > 1 or self.steps.column is None:
                    self._tasks[name] = labels

    def _settle_step_column(self) -> None:
        name = self.steps.column
        if name is None or "step" in self.roles.single:
            return
        runs = self.identity.groups()
        if is_stand_in(name) and grouping.is_constant_within(runs, self.steps.values):
            # In a table of results, `epoch` or `steps` says how long each run was.
            self.steps = no_steps(self.table)
        elif plain(name) != "epoch":
            self.roles.take(name)
        if self.steps.column and (twin := find(self.roles.free, ["progress/batch"])):
            self.roles.take(twin)
        if plain(name) == columns.WANDB_STEP and columns.counts_log_calls(self.table.names):
            self.step_basis = "wandb_step"

    def _take_settings(self) -> None:
        """A column named like a hyperparameter is one, unless it changes along a curve as a schedule does."""
        names = [name for name in self.roles.free if vocabulary.is_setting(name)]
        runs = self.identity.groups()
        n_runs, is_curve = grouping.count(runs), self.steps.column is not None
        if not names or (n_runs == 1 and is_curve and (np.diff(self.steps.values) > 0).all()):
            return
        places = self._places(runs, self.table.file.syntax == "jsonl" and not self.identity.names)
        has_duplicates = grouping.count(places) < len(places)
        for name in names:
            labels = self.table.labels(name, as_numbers=True)
            n_settings = grouping.count(grouping.combined(runs, labels.codes))
            if n_settings == n_runs:
                is_setting = n_runs > 1 or (not is_curve and bool(self.identity.names))
            elif is_curve:
                is_setting = has_duplicates and self._is_steady(runs, labels)
            else:
                is_setting = bool(self.identity.names or self._tasks) or not self._looks_like_training()
            if is_setting:
                self.identity.config[self.roles.take(name)] = labels

    def _is_steady(self, runs: Ints, labels: Labels) -> bool:
        """Whether a column's values are those of curves side by side, and not the phases of one."""
        settings = grouping.combined(runs, labels.codes)
        starts = np.full(grouping.count(settings), np.iinfo(np.int64).max)
        np.minimum.at(starts, settings, self.steps.values)
        first_steps = np.full(grouping.count(runs), np.iinfo(np.int64).max)
        np.minimum.at(first_steps, runs, self.steps.values)
        is_from_start = starts == first_steps[runs[grouping.first_rows(settings)]]
        return bool((labels.codes >= 0).mean() > 0.5 and is_from_start.mean() > 0.75)

    def _looks_like_training(self) -> bool:
        return len(self.table) >= _SHORTEST_CURVE and any("loss" in plain(name) for name in self.table.names)

    def _places(self, runs: Ints, is_by_stretch: bool = False) -> Ints:
        """A number for each (run, step, key prefix). With `is_by_stretch`, a restart's rows have their own."""
        steps = grouping.numbered(self.steps.values)
        places = grouping.combined(runs, steps, *(labels.codes for labels in self.prefixes()))
        if is_by_stretch:
            places = grouping.combined(places, np.cumsum(np.diff(steps, prepend=0) < 0))
        # Rows that were left out collide with nothing.
        return (
            places
            if self.is_kept.all()
            else grouping.combined(places, np.where(self.is_kept, -1, np.arange(len(places))))
        )

    def _tell_duplicates_apart(self) -> None:
        """A text column with no role is kept, if without it two values would claim one run, step and metric."""
        names = [name for name in self.words() if _may_tell_rows_apart(name)]
        names += [
            name for name in self.roles.free if vocabulary.is_role(name) and name not in names and _is_index(name)
        ]
        if not self.identity.is_by_name and "run" in self.identity.names:
            names.insert(0, self.roles.single["run"])
        if not names:
            return
        places = self._places(self.identity.groups())
        measures = [self.table.numbers(name) for name in self.measures() if name not in names]
        n_conflicts = grouping.n_conflicts(places, measures)
        candidates = {name: self.table.labels(name) for name in names} if n_conflicts else {}
        for name, labels in sorted(candidates.items(), key=lambda pair: len(pair[1].texts)):
            is_run_name = name == self.roles.single.get("run")
            if not n_conflicts or not (is_run_name or self._is_category(labels)):
                continue
            finer = grouping.combined(places, labels.codes)
            if (n_left := grouping.n_conflicts(finer, measures)) < n_conflicts:
                places, n_conflicts = finer, n_left
                self._split_by(name, labels, is_run_name)

    def _is_category(self, labels: Labels) -> bool:
        """Text that is new on nearly every row of a curve is a remark on that row."""
        if self.steps.column is None:
            return self.table.file.syntax != "jsonl" or not self._looks_like_training()
        n_steps = len(np.unique(self.steps.values))
        n_filled = int(np.count_nonzero(labels.codes >= 0))
        return n_filled >= len(labels.texts) * min(n_steps, 2) and n_filled * 2 >= len(self.table)

    def _split_by(self, name: str, labels: Labels, is_run_name: bool) -> None:
        self.roles.take(name)
        if is_run_name:
            self.identity.is_by_name = True
            return
        shown = f"column {name!r}" if plain(name) else "the unnamed column"
        if self.identity.names.keys() & {"arm", "run"}:
            self.identity.config[name or "label"] = labels
            self.table.report(f"rows differ only in {shown}, so it was read as config", remedy=_MAPPING_REMEDY)
        else:
            self.identity.names["arm"] = labels
            self.table.report(f"rows differ only in {shown}, so it was read as the arm", remedy=_MAPPING_REMEDY)

    def _number_rows_if_curves(self) -> None:
        places = self._places(self.groups)
        n_places, n_rows = grouping.count(places), len(places)
        is_one_run = self.n_runs == 1 and not self.identity.names.keys() & {"arm"}
        is_by_run = self.n_runs == 1 or bool(self.identity.names.keys() & {"seed", "run"})
        if (is_one_run and n_rows >= 2 * n_places) or (is_by_run and n_rows >= _SHORTEST_CURVE * n_places):
            self.step_basis = "row_order"
            for _, rows in grouping.places_by_group(places):
                lines = self.table.lines[rows]
                # In a single curve, a row that could not be read still took its step.
                n_lost = np.searchsorted(sorted(self.table.frame.lost_lines), lines) if n_places == 1 else 0
                self.steps.values[rows] = np.arange(1, len(lines) + 1) + n_lost
        elif n_places < n_rows and grouping.n_conflicts(places, map(self.table.numbers, self.measures())):
            assert (self.steps.values == NO_STEP).all()
            cause = "some rows give one run different values for one metric, and no column tells them apart"
            self.table.report(
                cause, remedy="Add a seed or step column, or map the one that is there in warehouse.toml."
            )


def _may_tell_rows_apart(name: str) -> bool:
    is_unnamed = plain(name) in ("", "unnamed:_0", "index", "__index_level_0__")
    return is_unnamed or not (columns.is_bookkeeping(name) or vocabulary.is_remark(name))


def _is_index(name: str) -> bool:
    """A second column of the seed's kind, such as `trial` beside `seed`."""
    return plain(name) in vocabulary.ROLES["seed"]
