"""Gives each of a run's rows its step, and gathers their numbers into curves."""

from array import array
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from warehouse.ingest.layouts.words import means
from warehouse.ingest.log import RUNTIME, Log
from warehouse.ingest.readers.console import words
from warehouse.ingest.readers.console.families import Family
from warehouse.ingest.readers.console.rows import Count, Row, joined

STEPS = ("step", "fraction")
_SECONDS = {"ms": 0.001, "m": 60, "min": 60, "h": 3600}


class _Curve(NamedTuple):
    lines: "array[int]"
    steps: "array[int]"
    values: "array[float]"


class _Score(NamedTuple):
    row: Row
    n_counted_above: int
    value: float


def add_rows(log: Log, rows: list[Row]) -> list[Row]:
    """Returns those whose scores were left out."""
    bars, others = [row for row in rows if row.is_of_a_bar], [row for row in rows if not row.is_of_a_bar]
    has_own_loop = any(row.is_training() or (row.count and row.count.counter != "step") for row in others)
    # Bars that start again, with no epoch to tell them apart, may be epochs, folds or restarts.
    counts = [(row.count.outer or 0, row.count.step) for row in bars if row.count]
    unread = bars[:1] if not has_own_loop and counts != sorted(counts) else []
    rows = _Clock(log).give_steps(others if has_own_loop or unread else rows)
    return unread + _add_uncounted(log, rows, _add_counted(log, rows))


class _Clock:
    """Counts steps from the start of a run."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._step: int | None = None
        self._has_named_steps = False
        self._totals: set[int] = set()
        self._epoch: float | None = None
        self._epoch_starts: dict[float | None, int] = {None: 0}

    def give_steps(self, rows: list[Row]) -> list[Row]:
        """A row with no step is at the last one above it. Where steps are printed, so are an epoch's results."""
        has_steps = any(row.count and row.count.counter in STEPS and self._is_kept(row, row.count) for row in rows)
        kept, above = [], None
        for row in rows:
            if not row.count:
                above = row.step = row.printed.step if row.printed and not has_steps else above
            elif row.count.counter not in STEPS:
                row.step = (self._step or 0) if has_steps and row.count.counter == "epoch" else row.count.step
                above = row.step if self._step is None else self._step
            elif self._is_kept(row, row.count):
                above = row.step = self._advance(row.count)
            else:
                continue
            kept.append(row)
        if self._log.planned_steps and (self._step or 0) >= self._log.planned_steps:
            self._log.status = "finished"
        return kept

    def _is_kept(self, row: Row, count: Count) -> bool:
        """The batches of an evaluation, as in `Test: [10/79]`, are no steps."""
        if not count.planned or count.planned in self._totals:
            return True
        if count.counter == "step":
            return not count.is_evaluation or not self._totals
        return row.is_training() and not count.is_evaluation and not self._has_named_steps

    def _advance(self, count: Count) -> int:
        if count.outer is not None and count.outer != self._epoch:
            self._start_epoch(count, count.outer)
        self._step = count.step + self._epoch_starts[self._epoch]
        if not count.is_evaluation:
            self._has_named_steps = self._has_named_steps or count.counter == "step"
            self._totals.update([count.planned] if count.planned else [])
        if self._log.step_basis == "logged":
            self._log.planned_steps = count.planned or self._log.planned_steps
        return self._step

    def _start_epoch(self, count: Count, epoch: float) -> None:
        """A count that starts again as the epoch goes up is not a restart, so the epochs are laid end to end."""
        start = self._epoch_starts[self._epoch]
        if self._epoch is not None and epoch not in self._epoch_starts:
            reached = (self._step or 0) - start
            went_back = count.step < reached or count.step == reached == count.planned
            if epoch > self._epoch and epoch % 1 == 0 and (went_back or start > 0):
                start += max(count.planned or 0, reached + (count.step == 0))
                self._log.step_basis, self._log.planned_steps = "inferred", None
        self._epoch_starts.setdefault(epoch, start)
        self._epoch = epoch


def _add_counted(log: Log, rows: list[Row]) -> dict[str, float]:
    """A counter or a label goes in front of a name only where it tells curves apart. Returns each key's last value."""
    by_key, has_dicts = _curves(log, rows), any(row.printed for row in rows)
    for key, by_counter in by_key.items():
        for counter, by_label in by_counter.items():
            shows_counter = counter != "step" and (has_dicts or len(by_counter) > 1)
            # Lines labelled `warmup` and then `main` make one curve. `teacher` and `student`, side by side, make two.
            spans = sorted((min(curve.steps), max(curve.steps)) for curve in by_label.values())
            shows_label = any(later[0] <= earlier[1] for earlier, later in pairwise(spans))
            for label, curve in by_label.items():
                name = joined(counter if shows_counter else "", label if shows_label else "", key)
                log.add_column(key if key == "epoch" else name, *curve)
    return {key: curve.values[-1] for key in by_key for same in by_key[key].values() for curve in same.values()}


def _curves(log: Log, rows: list[Row]) -> dict[str, dict[str, dict[str, _Curve]]]:
    """By key, counter and label. The time of training goes straight to the log."""
    by_key: defaultdict[str, dict[str, dict[str, _Curve]]] = defaultdict(lambda: defaultdict(dict))
    by_family: defaultdict[tuple[Family, str, str, str], list[_Curve]] = defaultdict(list)
    units: dict[str, str] = {}
    for row in rows:
        if not row.count or row.step is None:
            continue
        counter = "step" if row.count.counter in STEPS else row.count.counter
        if not (curves := by_family[row.family, counter, row.task, row.label]):
            for key, pair in zip(row.keys, row.family.pairs, strict=True):
                # 950ms and 1.2s must not share a curve.
                name = f"{key}_{pair.unit}" if units.setdefault(key, pair.unit) != pair.unit and pair.unit else key
                new = _Curve(array("q"), array("q"), array("d"))
                curves.append(by_key[name][counter].setdefault(joined(row.label, pair.section), new))
        for (lines, steps, values), pair, value in zip(curves, row.family.pairs, row.values, strict=True):
            lines.append(row.line)
            steps.append(row.step)
            values.append(value)
            if pair.key == "train_time" and pair.unit in _SECONDS and counter == "step" and not (row.label or row.task):
                log.add_row(row.line, row.step, {RUNTIME: value * _SECONDS[pair.unit]})
    return by_key


def _add_uncounted(log: Log, rows: list[Row], curves: dict[str, float]) -> list[Row]:
    """What is printed during training is a curve, and the rest are final scores. Returns the rows that are unclear."""
    by_key, unread = _scores(log, rows)
    n_counted = sum(row.is_counted for row in rows)
    unclear = {key for key, scores in by_key.items() if not _is_clear(key, scores, n_counted, key in curves)}
    unread += [score.row for key in unclear for score in by_key.pop(key) if score.value != curves.get(key)]
    left_out = set(unread)
    # A summary that repeats `quantized val_bpb: 1.12` as `val_bpb: 1.12` does not continue the curve of val_bpb.
    labelled = {(key.partition("/")[2], score.value) for key, scores in by_key.items() for score in scores}
    for key, scores in by_key.items():
        is_curve = 0 < scores[0].n_counted_above < n_counted
        for row, _, value in scores:
            if row not in left_out and not (key in curves and (key, value) in labelled):
                log.add_row(row.line, row.step if is_curve else None, {key: value})
        if key.lower().startswith("final") and not is_curve:
            log.status = "finished"
    return unread


def _scores(log: Log, rows: list[Row]) -> tuple[dict[str, list[_Score]], list[Row]]:
    """By key, and the rows that are unclear on their face. What a layout read goes straight to the log."""
    by_key, unread, settings = defaultdict(list), [], dict[str, float]()
    has_training, n_above = any(row.is_counted for row in rows), 0
    for row in rows:
        if row.is_counted:
            n_above += 1
            continue
        scores = dict(zip(row.keys, row.values, strict=True))
        if row.is_described:
            log.add_row(row.line, row.step, scores)
        elif has_training and not n_above and not any(means(key, "start") and words.is_score(key) for key in scores):
            # Before training, `target_kl: 0.02` is a setting, and `val_loss = 0.0` is printed code.
            unread += [row] if row.is_a_result() and " = " not in row.text and row.family.states_a_score else []
            settings |= {} if row.is_a_result() else scores
        elif scores.keys() <= settings.keys():
            unread += [] if scores and scores.items() <= settings.items() else [row]
        else:
            for key, value in scores.items():
                by_key[key].append(_Score(row, n_above, value))
    return by_key, unread


def _is_clear(key: str, scores: list[_Score], n_counted: int, is_taken: bool) -> bool:
    """Several values under one step are those of examples or batches."""
    places = {score.n_counted_above for score in scores}
    is_single = len({(score.n_counted_above, str(score.value)) for score in scores}) == len(places) and not is_taken
    if places in ({n_counted}, {0}):
        return is_single or words.is_evaluation(key)
    is_regular = words.is_evaluation(key) or len(places) > 1
    return is_single and is_regular and all(score.row.step is not None for score in scores)
