"""Tells a list of examples (a dataset's rows, generations, scores by question) from a list of results."""

import re
from collections.abc import Sequence
from functools import cache

from warehouse.ingest import columns
from warehouse.ingest.columns import plain
from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.content import Record
from warehouse.ingest.layouts.layout import Layout
from warehouse.ingest.layouts.template import literal
from warehouse.ingest.parsing.numbers import is_missing, is_number
from warehouse.ingest.words import seed_rows

_LONGEST_REMARK = 300
_ITEM = re.compile(r"item|(?:(?!run|job|exp|config|trial|model|env|sweep|wandb|arm|case|seed)\w+_)?id")
_TEXTS = ("text", "sentence", "document", "context", "conversation", "chosen", "rejected", "input_ids", "reply")


@cache
def sample_fields(*roles: str) -> tuple[str, ...]:
    return tuple(row["name"] for row in seed_rows("sample_fields") if row["role"] in roles)


def is_item(name: str) -> bool:
    """Whether a field is named as one that numbers what was measured, such as `poem_id`."""
    return bool(_ITEM.fullmatch(plain(name)))


def are_examples(rows: Sequence[Record]) -> bool:
    """A field of text does not settle it, since a log may show one sample at each step, and a table of results may say
    where each run's output went. Results have one row for each step or run; examples have many.
    """
    names = list(dict.fromkeys(str(name) for row in rows if isinstance(row, dict) for name in row))
    step = columns.step_key(names)
    if step and any(re.fullmatch(r"(?:.*[/_])?(?:loss|grad_norm|learning_rate)", plain(name)) for name in names):
        return False
    roles = ("arm", "algorithm", "model", "run", "seed", "trial")
    naming = [name for name in names if words.means(words.config_key(name) or name, *roles)]
    tasks = [name for name in names if words.means(name, "task", "task_if_varied")]
    texts = [name for name in names if _is_mostly_text([row.get(name) for row in rows])]
    asks = words.find(texts, [*sample_fields("prompt"), *_TEXTS])
    # With no prompt, `source` and `target` may name a few domains.
    factors = [name for name in texts if not asks and (words.means(name, "condition") or plain(name) == "source")]
    factors = [name for name in factors if 3 * len({str(row.get(name)) for row in rows}) <= len(rows)]
    places = {tuple(str(row.get(name)) for name in (step, *naming, *tasks, *factors) if name) for row in rows}
    has_row_for_each = bool(step or naming) and len(places) == len(rows)
    has_score = any(words.is_score(name) for name in names if name not in texts)
    if any(words.means(name, "question") and (plain(name) != "idx" or not has_row_for_each) for name in names):
        return True
    if asks or words.find(set(texts) - {"label"}, sample_fields("response", "answer", "target")):
        # A dataset may give each example a seed of its own, so beside a question a seed alone names no run.
        is_named = bool(step) or any(not words.means(name, "seed") for name in naming) or not asks
        return not (has_score and has_row_for_each and is_named and (len(rows) > 1 or not asks))
    if has_row_for_each:
        return False
    is_marked = any(
        all(str(row.get(name)).lower() in ("true", "false") for row in rows)
        for name in names
        if plain(name) in sample_fields("verdict")
    )
    is_labelled = words.find(names, ["label", "y_true", *sample_fields("target")]) and (
        not has_score or words.find(names, sample_fields("answer"))
    )
    ids = list(filter(is_item, names))
    has_prose = any(isinstance(cell, str) and len(cell) > _LONGEST_REMARK for row in rows[:1] for cell in row.values())
    if step or naming:
        return is_marked and bool(ids)
    return (
        is_marked
        or bool(is_labelled)
        or has_prose
        or any(_are_serial(rows, name) for name in ids if name in texts or name != "id")
    )


def nested_answers(rows: Sequence[Record]) -> Layout:
    """`rows`, where each question has no score of its own, but a list of answers that have."""
    first, scores = next(iter(rows), {}), sample_fields("score")
    lists = (key for key, cell in first.items() if isinstance(cell, list) and cell and isinstance(cell[0], dict))
    key = None if words.find(first, scores) else next((key for key in lists if words.find(first[key][0], scores)), None)
    return {"rows": [f"{literal(key)}/*"]} if key else {}


def _is_mostly_text(cells: list[object]) -> bool:
    filled = [cell for cell in cells if cell is not None and not (isinstance(cell, str) and is_missing(cell.strip()))]
    texts = [c for c in filled if isinstance(c, list | dict) or (isinstance(c, str) and not is_number(c.strip()))]
    return len(texts) * 2 > len(filled)


def _are_serial(rows: Sequence[Record], name: str) -> bool:
    """Ids such as `test-0017` or a hash. Those of runs, such as `baseline`, have no digit, or name a seed."""
    ids = {str(row.get(name)).lower() for row in rows}
    return len(ids) > 1 and all(re.search(r"\d", each) and not re.search("seed|run|exp", each) for each in ids)
