"""How a metrics table is laid out: each row's run, step and key prefix, and which columns are measures."""

from typing import Literal

import numpy as np

from warehouse.ingest import remedies
from warehouse.ingest.parsing.frame import Ints
from warehouse.ingest.readers import columns
from warehouse.ingest.readers.columns import plain
from warehouse.ingest.readers.tables import grouping, vocabulary
from warehouse.ingest.readers.tables.identity import read_identity, rows_of_runs
from warehouse.ingest.readers.tables.json_table import Document
from warehouse.ingest.readers.tables.roles import assign_roles
from warehouse.ingest.readers.tables.seed_columns import stack_arms, stack_seeds
from warehouse.ingest.readers.tables.steps import is_stand_in, is_whole, no_steps, read_steps
from warehouse.ingest.readers.tables.table import Labels, Table, find, mapped_names
from warehouse.ingest.readers.tables.walker import POSITION
from warehouse.ingest.source import Source

# With fewer rows than this for each run and task, a table with no step is results, and not curves.
_SHORTEST_CURVE = 5
_LONGEST_SWEEP = 12


class Layout:
    step_basis: Literal["logged", "row_order", "wandb_step"]
    groups: Ints

    def __init__(self, source: Source) -> None:
        named = {plain(name) for name in mapped_names(source, ["project", "arm", "run", "seed", "task", "metric"])}
        self.table = table = Table(source, lambda name: vocabulary.is_label(name) or plain(name) in named)
        self._is_stacked = stack_seeds(table, source) or stack_arms(table, source)
        self.roles = roles = assign_roles(table, source)
        self.step_basis = (
            "row_order" if isinstance(table.file, Document) and table.file.rows.has_guessed_steps else "logged"
        )
        self.steps = read_steps(table, roles)
        self.identity = read_identity(table, roles, self.steps.column is not None)
        self.is_kept = self.steps.is_readable & rows_of_runs(table, roles, self.identity)
        self._tasks = {name: table.keywords(name) for name in roles.tasks}
        self._metric = table.labels(roles.single["metric"]) if "metric" in roles.single else None
        self.guesses: list[tuple[str, str]] = []  # causes with their remedies, which are of no weight in a summary
        self.repeat: Labels | None = None
        self.planned_steps = self._take_planned_steps()
        self._take_loose_tasks()
        self._settle_step_column()
        if (
            self.steps.column is None
            and not (roles.by_position or self.identity.parts())
            and len(table) > _LONGEST_SWEEP
        ):
            # A count in ones may be the rank in a table of results, so it waits until the arms have been looked for.
            self._take_counter(self.places(self.identity.groups()), least_stride=2)

    def settle(self) -> None:
        """Fix each row's run and step, once every column that keeps rows apart has been found."""
        self.identity.read_seeds_in_arms()
        if self.roles.by_position:
            self._number_rows(self.roles.by_position)
        self.groups = self.identity.groups()
        if self.repeat is not None:
            self._report_clashes(self.places(self.groups))
        elif self.steps.column is None and not self.roles.by_position:
            self._number_rows_if_curves()
        if self._is_stacked or isinstance(self.table.file, Document):
            self._drop_empty_runs()

    @property
    def n_runs(self) -> int:
        return int(np.count_nonzero(np.bincount(self.groups[self.is_kept])))

    def n_runs_now(self) -> int:
        """By the columns that have been given a role so far."""
        return len(np.unique(self.identity.groups()[self.is_kept]))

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
        return [*filter(None, [value, self.steps.column if self.steps.is_numbered else None]), *free]

    def words(self) -> list[str]:
        """The text columns that have no role."""
        return [name for name in self.roles.free if not self.table.holds_numbers(name)]

    def is_one_rising_curve(self) -> bool:
        """The common case, in which no two rows can collide."""
        steps = self.steps.values
        return self.steps.column is not None and not self.identity.parts() and bool((steps[1:] > steps[:-1]).all())

    def places(self, runs: Ints) -> Ints:
        """A number for each (run, step, key prefix, repeat). Rows that were left out share theirs with no other."""
        codes = [grouping.numbered(self.steps.values), *(labels.codes for labels in self.prefixes())]
        if self.repeat is not None:
            codes.append(self.repeat.codes)
        if not self.is_kept.all():
            codes.append(np.where(self.is_kept, -1, np.arange(len(runs))))
        return grouping.combined(runs, *codes)

    def _drop_empty_runs(self) -> None:
        """An arm may have fewer seeds than the table has columns."""
        is_filled = np.zeros(grouping.count(self.groups), bool)
        for name in self.measures():
            is_filled[self.groups[self.table.numbers(name).rows]] = True
        self.is_kept &= is_filled[self.groups]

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
            texts = self.table.frame.columns[name].texts
            is_split = len(texts) > 1 and all(text.lower() in vocabulary.SPLITS for text in texts)
            if is_split or plain(name) in vocabulary.TASKS_IF_VARIED:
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

    def _number_rows_if_curves(self) -> None:
        places = self.places(self.groups)
        n_places, n_rows = len(np.unique(places[self.is_kept])), int(self.is_kept.sum())
        if not n_rows:
            return
        is_one_run = self.n_runs == 1 and not self.identity.names.keys() & {"arm"}
        is_by_run = self.n_runs == 1 or bool(self.identity.names.keys() & {"seed", "run"})
        if isinstance(self.table.file, Document) and self.n_runs > 1:
            is_by_run = False  # the walker has found its curves
        if (is_one_run and n_rows >= 2 * n_places) or (is_by_run and n_rows >= _SHORTEST_CURVE * n_places):
            if self._take_counter(places):
                return
            self.step_basis = "row_order"
            for _, rows in grouping.places_by_group(places):
                if not self.is_kept[rows].any():
                    continue
                lines = self.table.lines[rows]
                # In a single curve, a row that could not be read still took its step.
                n_lost = np.searchsorted(sorted(self.table.frame.lost_lines), lines) if n_places == 1 else 0
                self.steps.values[rows] = np.arange(1, len(lines) + 1) + n_lost
        elif n_places < n_rows:
            self._report_clashes(places)

    def _number_rows(self, role: str) -> None:
        """The user says that rows which nothing else tells apart are seeds, or steps."""
        ranks = np.zeros(len(self.table), np.int64)
        for _, rows in grouping.places_by_group(self.places(self.identity.groups())):
            ranks[rows] = np.arange(len(ranks[rows]))
        if role == "seed":
            self.identity.names["seed"] = Labels(ranks, [str(rank) for rank in range(grouping.count(ranks))])
        elif self.steps.column is None:
            self.steps.values[:] = ranks + 1

    def _take_counter(self, places: Ints, least_stride: int = 1) -> bool:
        """A first column that rises in even strides along every curve is the step, whatever it is called."""
        name, *others = self.measures()[bool(self.roles.single.get("value")) :] or [""]
        if not name or not (others or self.is_long) or vocabulary.is_metric(name) or vocabulary.is_setting(name):
            return False
        rows, values = self.table.numbers(name)
        if len(rows) < len(self.table) or not is_whole(values).all() or values.min() < 0:
            return False
        order = np.argsort(places, kind="stable")
        strides = np.diff(values[order])[np.diff(places[order]) == 0]
        if len(strides) < 2 or strides.min() < least_stride or (strides == np.median(strides)).mean() < 0.8:
            return False
        self.steps = self.steps._replace(values=values.astype(np.int64), column=self.roles.take(name))
        return True

    def _report_clashes(self, places: Ints) -> None:
        if grouping.n_conflicts(places, map(self.table.numbers, self.measures())):
            cause = "some rows give one run different values for one metric, and no column tells them apart"
            remedy = "Add a seed or step column, or map the one that is there in warehouse.toml."
            if not isinstance(self.table.file, Document) and "seed" not in self.identity.names:
                remedy = remedies.setting(
                    "If they are seeds (for steps, write step for seed)", self.table.path, seed=POSITION
                )
            self.table.report(cause, remedy=remedy)
