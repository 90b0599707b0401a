"""The word lists in `seeds/`, which the readers and the models both use."""

import csv
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import Path

_ABOVE = Path(__file__).resolve().parents[1]
# The wheel carries the dbt project inside the package; in a checkout it stands at the top.
PROJECT = _ABOVE / "project" if (_ABOVE / "project").is_dir() else _ABOVE
_SEPARATORS = str.maketrans("/.- ", "____")


@cache
def seed_rows(name: str) -> list[dict[str, str]]:
    """The rows of `seeds/NAME.csv`."""
    with (PROJECT / "seeds" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@cache
def metric_words(meaning: str) -> tuple[str, ...]:
    """The words that `seeds/metric_words.csv` gives one meaning, such as `held_out`."""
    return tuple(row["word"] for row in seed_rows("metric_words") if row["meaning"] == meaning)


def is_held_out(name: str) -> bool:
    """Whether a key or a file's name is an evaluation's: `val/loss` and `test_acc` are, and `value` is not."""
    return _has_word(name, "held_out")


def is_timer(key: str) -> bool:
    return _has_word(key, "timer")


@lru_cache(maxsize=4096)
def is_training(key: str) -> bool:
    """Whether a key is a training step's loss, reward or gradient norm, under any trainer's name for it."""
    name, words = key.lower().removeprefix("train/"), metric_words("training")
    if is_held_out(name) or is_timer(name):
        return False
    return any(word in name for word in words) or any(fnmatchcase(name, listed) for listed in _training_keys())


@cache
def _training_keys() -> list[str]:
    return [row["key"] for row in seed_rows("metric_names") if row["metric"] in metric_words("training")]


def _has_word(name: str, meaning: str) -> bool:
    spaced = f"^_{name.lower().translate(_SEPARATORS)}_"
    return any(word in spaced for word in _spaced_words(meaning))


@cache
def _spaced_words(meaning: str) -> list[str]:
    rows = [row for row in seed_rows("metric_words") if row["meaning"] == meaning]
    return [f"^_{row['word']}_" if row["only_at_start"] == "true" else f"_{row['word']}_" for row in rows]
