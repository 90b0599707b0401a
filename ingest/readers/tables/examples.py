"""Tells a list of examples (a dataset's rows, generations, per-question scores) from a list of results."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from warehouse.ingest.parsing.numbers import is_missing, is_number
from warehouse.ingest.readers import columns
from warehouse.ingest.readers.columns import plain
from warehouse.ingest.readers.tables import vocabulary

Rows = Sequence[Mapping[str, Any]]

_ROWS_JUDGED = 20
_LONGEST_REMARK = 300
_TRAINING_METRIC = re.compile(r"(?:.*[/_])?(?:loss|grad_norm|learning_rate)")
_QUESTION = re.compile(
    r"(?:prompt|message|conversation|question|text|input|instruction|problem|query|sentence|document|doc|content|"
    r"context|token)s?|chosen|rejected|input_ids|prompt_tokens|(?:prompt|question|input|text)_.*(?:text|snippet)"
)
_ANSWER = re.compile(
    r"(?:completion|answer|response|resp|filtered_resp|output|solution|generation|prediction)s?|ground_truth|"
    r"response_tokens|model_(?:output|response|answer)|generated(?:_text)?|gold(?:_answer)?|pred(?:icted)?_answer"
)
_EXAMPLE_ID = re.compile(r"(?:doc|example|sample|question|problem|prompt|instance|item|image)_(?:id|idx|index)|qid")
_ANY_ID = re.compile(r"u?id|i|idx|index|(?!(?:run|job|exp|config|trial|model|env|sweep|wandb|arm|case))\w+_(?:id|idx)")
_TRUTH = re.compile(r"(?:true|gold|gt)(?:_label|_class)?|label|target|y_true|actual")
_GUESS = re.compile(r"pred(?:icted|iction)?(?:_label|_class|_prob)?|y_(?:pred|prob|score)|prob(?:ability)?")
_VERDICT = re.compile(r"(?:is_)?correct|passed")
_ARM_NAMES = {name for role in ("arm", "algorithm", "model", "run") for name in vocabulary.ROLES[role]}


def are_examples(rows: Rows) -> bool:
    """Whether rows are about single examples, judged by the first few. Cells may be typed, or all text.

    A column of text does not settle it, since a log may show one sample at each step, and a table of results may say
    where each run's output went. Results have one row for each step or run; examples have many.
    """
    rows = rows[:_ROWS_JUDGED]
    names = list(dict.fromkeys(name for row in rows for name in row))
    step = columns.step_key(names)
    if step and _named(names, _TRAINING_METRIC):
        return False
    if _named(names, _EXAMPLE_ID):
        return True
    seeds = [name for name in names if plain(name) in vocabulary.ROLES["seed"]]
    arms = [name for name in names if plain(name) in _ARM_NAMES]
    words = [name for name in names if _is_mostly_text([row.get(name) for row in rows])]
    has_score = any(vocabulary.is_metric(name) for name in names if name not in words)
    asks, answers = _named(words, _QUESTION), _named(words, _ANSWER)
    if asks or answers:
        # A dataset may give each example a seed of its own, so beside a question a seed alone names no run.
        places = [*filter(None, [step]), *arms, *(seeds if arms or not asks else [])]
        tasks = [name for name in names if plain(name) in (*vocabulary.TASKS, *vocabulary.TASKS_IF_VARIED)]
        is_one_row_each = bool(places) and _are_distinct(rows, [*places, *tasks])
        return not (has_score and is_one_row_each and (len(rows) > 1 or not asks))
    if _named(names, _TRUTH) and _named(names, _GUESS):
        return True
    is_marked = any(all(_is_verdict(row.get(name)) for row in rows) for name in _named(names, _VERDICT))
    if is_marked and _named(names, _ANY_ID):
        return True
    if step or seeds or arms or any(map(vocabulary.is_setting, names)):
        return False
    is_labelled_data = "label" in map(plain, names) and not has_score
    has_prose = (
        any(isinstance(cell, str) and len(cell) > _LONGEST_REMARK for cell in rows[0].values()) if rows else False
    )
    # A bare `id` or `index` of numbers may be the place in a curve.
    ids = [name for name in _named(names, _ANY_ID) if name in words or "_" in plain(name)]
    return is_marked or is_labelled_data or has_prose or any(_are_serial_ids(rows, name) for name in ids)


def is_id(name: str) -> bool:
    return bool(_ANY_ID.fullmatch(plain(name)))


def _named(names: list[str], pattern: re.Pattern[str]) -> list[str]:
    return [name for name in names if pattern.fullmatch(plain(name))]


def _is_mostly_text(cells: list[Any]) -> bool:
    filled = [cell for cell in cells if cell is not None and not (isinstance(cell, str) and is_missing(cell.strip()))]
    texts = [c for c in filled if isinstance(c, list | dict) or (isinstance(c, str) and not is_number(c.strip()))]
    return len(texts) * 2 > len(filled)


def _is_verdict(cell: Any) -> bool:
    return isinstance(cell, bool) or (isinstance(cell, str) and cell.lower() in ("true", "false"))


def _are_distinct(rows: Rows, names: list[str]) -> bool:
    return len({tuple(str(row.get(name)) for name in names) for row in rows}) == len(rows)


def _are_serial_ids(rows: Rows, name: str) -> bool:
    """Ids such as `test-0017` or a hash. Those of runs, such as `baseline`, have no digit, or name a seed."""
    ids = [str(row.get(name)) for row in rows]
    return len(set(ids)) > 1 and all(
        re.search(r"\d", each) and not re.search("seed|run|exp", each.lower()) for each in ids
    )
