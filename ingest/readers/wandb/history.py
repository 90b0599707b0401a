"""A W&B run's history rows. Which key is the step can be settled only once all the keys are known."""

from array import array
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from warehouse.ingest import columns, limits
from warehouse.ingest.lake.series import Points
from warehouse.ingest.log import RUNTIME, TIMESTAMP, Log
from warehouse.ingest.readers.wandb.values import is_metric, numbers
from warehouse.ingest.words import is_training, seed_rows

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
# A counter that stands still while a training metric is logged this often is not counting.
_VALUES_AT_ONE_STEP = 3


class _Column(NamedTuple):
    rows: Ints
    values: Floats


class History:
    """Give it the rows in order, and the axes that `define_metric` named; then call `add_to`."""

    def __init__(self) -> None:
        self.keys: set[str] = set()
        self._lines = array("q")
        self._wandb_steps = array("d")
        self._axes: dict[str, str] = {}
        self._points = Points()  # each on the line that is its row's place

    def define(self, name: str, axis: str) -> None:
        """The keys that match `name`, which may be a glob, are plotted against the key `axis`."""
        self._axes[name] = axis

    def add_numbers(self, line: int, values: dict[str, float]) -> None:
        wandb_step = values.pop(columns.WANDB_STEP, np.nan)
        self._points.add_row(len(self._lines), None, values)
        self._lines.append(line)
        self._wandb_steps.append(wandb_step)

    def add_to(self, log: Log, *, is_resumed: bool = False) -> None:
        if not self._lines:
            return
        lines, logged = np.array(self._lines), dict[str, _Column]()
        for block in self._points.blocks():
            keys, rows, _, own, *_ = block.at(np.argsort(block.lines, kind="stable"))
            logged |= {key: _Column(rows, values) for key, values in zip(keys, own, strict=True)}
        self.keys.update(logged)
        steps = _Steps(logged, np.array(self._wandb_steps), self._axes)
        if steps.counts_log_calls:
            log.step_basis = "wandb_step"
        # Resumed offline, a run cannot ask the server where it had got to, and counts from 0 until it is synced.
        if is_resumed and not steps.has_counter and steps.main[0] == 0:
            log.continues_steps = True
        for key, (rows, values) in logged.items():
            if is_metric(key) and not steps.is_only_an_axis(key):
                log.add_column(key, lines[rows], steps.of(key)[rows], values)
        for key in logged.keys() & {TIMESTAMP, RUNTIME}:
            rows, times = logged[key]
            # A step's time is that of its first row.
            timed = np.flatnonzero(log.points.is_on_own_clock(lines[rows]))
            timed = timed[np.diff(steps.main[rows[timed]], prepend=-limits.STEP) != 0]
            log.add_column(key, lines[rows[timed]], steps.main[rows[timed]], times[timed])

    def final_scores(self, summary: Mapping[str, Any]) -> dict[str, float]:
        """After `add_to`, what only the summary holds. `loss.min` and the like summarise a curve that landed."""
        return {
            key: value
            for key, value in numbers(summary).items()
            if is_metric(key) and key not in self.keys and key.rpartition(".")[0] not in self.keys
        }


class _Steps:
    """Each row's step: `main` for the run as a whole, and `of(key)` for a key that has an axis of its own."""

    def __init__(self, logged: dict[str, _Column], wandb_steps: Floats, defined: dict[str, str]) -> None:
        self._logged = logged
        # In shared mode several processes write to one run, and only the server numbers their rows.
        is_shared = bool(np.isnan(wandb_steps).all())
        whole_steps = np.where(_is_step(wandb_steps), wandb_steps, 0).astype(np.int64)
        self._wandb_steps = np.arange(len(wandb_steps)) if is_shared else whole_steps
        training = sorted(filter(is_training, logged), key=lambda key: (-len(logged[key].rows), key))
        stated = columns.training_step_keys([*logged, columns.WANDB_STEP])
        counters = [key for key in stated if not (training and self._stands_still(key, training[0]))]
        still = {axis for axis in defined.values() if training and self._stands_still(axis, training[0])}
        self._axes = {
            key: axis
            for key in logged
            if (axis := _axis_of(key, defined)) and axis not in still and self._can_count(axis, key, counters)
        }
        if training and (axis := self._axes.get(training[0])) and axis not in counters:
            counters = [axis]
        self.has_counter = bool(self._axes or columns.training_step_keys(logged))
        self.counts_log_calls = not counters and (is_shared or bool(stated) or columns.counts_log_calls(logged))
        self.main = self._counted_by(counters)
        self._on_axis = {axis: self._counted_by([axis]) for axis in set(self._axes.values())}

    def of(self, key: str) -> Ints:
        return self._on_axis[self._axes[key]] if key in self._axes else self.main

    def is_only_an_axis(self, key: str) -> bool:
        return key in self._on_axis and not _is_shared_metric(key)

    def _stands_still(self, counter: str, key: str) -> bool:
        if counter not in self._logged:
            return False
        (counted, values), rows = self._logged[counter], self._logged[key].rows
        return bool((values == values[0]).all() and np.isin(rows, counted).sum() >= _VALUES_AT_ONE_STEP)

    def _can_count(self, axis: str, key: str, counters: list[str]) -> bool:
        """An axis that cannot be the step, such as a sparsity of 0.3, stays a metric that `--x` can take."""
        if axis not in self._logged or key.startswith("_") or not _is_step(values := self._logged[axis].values).all():
            return False
        # Epochs and tokens are coarser and finer than a training step that is logged too.
        if counters and _is_shared_metric(axis):
            return False
        return axis in counters or not is_training(key) or bool((values[1:] >= values[:-1]).all())

    def _counted_by(self, counters: list[str]) -> Ints:
        """Each row takes the first of these counters that it has."""
        stated = np.full(len(self._wandb_steps), np.nan)
        for rows, values in (self._logged[key] for key in reversed(counters)):
            stated[rows[_is_step(values)]] = values[_is_step(values)]
        is_stated = ~np.isnan(stated)
        # verl and open-instruct pass the training step as `_step`, also on rows that don't repeat it as a key.
        if (stated[is_stated] == self._wandb_steps[is_stated]).all():
            return self._wandb_steps
        # Otherwise such a row belongs to the step last logged, as it does in W&B's own charts.
        last_stated = np.maximum.accumulate(np.where(is_stated, np.arange(len(stated)), -1))
        return np.where(last_stated >= 0, stated[last_stated], _step_before(stated[is_stated])).astype(np.int64)


def _axis_of(key: str, defined: dict[str, str]) -> str | None:
    """A key's own definition outranks a glob, and `bench/*` outranks `*`."""
    if key in defined:
        return defined[key]
    globs = [name for name in defined if "*" in name and fnmatchcase(key, name)]
    return defined[max(globs, key=len)] if globs else None


@cache
def _shared_metrics() -> set[str]:
    return {row["metric"] for row in seed_rows("shared_metrics")}


def _is_shared_metric(key: str) -> bool:
    return key.rpartition("/")[2] in _shared_metrics()


def _is_step(values: Floats) -> NDArray[np.bool_]:
    return (np.abs(values) < limits.STEP) & (values == np.round(values))


def _step_before(stated: Floats) -> float:
    """Where the attempt began: one logging interval before its first step, which is 0 unless it was resumed."""
    later = stated[stated > stated[0]]
    return max(2 * stated[0] - later[0], 0) if len(later) else 0
