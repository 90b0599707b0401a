"""Gathers the numbers of one run's lines into curves, and keeps apart those that only share a name."""

from array import array
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from warehouse.ingest.log import Log


class Kind(NamedTuple):
    """A kind of line: what it counts, and its label."""

    counter: str
    label: str


@dataclass
class _Curve:
    lines: "array[int]" = field(default_factory=lambda: array("q"))
    steps: "array[int]" = field(default_factory=lambda: array("q"))
    values: "array[float]" = field(default_factory=lambda: array("d"))
    # For lines that count epochs: the last step that was printed above each.
    steps_above: "array[int]" = field(default_factory=lambda: array("q"))


class Curves:
    def __init__(self) -> None:
        self._by_key: defaultdict[str, defaultdict[Kind, _Curve]] = defaultdict(lambda: defaultdict(_Curve))

    def __bool__(self) -> bool:
        return bool(self._by_key)

    def __contains__(self, key: str) -> bool:
        return key in self._by_key

    def add(self, key: str, kind: Kind, line: int, step: int, value: float, step_above: int) -> None:
        curve = self._by_key[key][kind]
        curve.lines.append(line)
        curve.steps.append(step)
        curve.values.append(value)
        if kind.counter == "epoch":
            curve.steps_above.append(step_above)

    def add_to(self, log: Log, has_step_lines: bool, has_dicts: bool) -> None:
        """Where steps are printed too, an epoch's results go at the step that ended the epoch."""
        for key, curves in self._by_key.items():
            if has_step_lines:
                for curve in curves.values():
                    curve.steps = curve.steps_above or curve.steps
            counters = {kind.counter for kind in curves}
            for counter in counters:
                alike = {kind.label: curve for kind, curve in curves.items() if kind.counter == counter}
                shows_counter = counter != "step" and (has_dicts or len(counters) > 1)
                shows_label = _overlap(list(alike.values()))
                for label, curve in alike.items():
                    parts = [counter if shows_counter else "", label if shows_label else "", key]
                    name = key if key == "epoch" else "/".join(filter(None, parts))
                    log.add_column(name, curve.lines, curve.steps, curve.values)


def _overlap(curves: list[_Curve]) -> bool:
    """Lines labelled `warmup` and then `main` make one curve. `teacher` and `student`, side by side, make two."""
    spans = sorted((min(curve.steps), max(curve.steps)) for curve in curves)
    return any(later[0] <= earlier[1] for earlier, later in pairwise(spans))
