"""The order in which a Hugging Face trainer drew its progress bars and printed its dicts, cut into attempts."""

import re
from bisect import bisect
from dataclasses import dataclass, field
from itertools import groupby
from math import gcd, nan
from typing import Literal, NamedTuple

from warehouse.ingest.parsing.terminal import Bar

Kind = Literal["train", "eval", "closing"]
_TRAINING_LABEL = re.compile(r"|train(?:ing)?(?: progress| steps)?|steps", re.IGNORECASE)
_TRAINING_KEY = re.compile(r"['\"](?:loss|learning_rate|lr)['\"]")


@dataclass
class Printed:
    """One dict. `values` is empty if it is broken, and it then only holds its place in the order."""

    line: int
    moment: int
    kind: Kind
    values: dict[str, float]
    follows_erasure: bool
    step: int | None = None

    @property
    def epoch(self) -> float:
        return epoch if 0 <= (epoch := self.values.get("epoch", nan)) < 1e9 else nan


@dataclass
class Loop:
    """One bar, from its first drawing to its last.

    Attributes:
        writes: The count at each `tqdm.write`. The bar is on stderr, so it is erased and drawn again at the true
            step even when the dict that was written waits in stdout's buffer.
    """

    total: int
    elapsed_s: int = 0
    moments: list[int] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)
    writes: list[int] = field(default_factory=list)

    def count_at(self, printed: Printed) -> int:
        """The latest step that the dict can be from. A fast loop's bar lags, except when it is drawn after a write."""
        after = bisect(self.moments, printed.moment)
        if printed.follows_erasure and after < len(self.counts):
            return self.counts[after]
        return self.counts[max(after - 1, 0)]

    def was_training_at(self, moment: int) -> bool:
        return bool(self.writes) or self.moments[-1] > moment or self.counts[-1] < self.total


class Attempt(NamedTuple):
    loop: Loop | None
    printed: list[Printed]

    def of_kind(self, kind: str) -> list[Printed]:
        return [printed for printed in self.printed if printed.kind == kind]


class Timeline:
    def __init__(self) -> None:
        self._printed: list[Printed] = []
        self._loops: list[Loop] = []
        self._loop_by_total: dict[int, Loop] = {}
        self._moment = 0
        self.is_erased = False

    def add_bar(self, bar: Bar) -> None:
        if bar.is_nested or not _TRAINING_LABEL.fullmatch(bar.label):
            return
        loop = self._loop_by_total.get(bar.total)
        if loop is None or bar.done < loop.counts[-1]:
            loop = self._loop_by_total[bar.total] = Loop(bar.total)
            self._loops.append(loop)
        elif self.is_erased:
            loop.writes.append(bar.done)
        self._moment += 1
        self.is_erased = False
        loop.moments.append(self._moment)
        loop.counts.append(bar.done)
        loop.elapsed_s = bar.elapsed_s

    def add_dict(self, line: int, text: str, values: dict[str, float]) -> Printed:
        is_evaluation = "eval_" in text and not _TRAINING_KEY.search(text)
        kind: Kind = "closing" if "train_runtime" in text else "eval" if is_evaluation else "train"
        self._moment += 1
        self._printed.append(Printed(line, self._moment, kind, values, self.is_erased))
        return self._printed[-1]

    def attempts(self, dicts: list[Printed]) -> list[Attempt]:
        """Of one run's dicts. A new training bar, an epoch that goes back, or a closing dict ends an attempt."""
        earlier = max((printed.moment for printed in self._printed if printed.moment < dicts[0].moment), default=0)
        # Evaluation and generation run inside the training loop.
        outermost = self._loops[:1]
        for each in self._loops:
            outermost += [each] if each.moments[-1] > outermost[-1].moments[-1] else []
        loops = [loop for loop in reversed(outermost) if loop.moments[0] > earlier]
        attempts: list[Attempt] = []
        started: list[Loop] = []
        is_closed, epoch = False, 0.0
        for printed in _without_echoes(dicts):
            while loops and loops[-1].moments[0] < printed.moment:
                started.append(loops.pop())
            current = attempts[-1].loop if attempts and not is_closed else None
            loop = _training_loop(started, current, printed)
            started = [] if loop is not current or printed.kind == "train" else started[-8:]
            if (
                not attempts
                or loop is not current
                or (printed.kind == "train" and (is_closed or printed.epoch < epoch))
            ):
                attempts.append(Attempt(loop, []))
                is_closed, epoch = False, 0.0
            attempts[-1].printed.append(printed)
            is_closed = is_closed or printed.kind == "closing"
            epoch = printed.epoch if printed.kind == "train" and printed.epoch > 0 else epoch
        return attempts


def _training_loop(started: list[Loop], current: Loop | None, printed: Printed) -> Loop | None:
    """The bar that counts this dict's steps, given those that have started since the last training dict."""
    for loop in reversed(started):
        if loop.was_training_at(printed.moment) or (current and loop.total == current.total):
            return loop
    if current is None and started and printed.kind != "eval":
        return max(reversed(started), key=lambda loop: (loop.elapsed_s, loop.total))
    return current


def _without_echoes(dicts: list[Printed]) -> list[Printed]:
    """Each node of a job prints every dict. Equal neighbours are echoes only if every dict has as many."""
    groups = [list(group) for _, group in groupby(dicts, key=lambda printed: repr(printed.values))]
    copies = gcd(*map(len, groups[:-1])) if len(groups) > 2 else 1
    return [printed for group in groups for printed in group[::copies]]
