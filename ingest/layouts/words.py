"""What names mean, from `seeds/name_words.csv`. Only proposals ask: a layout is run without any of it."""

import re
from collections.abc import Collection, Iterable
from fnmatch import translate
from functools import cache, lru_cache
from math import frexp

from warehouse.ingest import columns
from warehouse.ingest.columns import plain
from warehouse.ingest.words import seed_rows

_NAMING = ("project", "arm", "algorithm", "model", "run", "seed", "trial", "metric", "value", "task", "task_if_varied")
_WORD = re.compile(r"[a-z]+[0-9]*[a-z]?(?![a-z])|[a-z]+|[0-9]+")
_CONFIG_PREFIX = re.compile(
    r"(?:(?:config|cfg|params?|hparams?|hyperparam\w*|args|_?meta)[./])+|param_|cfg_|(?-i:env_(?=[A-Z]))", re.IGNORECASE
)


@cache
def listed(meaning: str) -> tuple[str, ...]:
    return next(tuple(row["words"].split()) for row in seed_rows("name_words") if row["meaning"] == meaning)


@cache
def _whole_names(meaning: str) -> re.Pattern[str] | None:
    is_by_name = any(row["meaning"] == meaning and row["matches"] == "name" for row in seed_rows("name_words"))
    return re.compile("|".join(map(translate, listed(meaning)))) if is_by_name else None


@lru_cache(maxsize=1 << 16)
def words_of(name: str) -> tuple[str, ...]:
    """`val`, `top1` and `acc`, from `valTop1_Acc`."""
    return tuple(_WORD.findall(re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", "_", name[:300]).lower()))


@lru_cache(maxsize=1 << 16)
def means(name: str, *meanings: str) -> bool:
    """Whether a name has one of these meanings. Some are for whole names, and some for any word in a name."""
    return any(
        names.match(plain(name[:300]))
        if (names := _whole_names(meaning))
        else not {*words_of(name), "".join(words_of(name))}.isdisjoint(listed(meaning))
        for meaning in meanings
    )


def share(names: Collection[str], *meanings: str) -> float:
    """The fraction of the names that have one of these meanings."""
    return sum(means(name, *meanings) for name in names) / max(len(names), 1)


@lru_cache(maxsize=1 << 16)
def only(name: str, *meanings: str) -> bool:
    """Whether a name has no words but those of these meanings."""
    known = _all_of(meanings)
    return name.lower() in known or known.issuperset(re.findall(r"[^-_./ ]+", name.lower()))


@cache
def _all_of(meanings: tuple[str, ...]) -> frozenset[str]:
    return frozenset(word for meaning in meanings for word in listed(meaning))


def find(names: Iterable[str], wanted: Iterable[str]) -> str | None:
    """The first of the wanted names that is there, as it is spelled there."""
    spelled = {plain(name): name for name in reversed(list(names))}
    return next((spelled[name] for name in wanted if name in spelled), None)


@lru_cache(maxsize=4096)
def is_known(name: str) -> bool:
    """Whether a field is named as a step, a clock or a label is."""
    return means(name, *_NAMING) or columns.step_key([name]) is not None or columns.clock_of(name) is not None


def is_counter(name: str) -> bool:
    """Whether a name ends as a step's does: `eval_steps`, `xs`, `num_frames`."""
    last = plain(name).rpartition("_")[2]
    return means(last, "axis") or any(columns.step_key([each]) for each in (name, last, last.removesuffix("s")))


@lru_cache(maxsize=4096)
def is_label(name: str) -> bool:
    """Whether a field's cells are names, even where they look like numbers."""
    may_be_numbers = means(name, "value") or plain(name) in ("config", "model", "env", "agent", "run", "metric")
    return means(name, *_NAMING) and not may_be_numbers


@lru_cache(maxsize=4096)
def is_setting(name: str) -> bool:
    """One with a slash, such as `completions/max_length`, was logged, and `best_lr` was found."""
    return "/" not in name and means(name, "setting") and not means(name, "outcome")


def gives_a_setting(name: str) -> bool:
    """`lr0.1` or `r8`, and not `stage2`."""
    found = re.fullmatch(r"(\D+?)[-_=]?\d[\d.e-]*", name)
    return bool(found and (is_setting(found[1]) or found[1] in ("r", "rank")))


@lru_cache(maxsize=4096)
def is_score(name: str) -> bool:
    return means(name, "score") and not is_setting(name)


@lru_cache(maxsize=4096)
def config_key(name: str) -> str | None:
    """`lr`, for a field that is marked as config: `config.lr`, `params/lr`."""
    prefix = _CONFIG_PREFIX.match(name)
    return name[prefix.end() :].replace("/", ".") if prefix else None


@lru_cache(maxsize=4096)
def is_round(value: float) -> bool:
    """People choose numbers like 8, 0.0003 or 1/32. A measurement has more digits."""
    return type(value) is int or value.is_integer() or float(f"{value:.3g}") == value or frexp(value)[0] == 0.5
