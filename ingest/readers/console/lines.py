"""The kinds of console line that hold numbers."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

from warehouse.ingest.parsing import python_literal
from warehouse.ingest.parsing.pairs import Pair, pairs, to_number

_VERL = re.compile(r"step:(\d{1,15}) - ")
_STEP = re.compile(
    r"(?<![^\s\[|,])(?:global[_ ]step|train_step|step|iter|iteration)(?: ?[:=] {0,12}| {1,12})"
    r"(?P<step>\d{1,3}(?:,\d{3}){1,4}(?!\d)|\d{1,15})(?: ?/ {0,12}(?P<planned>\d{1,15}))?(?=[\s,:|\]]|$)",
    re.IGNORECASE,
)
# What may stand before the step: a symbol, the split, and counters such as the epoch.
_BEFORE_STEP = re.compile(
    r"[^\w#>`\"'*-]{0,8}(?:(?P<split>train|training|eval|evaluation|val|valid|validation|test)\W{1,4})?"
    r"(?P<counters>(?:(?:epoch|rank)[ :=]{1,3}[\d./]{1,24}\W{1,4}){0,2})",
    re.IGNORECASE,
)
_LONGEST_BEFORE_STEP = 120
# A function's arguments in a traceback or a printed script, and a line of `docker build`.
_LOOKALIKE = re.compile(r"\s++\w++=.*[,)]$|Step \d++/\d++ : [A-Z]{3}")
_EPOCH = re.compile(r"epoch[ :=]{1,3}(\d{1,9}(?:\.\d{1,20})?)", re.IGNORECASE)
_SPLIT = re.compile(r"\[(eval|evaluation|val|valid|validation|test)\]", re.IGNORECASE)
_LABEL = re.compile(r"((?:[A-Za-z][\w+.-]{0,100}+:? ){1,3}?) *+(?=[A-Za-z][\w./@-]{0,100}+[:=] ?[-+.\dni])")
_SCORE = re.compile(r"loss|reward|acc(?![a-z])|accuracy|score|bpb|ppl|perplexity|pass@|f1|bleu|rouge", re.IGNORECASE)
_DICT_START = re.compile(r"\{['\"]")
_TRAINER_KEY = re.compile(r"['\"](?:loss|train_runtime|eval_[^'\"]{1,200}|objective/kl)['\"]: ['\"]?[-\dnNiIt]")
_LOSS_KEY = re.compile(r"(?:loss|reward)[^'\"]{0,100}['\"]: ['\"]?[-\dnNiIt]")
_CLOCK_KEY = re.compile(r"['\"](?:epoch|step|global_step)['\"]: ")
_OWN_STEP_KEYS = ("global_step/max_steps", "global_step", "step")


class StepLine(NamedTuple):
    step: int
    planned_steps: int | None
    pairs: list[Pair]


def step_line(prefix: str, message: str) -> StepLine | None:
    """`step:5 - key:value - ...` as verl prints it, or any line that gives a step and then named numbers."""
    if verl := _VERL.match(message):
        return StepLine(int(verl[1]), None, _verl_pairs(message[verl.end() :]))
    if found := _STEP.search(message, 0, _LONGEST_BEFORE_STEP):
        before, after = _BEFORE_STEP.fullmatch(message, 0, found.start()), message[found.end() :]
    elif found := _STEP.search(prefix):
        before, after = _BEFORE_STEP.match(""), message
    if not found or not before or _LOOKALIKE.match(message):
        return None
    if _DICT_START.match(rest := after.lstrip(": ")):
        values = [Pair(*item) for item in _numbers(_parse_dict(rest) or {}).items()]
    else:
        values = list(pairs(after))
    if not values:
        return None
    split = before["split"] or next(iter(_SPLIT.findall(prefix)), "train")
    if not (split := split.lower()).startswith("train"):
        values = [pair if split in pair.key else pair._replace(key=f"{split}/{pair.key}") for pair in values]
    if epoch := _EPOCH.search(before["counters"]) or _EPOCH.search(prefix):
        values.append(Pair("epoch", float(epoch[1])))
    overall = next((pair.value for pair in values if pair.key == "global_step"), -1.0)
    if overall.is_integer() and 0 <= overall < 1e15:
        return StepLine(int(overall), None, [pair for pair in values if pair.key != "global_step"])
    return StepLine(int(found["step"].replace(",", "")), int(found["planned"] or 0) or None, values)


def _verl_pairs(text: str) -> list[Pair]:
    """A key may hold spaces and colons, since it holds a data set's name."""
    found = []
    for field in text.split(" - "):
        key, _, value = field.rpartition(":")
        if key and ":" not in key.partition(" ")[0].partition("/")[0] and (number := to_number(value)) is not None:
            found.append(Pair(key, number))
        else:
            found.extend(pairs(field))
    return found


def labelled_scores(message: str) -> dict[str, float]:
    """`final_eval val_loss:1.88 val_bpb:1.11` as `final_eval/val_loss` and `final_eval/val_bpb`."""
    label = _LABEL.match(message)
    if not label or _STEP.search(message):
        return {}
    name = "_".join(label[1].replace(":", "").split())
    values = list(pairs(message[label.end() :]))
    if not any(_SCORE.search(pair.key) for pair in values):
        return {}
    return {f"{name}/{pair.key}": pair.value for pair in values}


def is_trainer_dict(message: str) -> bool:
    """Whether it starts like a dict that Hugging Face's trainer prints. Its end may be lost."""
    return bool(
        _DICT_START.match(message)
        and (_TRAINER_KEY.search(message) or (_CLOCK_KEY.search(message) and _LOSS_KEY.search(message)))
    )


def trainer_dict(message: str) -> tuple[StepLine | None, dict[str, float]]:
    """A dict that gives its own step as a step line, or else its numbers. A broken dict has neither."""
    printed = _parse_dict(message) or {}
    for key in _OWN_STEP_KEYS:
        if own := re.fullmatch(r"(\d{1,15})(?:\.0)?(?:/(\d{1,15}))?", str(printed.get(key))):
            values = [Pair(*item) for item in _numbers(printed).items() if item[0] not in _OWN_STEP_KEYS]
            return StepLine(int(own[1]), int(own[2] or 0) or None, values), {}
    return None, _numbers(printed)


def _parse_dict(text: str) -> dict[str, Any] | None:
    try:
        value = python_literal.loads(text[: text.rfind("}") + 1])
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def _numbers(printed: dict[str, Any]) -> dict[str, float]:
    """Transformers 5 prints each number as a string of four digits."""
    numbers = {}
    for key, value in printed.items():
        if isinstance(value, str | int | float) and not isinstance(value, bool):
            with suppress(ValueError, OverflowError):
                numbers[key] = float(value)
    return numbers
