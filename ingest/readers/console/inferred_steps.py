"""Gives each of a Hugging Face trainer's dicts the step that it does not print, from the best evidence there is."""

import math
from bisect import bisect
from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from warehouse.ingest.facts import Facts
from warehouse.ingest.log import Log
from warehouse.ingest.readers.console.timeline import Attempt, Loop, Printed

Steps = NDArray[np.int64]
_EPOCH_ROUNDING = 0.005
# An epoch's last batch is often short, so epochs are not quite in proportion to steps.
_EPOCH_SLACK = 0.01
_MOST_INTERVALS_TRIED = 200
# In place of a guessed interval: the steps are known, or they only count the dicts.
_KNOWN, _ROW_ORDER = 0, -1


def add_dicts(
    log: Log, attempts: list[Attempt], logging_steps: float, facts: Facts, may_guess: bool, has_step_lines: bool
) -> None:
    guesses, earlier = [], list[Printed]()
    for attempt in attempts:
        if rows := attempt.of_kind("train"):
            guesses.append(_Evidence(attempt, logging_steps).place(earlier[-2000:]))
            earlier = rows
        _place_the_rest(attempt)
    interval = min(filter(None, guesses), default=_KNOWN)
    dicts, last = [printed for attempt in attempts for printed in attempt.printed], attempts[-1]
    log.planned_steps = last.loop.total if last.loop else None
    log.status = "finished" if last.of_kind("closing") else None
    # Guessed steps would only add wrong points to a run whose true steps are known from elsewhere.
    if interval != _KNOWN and (has_step_lines or not may_guess):
        if may_guess:
            facts.issue("dicts printed with no step were left out", dicts[0].line)
        for printed in dicts:
            printed.step = None
        return
    if interval > 0:
        facts.issue(
            "its dicts were not printed beside their progress bar, so their steps assume that it logged every "
            + ("step" if interval == 1 else f"{interval:,} steps"),
            dicts[0].line,
            "Ingest the run's trainer_state.json too, or run Python with PYTHONUNBUFFERED=1.",
        )
    if any(printed.step is not None for printed in dicts):
        log.step_basis = "row_order" if interval == _ROW_ORDER else "inferred"
    for printed in dicts:
        if printed.step is not None or printed.moment >= last.printed[0].moment:
            values = {key: value for key, value in printed.values.items() if key != "epoch" or printed.kind == "train"}
            log.add_row(printed.line, printed.step, values)


class _Evidence:
    """What bounds the steps of one attempt's training dicts."""

    def __init__(self, attempt: Attempt, logging_steps: float) -> None:
        self.attempt, self.loop, self.rows = attempt, attempt.loop, attempt.of_kind("train")
        self.places = np.arange(1, len(self.rows) + 1)
        self.epochs = np.array([row.epoch for row in self.rows], np.float64)
        self.latest = np.array([self.loop.count_at(row) for row in self.rows]) if self.loop else None
        self.closing = closing = next(iter(attempt.of_kind("closing")), None)
        self.last_step = (self.loop.count_at(closing) if self.loop else _last_step(closing)) if closing else None
        if 0 < logging_steps < 1:
            logging_steps = math.ceil(self.loop.total * logging_steps) if self.loop else 0
        self.stated_interval = int(logging_steps)

    def place(self, earlier: list[Printed]) -> int:
        """Gives each its step, and returns the interval if that was guessed."""
        steps, guess = (exact, _KNOWN) if (exact := self._read_from_bar()) is not None else self._on_a_grid(earlier)
        for row, step in zip(self.rows, steps.tolist(), strict=True):
            row.step = step
        return guess

    def _read_from_bar(self) -> Steps | None:
        """The count drawn before each dict, or for dicts that were held back, the count at each `tqdm.write`."""
        if self.loop is None or self.latest is None:
            return None
        is_prompt = (np.diff(self.latest, prepend=0) > 0).all() and self._fits(self.latest)
        written = list(zip(self.attempt.printed, self.loop.writes, strict=False))
        n_spare = len(self.loop.writes) - len(self.attempt.printed)
        # Other code may call `tqdm.write` as well. If it did, dicts that were not held back show it.
        if is_prompt and (n_spare <= 0 or len(self.rows) > 1):
            return self.latest
        steps = np.array([step for printed, step in written if printed.kind == "train"])
        if (n_spare == 0 or (n_spare > 0 and not self.closing)) and self._is_regular(steps) and self._fits(steps):
            for printed, step in written:
                printed.step = step
            return steps
        return self.latest if is_prompt else None

    def _is_regular(self, steps: Steps) -> bool:
        gaps = set(np.diff(steps[1:] if steps[0] == 1 else steps).tolist())
        return len(gaps) <= 1 and 0 not in gaps and (not self.stated_interval or gaps <= {self.stated_interval})

    def _on_a_grid(self, earlier: list[Printed]) -> tuple[Steps, int]:
        """The trainer logs at multiples of one interval, so a dict's place in order gives its step."""
        grids = list(self._grids(earlier))
        before = (earlier[-1].step or 0) - (earlier[-2].step or 0) if len(earlier) > 1 else 0
        known = self.stated_interval or max(before, 0)
        # With no bar, only epochs that tell the dicts apart can show a resume or an extra dict at step 1.
        if not known and self.latest is None and not (self.last_step and (np.diff(self.epochs) > 0).all()):
            return next((steps for grid in grids if self._fits(steps := grid(1))), grids[0](1)), _ROW_ORDER
        for fits, grid in product((self._fits, self._is_possible), grids):
            for interval in filter(None, [known, *self._intervals(grid)]):
                if fits(steps := grid(interval)):
                    return steps, _KNOWN if interval == self.stated_interval else interval
        return self.places, _ROW_ORDER

    def _grids(self, earlier: list[Printed]) -> Iterator[Callable[[int], Steps]]:
        """Steps as a function of the interval, for each way that the attempt may have started, likeliest first."""
        places = self.places
        # A resumed bar leaps from 0 to the step after its checkpoint.
        counts = sorted(set(self.loop.counts) - {0})[:2] if self.loop else []
        if len(counts) == 2 and counts[0] > 3 * (counts[1] - counts[0]):
            yield lambda interval: ((counts[0] - 1) // interval + places) * interval
        replayed = [row.step for row in earlier if row.epoch == self.rows[0].epoch]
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
        longest = bisect(range(1, 10**9), False, key=lambda interval: not self._is_possible(grid(interval)))
        tried = range(longest, max(longest - _MOST_INTERVALS_TRIED, 0), -1)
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
        if self.closing and self.closing.epoch > 0 and self.last_step:
            steps, epochs = np.append(steps, self.last_step), np.append(epochs, self.closing.epoch)
        known = ~np.isnan(epochs) & (steps > 0)
        steps, epochs = steps[known], epochs[known]
        error = _EPOCH_ROUNDING + _EPOCH_SLACK * epochs
        return not len(steps) or ((epochs - error) / steps).max() <= ((epochs + error) / steps).min()


def _last_step(closing: Printed) -> int | None:
    """Its rate times its duration. The rate is rounded to three decimals, so a slow run's says too little."""
    runtime, rate = (closing.values.get(key, 0) for key in ("train_runtime", "train_steps_per_second"))
    is_telling = 0.05 <= rate < 1e6 and 0 < runtime < 1e8
    return (is_telling and math.floor(runtime * (rate + 0.0005) * 1.0005 + 0.01)) or None


def _place_the_rest(attempt: Attempt) -> None:
    """Evaluations fall between the training dicts around them. After the closing dict they are final scores."""
    rows, loop = attempt.of_kind("train"), attempt.loop
    n_above, is_closed = 0, False
    for printed in attempt.printed:
        n_above += printed.kind == "train"
        is_closed = is_closed or printed.kind == "closing"
        if is_closed:
            printed.step = loop.count_at(printed) if loop and printed.kind == "closing" else None
        elif printed.step is None and (rows or loop):
            printed.step = _evaluation_step(printed, rows, n_above, loop)


def _evaluation_step(printed: Printed, rows: list[Printed], n_above: int, loop: Loop | None) -> int:
    """The bar's count, unless the dict was held back. Then its epoch places it."""
    earliest, epoch = (rows[n_above - 1].step or 0, rows[n_above - 1].epoch) if n_above else (0, 0)
    before = rows[n_above].step or 0 if n_above < len(rows) else 10**15
    is_same_epoch = math.isnan(printed.epoch) or printed.epoch == epoch
    is_held_back = n_above and loop and loop.count_at(rows[n_above - 1]) > earliest
    if loop and loop.count_at(printed) < before and not (is_held_back and is_same_epoch):
        return max(loop.count_at(printed), earliest)
    if is_same_epoch or not (rows and rows[-1].epoch > 1e-6):
        return earliest
    return max(min(round(printed.epoch * (rows[-1].step or 0) / rows[-1].epoch), before - 1), earliest)
