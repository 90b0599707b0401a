"""What the words of a console line mean. The lists are in `seeds/name_words.csv`."""

import re
from functools import lru_cache

from warehouse.ingest.columns import training_step_keys
from warehouse.ingest.layouts.words import listed, means, words_of
from warehouse.ingest.words import metric_words

# What a line may count, the most trusted first. A fraction is a count with no name, such as `40/200`.
COUNTER_ROLES = ("step", "iteration", "fraction", "count", "epoch")
_COUNTERS = dict.fromkeys(listed("printed_step"), "iteration") | dict.fromkeys(listed("printed_count"), "count")
_COUNTERS |= {"epoch": "epoch", "ep": "epoch"}
TRAINING = frozenset(metric_words("training_split"))
EVALUATION = frozenset(metric_words("held_out"))
OPENING, CLOSING, PROSE = listed("opening"), listed("closing"), frozenset(listed("prose"))
_FILLERS = EVALUATION | TRAINING | frozenset(listed("filler"))
_TASKS = frozenset(listed("task_name")) - _FILLERS
_RESULTS = frozenset(listed("score")) - _FILLERS - _TASKS - {"rate"} | {"error"}
_HINTS = {"step", "seed", *_COUNTERS, *_RESULTS} - {"it"}
_MARKS = re.compile(r"\d ?/ *+\d|\{['\"]|\.\d++[%,]?\s*+$|f1|\bit\W++\d")
_LETTERS = re.compile(r"[a-z]+")


def may_hold_results(text: str) -> bool:
    """A quick look for a counter, a dict, a result or a last decimal, which spares most lines a full reading."""
    text = text.lower()
    if text.startswith("step") or "loss" in text:
        return True
    return not _HINTS.isdisjoint(_LETTERS.findall(text)) or bool(_MARKS.search(text))


@lru_cache(maxsize=4096)
def counter_role(word: str) -> str | None:
    return "step" if training_step_keys([word]) else _COUNTERS.get(word.lower())


def is_objective(name: str) -> bool:
    return "loss" in name.lower() or means(name, "objective")


def is_result(name: str) -> bool:
    """Whether any of its words is an objective or a score. `kl` and `entropy` are as often in a setting's name."""
    return not _RESULTS.isdisjoint(set(words_of(name)) - {"kl", "entropy"}) or is_objective(name)


@lru_cache(maxsize=4096)
def is_score(name: str) -> bool:
    """`test_accuracy`, `pass@1` and `gsm8k` are results, while `loss_scale` is only about one."""
    endings = (*words_of(name)[-1:], *_LETTERS.findall(name.lower())[-1:])
    return any(word in _RESULTS or word in _TASKS for word in endings)


def is_task(word: str) -> bool:
    """Whether it starts with a well-known benchmark's name."""
    return not _TASKS.isdisjoint(words_of(word)[:1])


def names_a_task(name: str) -> bool:
    return means(name, "task", "task_if_varied")


def names_an_arm(name: str) -> bool:
    return means(name, "arm", "algorithm")


def is_split_or_filler(word: str) -> bool:
    return word.lower() in _FILLERS


def is_closing(name: str) -> bool:
    return name.lower().startswith(CLOSING)


@lru_cache(maxsize=4096)
def is_evaluation(name: str) -> bool:
    """Whether it starts with a word such as `test`, `final` or `gsm8k`."""
    return not EVALUATION.isdisjoint(words_of(name)[:1]) or is_closing(name) or is_task(name)
