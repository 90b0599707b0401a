"""One line's numbers, with what its family says that they are."""

import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from warehouse.ingest import limits
from warehouse.ingest.parsing.numbers import from_text
from warehouse.ingest.readers.console import dicts, words
from warehouse.ingest.readers.console.families import Family, family_of
from warehouse.ingest.readers.console.fields import shape_of
from warehouse.ingest.readers.console.timeline import Printed

# A logger's brackets, other than its level, its clock and its place in the code.
_TAG = re.compile(r"\[(?!(?:DEBUG|INFO|WARN(?:ING)?|SUCCESS|[IWD])\b|[^\]]*(?:\d:\d\d|\.py))([^\[\]]++)\]")
# Of `accuracy: 250/500 = 0.5`, `accuracy: 250/500 (50%)` and `accuracy: 0.3 -> 0.5`, the last number is the value.
_LEAD_UP = re.compile(r"(?<=[:=]) ?(?:\d++ ?/ ?\d++ ?(?:= ?|\((?=[\d.]++%))|[\d.]++%? (?:->|→) )")
_THOUSANDS = {"": 1, "k": 1000, "K": 1000, "M": 1_000_000}


class Count(NamedTuple):
    """A line's step as it is printed. `Family` says what `counter` and `outer` are."""

    counter: str
    step: int
    planned: int | None = None
    outer: float | None = None
    is_evaluation: bool = False


@dataclass(slots=True, eq=False)
class Row:
    """One with no values and no step holds a score that could not be read.

    Attributes:
        label: What goes in front of its names, where another line's would be the same. `task` always does.
        text: The message, if it has no step.
        is_described: Whether a layout read it.
        trial: The number of its trial or fold, if its run has several.
        printed: For one of Hugging Face's dicts, its numbers and its place among the progress bars.
        step: Its step in its run, once that is known.
    """

    line: int
    family: Family
    values: Sequence[float]
    names: dict[str, str]
    count: Count | None = None
    label: str = ""
    task: str = ""
    text: str = ""
    is_described: bool = False
    is_mean: bool = False
    is_of_a_bar: bool = False
    trial: str = ""
    printed: Printed | None = None
    step: int | None = None

    @property
    def is_counted(self) -> bool:
        return bool(self.count or self.printed)

    @property
    def keys(self) -> list[str]:
        return [joined(self.task, pair.key) for pair in self.family.pairs]

    def add_label(self, label: str) -> None:
        if self.count:
            self.label = "_".join(filter(None, [label, self.label]))
        else:
            self.task = joined(label, self.task)

    def is_training(self) -> bool:
        return bool(self.printed or (self.count and self.family.has_objective))

    def is_a_result(self) -> bool:
        """Whether it would be one even in a log that has no training in it."""
        if self.is_counted or self.is_described:
            return True
        # A seed alone beside a reward may be an episode's.
        is_a_runs = "seed" in self.names and (len(self.names) > 1 or not self.family.has_objective)
        scores = filter(words.is_score, self.keys)
        return any(words.is_evaluation(key) or (is_a_runs and words.is_result(key)) for key in scores)


def joined(*parts: str) -> str:
    return "/".join(filter(None, parts))


def is_a_step(value: float) -> bool:
    return value % 1 == 0 and abs(value) < limits.STEP


def read_row(line: int, prefix: str, message: str, context: str = "", epoch: int | None = None) -> Row | None:
    """`prefix` is what a logger put before the message. `context` and `epoch` are from the headings above."""
    text, entries = dicts.split(message)
    text = _LEAD_UP.sub(lambda found: " " if words.is_score(found.string[: found.start()][-40:]) else found[0], text)
    shape, numbers = shape_of("\n".join([*_TAG.findall(prefix), text]) if "[" in prefix else text)
    values = [value for value in map(from_text, numbers) if value is not None]
    if len(values) < len(numbers) or not (values := [*values, *entries.values()]):
        return None
    family, count = family_of(shape, tuple(map(str.isdigit, numbers)), tuple(entries), context), None
    if counter := family.step:
        step, planned = (
            values[counter.place] * _THOUSANDS.get(counter.unit, 0.5),
            values[counter.place + counter.has_total],
        )
        if step < 0 or not (is_a_step(step) and (is_a_step(planned) or not counter.has_total)):
            return None
        outer = epoch if family.outer is None else values[family.outer]
        count = Count(family.counter, int(step), int(planned * counter.has_total) or None, outer, bool(family.split))
    elif not (family.pairs or family.states_a_score):
        return None
    names = {key: numbers[name] if isinstance(name, int) else name for key, name in family.names.items()}
    return Row(line, family, array("d", [values[pair.place] for pair in family.pairs]), names, count, family.label)
