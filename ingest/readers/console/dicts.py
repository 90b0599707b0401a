"""Lines whose keys may hold any character: printed dicts, and verl's `step:5 - key:value`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from warehouse.ingest.columns import training_step_keys
from warehouse.ingest.parsing import python_literal
from warehouse.ingest.parsing.numbers import from_text

START = re.compile(r"\{['\"]")
_LONGEST_BEFORE_A_DICT = 120
_TRAINER_KEY = re.compile(r"['\"](?:loss|train_runtime|eval_[^'\"]{1,200}|objective/kl)['\"]: ['\"]?[-\dnNiIt]")
_LOSS_KEY = re.compile(r"(?:loss|reward)[^'\"]{0,100}['\"]: ['\"]?[-\dnNiIt]")
_STEP_KEYS = ("global_step/max_steps", "global_step", "step", "iter", "iteration")
# Hugging Face's epoch never comes first.
_OWN_COUNT = re.compile(rf"['\"](?:{'|'.join(_STEP_KEYS)})['\"]: ['\"]?\d|^\{{['\"]epoch['\"]: \d++,")
_COUNTER = re.compile("step|iter|epoch", re.IGNORECASE)
_PLAIN_ENTRY = re.compile(r"'([^'\\]*+)': (-?\d[\d.e+-]*+)")
_PLAIN = re.compile(rf"\{{(?:{_PLAIN_ENTRY.pattern}(?:, |\}}))++")
_VERL = re.compile(r"(step:\d{1,15}) - (.*)")
_WORD = re.compile(r"[\w./+-]+")


def is_trainers(message: str) -> bool:
    """Whether it starts like a dict that Hugging Face's trainer prints, which has no step. Its end may be lost."""
    if not START.match(message) or (_OWN_COUNT.search(message) and message.endswith("}")):
        return False
    return bool(_TRAINER_KEY.search(message) or (_COUNTER.search(message) and _LOSS_KEY.search(message)))


def entries_in(text: str) -> dict[str, str]:
    """Of a text that starts with a dict. A broken one has none."""
    if text.endswith("}") and _PLAIN.fullmatch(text):
        return dict(_PLAIN_ENTRY.findall(text))
    with suppress(ValueError):
        return dict(_flat(python_literal.loads(text[: text.rfind("}") + 1])))
    return {}


def _flat(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flat(inner, f"{path}.{key}" if path else str(key))
    elif path and type(value) in (str, int, float):
        yield path, str(value)


def numbers_in(entries: dict[str, str]) -> dict[str, float]:
    """Transformers 5 prints each number as a string of four digits. ms-swift's `percentage` is only progress."""
    numbers = {key: from_text(text) for key, text in entries.items() if key != "percentage"}
    return {key: value for key, value in numbers.items() if value is not None}


def split(message: str) -> tuple[str, dict[str, float]]:
    """The text that says where its numbers belong, and those numbers by key. Any other message is all text."""
    if verl := _VERL.fullmatch(message):
        return _split_verl(*verl.groups())
    start = START.search(message, 0, _LONGEST_BEFORE_A_DICT)
    entries = entries_in(message[start.start() :]) if start else {}
    # With no step, a dict that has free text is one example.
    if not (start and entries) or (" " in "".join(entries.values()) and not _COUNTER.search(message)):
        return message, {}
    parts = [message[: start.start()], *(f"{key}={entries.pop(key)}" for key in ("seed", "epoch") if key in entries)]
    parts += [f"global_step={entries.pop(key)}" for key in _STEP_KEYS if key in entries][:1]
    numbers = numbers_in(entries)
    parts += [f"{key}={text}" for key, text in entries.items() if key not in numbers and _WORD.fullmatch(text)]
    for key in training_step_keys(numbers):
        del numbers[key]
    return " ".join(parts).strip(), numbers


def _split_verl(text: str, pairs: str) -> tuple[str, dict[str, float]]:
    """A key may hold spaces and colons, since it holds a data set's name."""
    numbers, others = {}, [text]
    for part in pairs.split(" - "):
        key, _, number = part.rpartition(":")
        is_one_key = key and (":" not in key or ":" not in key.partition(" ")[0].partition("/")[0])
        if is_one_key and (value := from_text(number)) is not None:
            numbers[key] = value
        else:
            others.append(part)
    return " | ".join(others), numbers
