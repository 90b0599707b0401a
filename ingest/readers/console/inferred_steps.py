"""Gives each of a Hugging Face trainer's dicts the step that it does not print, from the best evidence there is."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warehouse.ingest.readers.console.timeline import Attempt, Loop, Printed

Steps = NDArray[np.int64]
_EPOCH_ROUNDING = 0.005
# An epoch's last batch is often short, so epochs are not quite in proportion to steps.
_EPOCH_SLACK = 0.01
_MOST_INTERVALS_TRIED = 200


class Inference(NamedTuple):
    """`interval` is set if it was worked out and not stated. With no evidence at all, steps only count the dicts."""

    interval: int | None = None
    is_row_order: bool = False


def infer_steps(attempts: list[Attempt], logging_steps: float | None) -> Inference:
    doubt = Inference()
    earlier: list[Printed] = []
    for attempt in attempts:
        if rows := attempt.of_kind("train"):
            found = _Evidence(attempt, logging_steps).place(earlier[-2000:])
            doubt = Inference(doubt.interval or found.interval, doubt.is_row_order or found.is_row_order)
            earlier = rows
        _place_the_rest(attempt)
    return doubt


class _Evidence:
    """What bounds the steps of one attempt's training dicts."""

    def __init__(self, attempt: Attempt, logging_steps: float | None) -> None:
        self.attempt, self.loop, self.rows = attempt, attempt.loop, attempt.of_kind("train")
        self.places = np.arange(1, len(self.rows) + 1)
        self.epochs = np.array([row.epoch for row in self.rows], np.float64)
        self.latest = np.array([self.loop.count_at(row) for row in self.rows]) if self.loop else None
        self.closing = next(iter(attempt.of_kind("closing")), None)
        self.last_step = _last_step(attempt.loop, self.closing)
        if logging_steps and logging_steps < 1:
            logging_steps = math.ceil(self.loop.total * logging_steps) if self.loop else None
        self.stated_interval = int(logging_steps or 0)

    def place(self, earlier: list[Printed]) -> Inference:
        steps, inference = self._read_from_bar(), Inference()
        if steps is None:
            steps, inference = self._on_a_grid(earlier)
        for row, step in zip(self.rows, steps.tolist(), strict=True):
            row.step = step
        return inference

    def _read_from_bar(self) -> Steps | None:
        if self.loop is None or self.latest is None:
            return None
        is_one_a_drawing = bool((np.diff(self.latest, prepend=0) > 0).all())
        if is_one_a_drawing and len(self.loop.writes) <= len(self.attempt.printed) and self._fits(self.latest):
            return self.latest
        writes = self.loop.writes
        if len(writes) == len(self.attempt.printed) or (len(writes) > len(self.attempt.printed) and not self.closing):
            steps = np.array([n for n, row in zip(writes, self.attempt.printed, strict=False) if row.kind == "train"])
            # Other code may call `tqdm.write` as well; if it did, dicts that were not held back show it.
            is_prompt = is_one_a_drawing and len(steps) > 1 and self._fits(self.latest)
            if not is_prompt and self._is_regular(steps) and self._fits(steps):
                for row, step in zip(self.attempt.printed, writes, strict=False):
                    row.step = step
                return steps
        return self.latest if is_one_a_drawing and self._fits(self.latest) else None

    def _is_regular(self, steps: Steps) -> bool:
        gaps = set(np.diff(steps[1:] if steps[0] == 1 else steps).tolist())
        return len(gaps) <= 1 and 0 not in gaps and (not self.stated_interval or gaps <= {self.stated_interval})

    def _on_a_grid(self, earlier: list[Printed]) -> tuple[Steps, Inference]:
        """The trainer logs at multiples of one interval, so a dict's place in order gives its step."""
        grids = list(self._grids(earlier))
        known = self.stated_interval or _interval_of(earlier)
        # With no bar, only epochs that tell the dicts apart can show a resume or an extra dict at step 1.
        if not known and self.latest is None and not (self.last_step and (np.diff(self.epochs) > 0).all()):
            return next((steps for grid in grids if self._fits(steps := grid(1))), grids[0](1)), Inference(None, True)
        for fits in (self._fits, self._is_possible):
            for grid in grids:
                for interval in [known] * bool(known) + self._intervals(grid):
                    if fits(steps := grid(interval)):
                        return steps, Inference(None if interval == self.stated_interval else interval)
        return self.places, Inference(None, True)

    def _grids(self, earlier: list[Printed]) -> Iterator[Callable[[int], Steps]]:
        """Steps as a function of the interval, for each way that the attempt may have started, likeliest first."""
        places = self.places
        if resumed_from := _resumed_from(self.loop):
            yield lambda interval: (resumed_from // interval + places) * interval
        replayed = [row.step for row in earlier if row.epoch is not None and row.epoch == self.rows[0].epoch]
        if replayed and (first := replayed[0]):
            yield lambda interval: first + (places - 1) * interval
        if self.latest is None or self.latest[0] != 1:
            yield lambda interval: places * interval
        # `logging_first_step` adds a dict at step 1.
        yield lambda interval: np.maximum((places - 1) * interval, 1) if interval > 1 else places
        if len(places) > 1 and (gap := (self.epochs[-1] - self.epochs[0]) / (len(places) - 1)) > 1e-6:
            missed = min(round(float(np.nanmean(self.epochs / gap - places))), 10**6)
            if missed > 0:
                yield lambda interval: (missed + places) * interval

    def _intervals(self, grid: Callable[[int], Steps]) -> list[int]:
        """Longest first: output is seldom held back for more than a few intervals."""
        if self.latest is None and self.last_step is None:
            return []
        low, high = 0, 10**9
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (middle, high) if self._is_possible(grid(middle)) else (low, middle - 1)
        tried = range(low, max(low - _MOST_INTERVALS_TRIED, 0), -1)
        # Intervals that would all give this many dicts cannot be told apart, and people choose round ones.
        last = self.last_step or (int(self.latest[-1]) if self.latest is not None else 0)
        alike = [interval for interval in tried if grid(interval)[-1] + interval > last]
        return sorted(alike, key=lambda interval: (interval % 10 > 0, interval % 5 > 0)) + list(tried[len(alike) :])

    def _is_possible(self, steps: Steps) -> bool:
        if self.latest is not None:
            return bool((steps <= self.latest).all())
        return self.last_step is None or steps[-1] <= self.last_step

    def _fits(self, steps: Steps) -> bool:
        """Whether the steps are also in proportion to the epochs, within their rounding."""
        if not self._is_possible(steps):
            return False
        epochs = self.epochs
        if self.closing and self.closing.epoch and self.last_step:
            steps, epochs = np.append(steps, self.last_step), np.append(epochs, self.closing.epoch)
        known = ~np.isnan(epochs) & (steps > 0)
        steps, epochs = steps[known], epochs[known]
        error = _EPOCH_ROUNDING + _EPOCH_SLACK * epochs
        return not len(steps) or ((epochs - error) / steps).max() <= ((epochs + error) / steps).min()


def _resumed_from(loop: Loop | None) -> int | None:
    """A resumed bar leaps from 0 to the step after its checkpoint."""
    counts = sorted(set(loop.counts) - {0})[:2] if loop else []
    return counts[0] - 1 if len(counts) == 2 and counts[0] > 3 * (counts[1] - counts[0]) else None


def _last_step(loop: Loop | None, closing: Printed | None) -> int | None:
    """The step at which training ended: the bar's, or else the closing dict's rate times its duration."""
    if closing is None:
        return None
    if loop:
        return loop.count_at(closing)
    runtime, rate = (closing.values.get(key, 0) for key in ("train_runtime", "train_steps_per_second"))
    # The rate is rounded to three decimals, so a slow run's says too little.
    if 0.05 <= rate < 1e6 and 0 < runtime < 1e8:
        most = runtime * (rate + 0.0005)
        return math.floor(most * 1.0005 + 0.01) or None
    return None


def _interval_of(rows: list[Printed]) -> int:
    return max((rows[-1].step or 0) - (rows[-2].step or 0), 0) if len(rows) > 1 else 0


def _place_the_rest(attempt: Attempt) -> None:
    """Evaluations fall between the training dicts around them. After the closing dict they are final scores."""
    rows = attempt.of_kind("train")
    next_steps = {id(row): after.step for row, after in pairwise(rows)}
    per_epoch = (
        (rows[-1].step or 0) / rows[-1].epoch if rows and (rows[-1].epoch or 0) > 1e-6 and rows[-1].epoch else None
    )
    previous: Printed | None = None
    is_closed = False
    for printed in attempt.printed:
        if printed.kind == "train":
            previous = printed
        elif printed.kind == "closing":
            printed.step, is_closed = attempt.loop.count_at(printed) if attempt.loop else None, True
        elif is_closed:
            printed.step = None
        elif printed.step is None and (rows or attempt.loop):
            before = next_steps.get(id(previous)) if previous else rows[0].step if rows else None
            printed.step = _evaluation_step(printed, previous, before, attempt.loop, per_epoch)


def _evaluation_step(
    printed: Printed, previous: Printed | None, before: int | None, loop: Loop | None, per_epoch: float | None
) -> int:
    earliest = (previous.step or 0) if previous else 0
    latest = loop.count_at(printed) if loop else None
    is_same_epoch = printed.epoch is None or printed.epoch == (previous.epoch if previous else 0)
    is_held_back = previous is not None and loop is not None and loop.count_at(previous) > earliest
    if latest is not None and (before is None or latest < before) and not (is_held_back and is_same_epoch):
        return max(latest, earliest)
    if is_same_epoch or printed.epoch is None or per_epoch is None:
        return earliest
    step = max(round(min(printed.epoch * per_epoch, 1e15)), earliest)
    return step if before is None else min(step, max(before - 1, earliest))
