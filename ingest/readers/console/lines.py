"""The grammar of a console line: a short label, one or more counters, and then names with numbers.

[eval]   Epoch 2, step 250/1000:   loss 1.5, accuracy=70.5%
label    counters                  pairs
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from warehouse.ingest import limits
from warehouse.ingest.parsing.fields import Field, fields
from warehouse.ingest.parsing.numbers import from_text
from warehouse.ingest.readers.console import words

_VERL = re.compile(r"step:(\d{1,15}) - ")
_BRACKETED = re.compile(r"\[([^\[\]]*)\]")
_LOG_LEVEL = re.compile(r"DEBUG|INFO|WARN(?:ING)?|SUCCESS|[IWD]")
_DATE = re.compile(r"\d\d/\d\d \d\d:")
# A comment or a string in printed code, a function's arguments, a Markdown heading, and a line of `docker build`.
_LOOKALIKE = re.compile(r"\s*+(?:#(?!#)|[`\"']|\*\*\w|[\w.]++\(\w++=)|\s++\w++=.*[,)]$|Step \d++/\d++ : [A-Z]{3}")
_CLOSING_LABEL = re.compile(r"((?:[A-Za-z][\w+.-]{0,100}+:? ){1,3}?) *+(?=[A-Za-z][\w./@-]{0,100}+[:=] ?[-+.\dni])")
_MOST_WORDS_IN_A_NAME = 6
_THOUSANDS = {"": 1, "k": 1000, "K": 1000, "M": 1_000_000}


class Pair(NamedTuple):
    """`section` is `val` for the accuracy in `val loss 0.6, accuracy 0.7`."""

    key: str
    value: float
    unit: str = ""
    section: str = ""


class StepLine(NamedTuple):
    """A line that gives a step. With no pairs, it is a heading for the lines below it.

    Attributes:
        counter: What the step counts: `step`, `fraction`, `epoch`, or another word as printed, such as `episode`.
        outer: The count around it, such as the epoch, at each of which the step may start again.
        label: What tells this kind of line from others, such as `teacher` in `[teacher] step 5`.
    """

    step: int
    planned_steps: int | None
    pairs: list[Pair]
    counter: str = "step"
    outer: float | None = None
    label: str = ""
    is_evaluation: bool = False
    seed: int | None = None


class _Start:
    """The part of a line before its first result."""

    def __init__(self) -> None:
        self.counters: list[tuple[str, Field]] = []
        self.labels: list[str] = []
        self.split = ""
        self.seed: int | None = None

    def take(self, field: Field) -> bool:
        """Take a counter, a rank or seed, or a word that stands before them. False for anything else."""
        if field.value is None:
            return not self.counters and self._take_words(field.words)
        name = field.words[-1].lower() if field.words else ""
        role = words.counter_role(name) if name else "fraction" if field.total else None
        if not (role or name in words.PLACES) or not 0 <= field.value < limits.STEP:
            return False
        # In `Episode 5, steps: 200` and `step 5, batch 32`, the second number is a measurement.
        if role == "count" and self.counters:
            return False
        is_before_the_step = not self.counters or all(map(_is_split_or_filler, field.words[:-1]))
        if not is_before_the_step or not self._take_words(field.words[:-1]):
            return False
        if role:
            self.counters.append((role, field))
        elif name == "seed":
            self.seed = int(field.value)
        return True

    def _take_words(self, printed: Iterable[str]) -> bool:
        for word in printed:
            if word.lower() in words.EVALUATION:
                self.split = word.lower()
            elif not _is_split_or_filler(word):
                self.labels.append(word)
        return len(self.labels) <= 1

    def take_prefix(self, prefix: str) -> list[str]:
        """Take the counters and the split from a logger's brackets, and return their other one-word tags."""
        tags = []
        for text in _BRACKETED.findall(prefix):
            if text.isalpha() and text.lower() not in words.EVALUATION:
                tags += [] if _LOG_LEVEL.fullmatch(text) or _is_split_or_filler(text) else [text]
            elif not _DATE.match(text):
                inner = _Start()
                if all(map(inner.take, fields(text))) and (inner.counters or not inner.labels):
                    self.counters += inner.counters
                    self.split = inner.split or self.split
                    self.seed = self.seed if inner.seed is None else inner.seed
                    tags += inner.labels
        return tags


def step_line(prefix: str, message: str) -> StepLine | None:
    """What a line says, if it gives a step. `prefix` is what a logger put before the message."""
    if verl := _VERL.match(message):
        return StepLine(int(verl[1]), None, _verl_pairs(message[verl.end() :]))
    if _LOOKALIKE.match(message):
        return None
    start, remaining = _Start(), fields(message)
    tags = start.take_prefix(prefix) if "[" in prefix else []
    first = next((field for field in remaining if not start.take(field)), None)
    if not start.counters and (first is None or not first.mark):
        return None
    rest = [first, *remaining] if first else []
    if not _take_late_step(start, rest):
        return None
    role, counter = min(start.counters, key=_trust)
    assert counter.value is not None
    step = counter.value * _THOUSANDS.get(counter.unit, 0.5)
    others = [field for _, field in start.counters if field is not counter and field.words]
    pairs = list(_pairs(rest, start.split))
    if not step.is_integer() or not _is_believable(start, role, counter, rest, pairs):
        return None
    if pairs:
        pairs += [Pair("epoch", field.value or 0) for field in others if field.words[-1].lower() == "epoch"]
    return StepLine(
        step=int(step),
        planned_steps=counter.total or None,
        pairs=pairs,
        counter="step" if role == "iteration" else counter.words[-1].lower() if role == "count" else role,
        outer=_outer_count(start, counter, pairs),
        label="_".join(tags + start.labels),
        is_evaluation=bool(start.split),
        seed=start.seed,
    )


def _trust(counter: tuple[str, Field]) -> tuple[int, bool]:
    role, field = counter
    return words.COUNTER_ROLES.index(role), not field.name.lower().startswith("global")


def _take_late_step(start: _Start, rest: list[Field]) -> bool:
    """Take a step that follows the results, as in `loss=0.5 step=7`. Returns whether the line now has a counter."""
    has_step = any(role in ("step", "iteration") for role, _ in start.counters)
    for place, field in enumerate(rest):
        if field.value is None and not start.counters:
            break
        if field.value is not None and field.words and 0 <= field.value < limits.STEP:
            name = field.name.lower()
            if name == "global_step" or (name == "step" and not has_step and not start.labels):
                start.counters.append(("step", rest.pop(place)))
                break
    return bool(start.counters)


def _outer_count(start: _Start, counter: Field, pairs: list[Pair]) -> float | None:
    if counter.name.lower().startswith("global"):
        return None
    epochs = (pair.value for pair in pairs if pair.key == "epoch")
    first = start.counters[0][1]
    return next(epochs, None if first is counter else first.value)


def _is_believable(start: _Start, role: str, counter: Field, rest: list[Field], pairs: list[Pair]) -> bool:
    """Logs also hold notes and a model's own words, such as `Step 2: x = 5`, so loose spellings need more evidence."""
    if any(label.lower().startswith(tuple(words.CLOSING)) for label in start.labels):
        return False
    if not rest:
        return not start.labels and role != "fraction" and (role != "step" or bool(counter.total))
    is_plain_step = role in ("step", "iteration") and not start.labels
    if is_plain_step and (counter.mark or counter.total):
        return bool(pairs)
    if role == "fraction" and start.seed is not None and len(start.counters) == 1:
        return False  # `[3/6] seed=1 reward=0.5` counts the runs of a sweep
    measured = [field for field in rest if field.value is not None and field.words]
    if any(words.is_result(pair.key) for pair in pairs):
        return any(_is_tight(field) or field.has_decimals for field in measured)
    return is_plain_step and bool(pairs) and all(map(_is_tight, rest))


def _pairs(printed: list[Field], split: str = "") -> Iterator[Pair]:
    """The named numbers. A split that stands alone, as in `Val: loss 0.6`, goes in front of the names after it."""
    section = ""
    has_marks = any(field.mark for field in printed)
    for field in printed:
        first = field.words[0].lower() if field.words else ""
        if first in words.EVALUATION or first in words.TRAINING:
            section = first if first in words.EVALUATION else ""
            split = section if field.value is None else split
        if field.value is None or not field.words or field.total or len(field.words) > _MOST_WORDS_IN_A_NAME:
            continue
        is_prose = not words.PROSE.isdisjoint(map(str.lower, field.words))
        if field.mark or not (is_prose or (has_marks and not field.has_decimals and first != "epoch")):
            key = field.name if not split or split in field.name.lower() else f"{split}/{field.name}"
            yield Pair(key, field.value, field.unit, section)


def _verl_pairs(text: str) -> list[Pair]:
    """A key may hold spaces and colons, since it holds a data set's name."""
    found = []
    for part in text.split(" - "):
        key, _, value = part.rpartition(":")
        if key and ":" not in key.partition(" ")[0].partition("/")[0] and (number := from_text(value)) is not None:
            found.append(Pair(key, number))
        else:
            found.extend(_pairs(list(fields(part))))
    return found


def scores_under_heading(prefix: str, message: str) -> list[Pair]:
    """The pairs of a line that holds results and little else, such as `val Loss: 0.6 Acc: 0.7`."""
    if _LOOKALIKE.match(message):
        return []
    start = _Start()
    start.take_prefix(prefix)
    printed = list(fields(message))
    labels = [word for field in printed if field.value is None for word in field.words]
    if not all(map(_is_split_or_filler, labels)) or not any(field.has_decimals for field in printed):
        return []
    pairs = list(_pairs(printed, start.split))
    is_closing = any(pair.key.lower().startswith(tuple(words.CLOSING)) for pair in pairs)
    return pairs if not is_closing and any(words.ends_in_result(pair.key) for pair in pairs) else []


def closing_scores(message: str) -> dict[str, float]:
    """`final_eval val_loss:1.88 val_bpb:1.11` as `final_eval/val_loss` and `final_eval/val_bpb`."""
    label = _CLOSING_LABEL.match(message)
    printed = list(fields(message[label.end() :] if label else message))
    counters = {words.counter_role(field.words[-1]) for field in printed if field.words and field.value is not None}
    if counters & {"step", "iteration"} or (counters - {None} and not label):
        return {}
    if label:
        name = "_".join(label[1].replace(":", "").split())
        pairs = [pair._replace(key=f"{name}/{pair.key}") for pair in _pairs(printed)]
        return {pair.key: pair.value for pair in pairs} if any(words.is_result(field.name) for field in printed) else {}
    # With no label, the first name must say that it is an evaluation: `Test loss 1.2, Test ppl 3.4`.
    pairs = [] if _LOOKALIKE.match(message) or any(field.value is None for field in printed) else list(_pairs(printed))
    is_score = bool(pairs) and words.is_evaluation(pairs[0].key) and any(words.ends_in_result(p.key) for p in pairs)
    return {pair.key: pair.value for pair in pairs} if is_score else {}


def are_evaluation_scores(scores: dict[str, float]) -> bool:
    """Whether closing scores would be results even in a log that has no training in it."""
    return any(words.is_evaluation(key) and words.ends_in_result(key) for key in scores)


def _is_split_or_filler(word: str) -> bool:
    word = word.lower()
    return word in words.EVALUATION or word in words.TRAINING or word in words.FILLERS


def _is_tight(field: Field) -> bool:
    """Written as programs do, `x=5` or `x: 5`, and not as sums are, `x = 5`."""
    return bool(field.mark) and not field.mark.startswith(" ")
