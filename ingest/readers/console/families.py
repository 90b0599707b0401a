"""The grammar of a console line. Lines that differ only in their numbers are a family, whose shape is read once.

[eval] grpo seed 1   Epoch 2, step 250/1000:   loss 1.5, accuracy=70.5%
label  names         counters                  pairs
"""

import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import dropwhile, takewhile
from typing import NamedTuple

from warehouse.ingest.layouts.words import is_setting
from warehouse.ingest.readers.console import words
from warehouse.ingest.readers.console.fields import Field, fields
from warehouse.ingest.words import is_timer

# A comment or a string in printed code, a function's arguments, a Markdown heading, and a line of `docker build`.
LOOKALIKE = re.compile(
    r"\s*+(?:#(?!#)|[`\"']|\*\*\w|[\w.]++\(\w++=)|\s++(?:\w++=.*[,)]$|return )|Step \0/\0 : [A-Z]{3}"
)
_TEXT_FIELD = re.compile(r"(?<![\w./-])([A-Za-z_]++)(=|: ?(?![a-z]++ \0))(\+?[A-Za-z][\w./+-]*+)(?![:=]),?")
_RUN_NAME = re.compile(r"(?:(?:\w++=)?(.+)[-_/])?(?:seed[-_]?|s)(\d{1,10})", re.IGNORECASE)
_ON_A_TASK = re.compile(r"\s*+((?:[\w@-]++ )?[\w@-]++) on (?:the )?([A-Za-z][\w-]*+)(?: set)?(: .*)")
_LABEL = re.compile(r"(?:[^\W\d][\w+.:-]*+(?: |$)){0,3}")
_MOST_WORDS_IN_A_NAME = 6


class Pair(NamedTuple):
    """`section` is `val` for the accuracy in `val loss 0.6, accuracy 0.7`."""

    key: str
    place: int
    unit: str = ""
    section: str = ""


@dataclass(eq=False)
class Family:
    """What each number of a shape is. With a step and no pairs, it is a heading for the lines below.

    Attributes:
        counter: What its step counts: `step`, `fraction`, `epoch`, or another word as printed, such as `episode`.
        outer: The place of the count around the step, such as the epoch, at each of which the step may start again.
        label: What tells it from other families, such as `teacher` in `[teacher] step 5`, or `final_eval`.
        names: What says which run it is of, as text or as the place of a number.
        states_a_score: Whether a program printed a score here, even one that is in no pair.
    """

    pairs: list[Pair] = field(default_factory=list)
    step: Field | None = None
    counter: str = ""
    outer: int | None = None
    label: str = ""
    split: str = ""
    names: dict[str, str | int] = field(default_factory=dict)
    states_a_score: bool = False

    @cached_property
    def has_objective(self) -> bool:
        return any(words.is_objective(pair.key) for pair in self.pairs)


@lru_cache(maxsize=1024)
def family_of(shape: str, are_whole: tuple[bool, ...], keys: tuple[str, ...], context: str) -> Family:
    """`shape` has a line for each of a logger's tags, then the message. `keys` are a dict's, whose numbers come last.

    `context` is `step` under a heading that gives the step, and `list` under one such as `Final results`.
    """
    *tags, message = shape.split("\n")
    if LOOKALIKE.match(message):
        return Family()
    reading = _Reading(are_whole, keys, has_seed="seed" in shape.lower())
    for tag in tags:
        reading.take_tag(tag)
    rest = reading.take_message(message)
    reading.family.states_a_score = any(_is_score(each) and each.mark for each in rest)
    if reading.counters:
        reading.take_results(rest, message)
    elif rest:
        reading.take_scores(rest, message, context)
    return reading.family


class _Reading:
    """`lead` has the words that stand before the counters and the pairs."""

    def __init__(self, are_whole: tuple[bool, ...], keys: tuple[str, ...], has_seed: bool) -> None:
        self.family = Family()
        self.counters: list[tuple[str, Field]] = []
        self.tags: list[str] = []
        self.tasks: list[str] = []
        self.lead: list[str] = []
        self._are_whole, self._keys, self._has_seed, self._place = are_whole, keys, has_seed, 0

    def take_tag(self, tag: str) -> None:
        n_counters = len(self.counters)
        left = [each for each in self._fields(tag) if not self._take(each, has_counter=False)]
        if not all(each.mark or each.has_decimals for each in left):
            del self.counters[n_counters:]  # in `[Ep 2 B 50]`, the step is a count that is not known
        self.tasks += [word for word in self.lead if word.isalnum() and words.is_task(word)]
        # `[worker3]` says who printed the line.
        self.tags += [word for word in self._labels() if not (word in self.tasks or word[-1].isdigit())]
        self.family.split, self.lead = self._split(), []

    def take_message(self, message: str) -> list[Field]:
        """Returns its fields from the first that is neither a label, a name nor a counter."""
        if (on := _ON_A_TASK.fullmatch(message)) and words.is_score(on[1]):
            self.tasks, message = [*self.tasks, on[2]], on[1] + on[3]
        n_in_tags = len(self.counters)
        rest = list(dropwhile(lambda each: self._take(each, len(self.counters) > n_in_tags), self._fields(message)))
        rest += [Field((key,), place, "=", True) for place, key in enumerate(self._keys, self._place)]
        if late := next(filter(self._is_late_step, rest), None):
            is_plain = rest[0].mark and all(each.is_number for each in rest[: rest.index(late)])
            if self.counters or (is_plain and not words.is_closing(rest[0].name)):
                self.counters.append(("step", rest.pop(rest.index(late))))
        seed = next((each for each in rest if each.is_number and each.name.lower() == "seed"), None)
        if seed and (self.family.names or not self.counters):
            self.family.names["seed"] = rest.pop(rest.index(seed)).place
        return rest

    def _is_late_step(self, each: Field) -> bool:
        """A step may follow the results, as in `loss=0.5 step=7`."""
        has_other = self._labels() or any(role in ("step", "iteration") for role, _ in self.counters)
        return each.is_number and each.name.lower() in ("global_step", "global_step" if has_other else "step")

    def _fields(self, text: str) -> list[Field]:
        start, self._place = self._place, self._place + text.count("\0")
        return list(fields(_TEXT_FIELD.sub(self._take_text, text), self._are_whole, start))

    def _take_text(self, found: re.Match[str]) -> str:
        """A field whose text is a split, a task or an arm: `mode=val`, `dataset=gsm8k`, `method: grpo`."""
        name, mark, text = found[1].lower(), found[2], found[3]
        if words.names_an_arm(name):
            self.family.names[name] = text
        elif text.lower() in words.EVALUATION and (mark == "=" or words.names_a_task(name)):
            self.family.split = text.lower()
        elif not words.names_a_task(name):
            return found[0]
        elif text.lower() not in words.TRAINING:
            self.tasks.append(text)
        return ""

    def _take(self, each: Field, has_counter: bool) -> bool:
        names = self.family.names
        *before, last = map(str.lower, each.words or ("",))
        role = self._role(last) if last else "fraction" if each.has_total else None
        # In `Episode 5, steps: 200`, the second number is a measurement.
        if has_counter and (not each.is_number or role == "count" or not all(map(words.is_split_or_filler, before))):
            return False
        if not each.is_number and (run := _RUN_NAME.fullmatch(each.name)):
            names |= {"seed": run[2]} | ({"arm": run[1]} if run[1] else {})
        elif not each.is_number:
            self.lead += each.words
        elif last == "seed" and words.EVALUATION.isdisjoint(before[-1:]):
            self.lead, self.tags = [*self.tags, *self.lead, *each.words[:-1]], []
            arm = [word for word in self._labels() if not (word.lower() in words.OPENING or words.is_closing(word))]
            names |= {"seed": each.place} | ({"arm": "_".join(arm)} if arm else {})
            self.lead = [word for word in self.lead if word not in arm]
        elif self._has_seed and each.mark and not (has_counter or role) and self._is_a_name(each.name):
            names[each.name] = each.place
        elif role or last in ("seed", "rank"):
            self.lead += each.words[:-1]
            counts_runs = role == "fraction" and self._has_seed and "seed" not in names  # `[3/6] seed=1`
            self.counters += [(role, each)] if role and not counts_runs else []
        else:
            return False
        return True

    def _is_a_name(self, key: str) -> bool:
        """What stands before the seed says which run it is, as `noise` does in `noise=0.1 seed=1 step=5`."""
        is_before_the_seed = "seed" not in self.family.names and "seed" not in key.lower()
        return is_setting(key) or (is_before_the_seed and not (words.is_result(key) or words.is_score(key)))

    def _role(self, word: str) -> str | None:
        """slime numbers its dicts by their own namespace, as in `perf 5: {'perf/time': 9}`."""
        is_own = any(word in words.EVALUATION or key.startswith(f"{word}/") for key in self._keys)
        return words.counter_role(word) or ("count" if is_own else None)

    def _labels(self) -> list[str]:
        return [word for word in self.lead if not words.is_split_or_filler(word)]

    def _split(self) -> str:
        return next((word for word in map(str.lower, self.lead) if word in words.EVALUATION), self.family.split)

    def take_results(self, rest: list[Field], message: str) -> None:
        """Of a line with a counter."""
        family, (role, step) = self.family, min(self.counters, key=_trust)
        pairs = _pairs(rest, self._split())
        if not self._is_believable(role, step, rest, pairs):
            return
        # Of the words before the first result, a benchmark's name is a task, and so is a lone word with a colon.
        for name in (each.name for each in takewhile(lambda each: not each.is_number, rest)):
            if words.is_task(name) or (f"{name}:" in message and not words.is_split_or_filler(name)):
                self.tasks.append(name)
        others = [each for _, each in self.counters if each is not step]
        pairs += [Pair("epoch", each.place) for each in others if pairs and each.name.lower().endswith("epoch")]
        around = [pair.place for pair in pairs if pair.key == "epoch"]
        around += [each.place for each in others if each.place < step.place]
        family.outer = around[0] if around and not step.name.lower().startswith("global") else None
        family.counter = "step" if role == "iteration" else step.words[-1].lower() if role == "count" else role
        family.label = "_".join(self.tags + self._labels() + self.tasks)
        family.step, family.pairs, family.split = step, pairs, self._split()

    def _is_believable(self, role: str, step: Field, rest: list[Field], pairs: list[Pair]) -> bool:
        """Logs also hold notes and a model's own words, such as `Step 2: x = 5`, so loose spellings need evidence."""
        labels = self._labels()
        if len(labels) > 1 or any(map(words.is_closing, labels)):
            return False
        if not pairs:
            return not rest and not labels and role != "fraction"
        is_plain_step = role in ("step", "iteration") and not labels
        if self._keys or (step.has_total and role == "epoch") or (is_plain_step and (step.mark or step.has_total)):
            return True
        if any(words.is_result(pair.key) for pair in pairs):
            return any(each.words and (each.is_tight or each.has_decimals) for each in rest)
        return is_plain_step and all(each.is_tight for each in rest)

    def take_scores(self, rest: list[Field], message: str, context: str) -> None:
        """`Test accuracy: 0.9` and `final_eval val_loss:1.5` have a label, which goes in front of each name."""
        family, first, label, split = self.family, rest[0], self.lead, self._split()
        is_plain = all(words.is_split_or_filler(word) or words.is_task(word) for word in label)
        is_under_a_step = context == "step" and is_plain and not words.is_closing(first.name)
        if _is_unclear(rest, is_plain, is_under_a_step) or not _LABEL.fullmatch(" ".join(label)):
            return
        longer = [*label, *first.words[:-1]]
        if first.is_tight and message[:1].isalpha() and not is_under_a_step and _LABEL.fullmatch(" ".join(longer)):
            label, rest, split = longer, [first._replace(words=first.words[-1:]), *rest[1:]], "" if longer else split
        elif is_plain:
            label = list(filter(words.is_task, label))
        is_listed = context == "list" and len(rest) == 1 and first.is_tight and first.has_decimals and not first.unit
        is_listed = is_listed and not (is_timer(first.name) or is_setting(first.name))
        is_labelled = label and first.is_tight and any(words.is_result(each.name) for each in rest if each.is_number)
        if is_listed or is_labelled or any(map(_is_score, rest)):
            family.pairs = _pairs(rest, split)
            family.label = "/".join(filter(None, [*self.tasks, "_".join(label)]))


def _trust(counter: tuple[str, Field]) -> tuple[int, bool]:
    return words.COUNTER_ROLES.index(counter[0]), not counter[1].name.lower().startswith("global")


def _is_score(each: Field) -> bool:
    return each.has_decimals and words.is_score(each.name)


def _is_unclear(rest: list[Field], has_plain_lead: bool, is_under_a_step: bool) -> bool:
    """A sentence, a line that counts something else, as `Fold 1: acc=0.5` does, or a sum such as `Total loss = 2.5`."""
    first = rest[0]
    if not first.mark:
        is_a_count = not first.has_decimals
        return is_a_count or not has_plain_lead or not all(each.is_number for each in rest)
    is_a_sum = len(first.words) > 1 and not (first.is_tight or is_under_a_step or words.is_evaluation(first.name))
    return is_a_sum or any(each.mark and words.counter_role(each.name) == "step" for each in rest)


def _pairs(printed: list[Field], split: str) -> list[Pair]:
    """The named numbers. A split that stands alone, as in `Val: loss 0.6`, goes in front of the names after it."""
    pairs: dict[tuple[str, str], Pair] = {}
    section, has_marks = "", any(each.mark for each in printed)
    for each in printed:
        first = each.words[0].lower() if each.words else ""
        if first in words.EVALUATION or first in words.TRAINING:
            section = first if first in words.EVALUATION else ""
            split = split if each.is_number else section
        if not (each.is_number and 0 < len(each.words) <= _MOST_WORDS_IN_A_NAME) or each.has_total:
            continue
        is_prose = not words.PROSE.isdisjoint(map(str.lower, each.words))
        if each.mark or not (is_prose or (has_marks and not each.has_decimals and first != "epoch")):
            key, own = (each.name, section) if split in each.name.lower() else (f"{split}/{each.name}", "")
            pairs.setdefault((key, own), Pair(key, each.place, each.unit, own))
    return list(pairs.values())
