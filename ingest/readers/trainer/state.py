"""Hugging Face's `trainer_state.json`: the whole history so far, which the trainer writes into each checkpoint."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson
import xxhash

from warehouse.ingest import limits
from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.parsing.json_items import JsonItems
from warehouse.ingest.parsing.json_text import loads
from warehouse.ingest.parsing.numbers import is_plain_number
from warehouse.ingest.parsing.pasted import unpiped
from warehouse.ingest.reader import Facts, Log, Reader, Source
from warehouse.ingest.spellings import CHECKPOINT_FOLDER
from warehouse.ingest.words import is_training

_HISTORY = re.compile(r'"log_history"\s*:\s*\[')
_DOCUMENT_START = re.compile(r'(?:[^{\n]{0,200}\n){0,10}\s*\{\s*"')
_SECOND_DOCUMENT = re.compile(r"\}\r?\n\{")
_SCALAR = re.compile(r'"(\w+)"\s*:\s*(-?[\d.eE+-]+|"[^"\\\n]*")\s*[,}\n]')
# The rest of the state is progress, which differs between seeds and must not pass for a hyperparameter.
_SETTINGS = ("max_steps", "num_train_epochs", "train_batch_size", "logging_steps", "eval_steps", "save_steps")


def recognises(source: Source) -> bool:
    head = unpiped(source.head_text)
    if not _DOCUMENT_START.match(head):
        return False
    # ms-swift's JSONL log ends with a line that repeats the history.
    second = _SECOND_DOCUMENT.search(head)
    return bool(_HISTORY.search(head, 0, second.start() if second else len(head)))


def read(source: Source, facts: Facts) -> None:
    text = unpiped(source.read_text())
    history = _HISTORY.search(text)
    if not history:
        raise UnreadableError("it has no log_history")
    log = facts.add_log(Log("trainer_state", is_append_order=True))
    items = JsonItems(text, history.end(), facts.issue)
    _add_history(log, items, facts)
    items.report_if_unclosed()
    is_whole = items.end is not None and items.end < len(text)
    state = _state(text[: history.end()] + "]", text[items.end :] if is_whole else None, facts)
    if not log.points:
        facts.issue("its log_history holds no metrics", remedy="Set logging_steps below the length of the run.")
    log.add_config({key: state[key] for key in _SETTINGS if state.get(key) is not None})
    if isinstance(state.get("trial_params"), dict):
        log.add_config(state["trial_params"])
    _add_progress(log, source, _whole(state.get("global_step")), _whole(state.get("max_steps")))


def _add_history(log: Log, items: JsonItems, facts: Facts) -> None:
    digest = xxhash.xxh3_64()
    log.row_digests = []
    rows = []
    for line, row in items:
        step = _whole(row.get("step")) if isinstance(row, dict) else None
        if step is None:
            facts.issue("this row of log_history has no whole-number step", line)
            continue
        values = dict(sorted(_numbers(row)))
        # Hashed as parsed, so that layout and key order make no difference.
        digest.update(orjson.dumps([ascii(list(values)), list(values.values())]))
        log.row_digests.append(digest.intdigest() >> 1)
        values.pop("step", None)
        rows.append((line, step, values))
        if "train_runtime" in values:
            log.status = "finished"
        elif "loss" in values:
            log.status = None  # training went on after an earlier end
    # TRL's RLOO trainer once left the step at 0 throughout.
    if len(rows) > 2 and not any(step for _, step, _ in rows) and all(any(map(is_training, row[2])) for row in rows):
        log.step_basis = "row_order"
        rows = [(line, place, values) for place, (line, _, values) in enumerate(rows, 1)]
    for row in rows:
        log.add_row(*row)


def _numbers(row: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, float]]:
    for key, value in row.items():
        kind = type(value)
        if kind is float or (kind is int and abs(value) < 1e308):
            yield prefix + key, float(value)
        elif kind is dict:
            yield from _numbers(value, f"{prefix}{key}/")
        elif kind is str and is_plain_number(value):
            yield prefix + key, float(value)


def _state(before: str, after: str | None, facts: Facts) -> dict[str, Any]:
    """All but the history. Of a cut file, the scalars that are whole."""
    text = before[before.index("{") :] + (after or "")
    if after is not None:
        try:
            return loads(text[: text.rfind("}") + 1])
        except ValueError:
            facts.issue("the file is cut or broken outside log_history; its history was read")
    state = {}
    for key, value in _SCALAR.findall(text):
        with suppress(ValueError):
            state[key] = loads(value)
    return state


def _add_progress(log: Log, source: Source, step: int | None, max_steps: int | None) -> None:
    log.planned_steps = max_steps if max_steps and max_steps > 0 else None
    if step and log.planned_steps and step >= log.planned_steps:
        log.status = "finished"
    folder = source.path.rpartition("/")[0]
    if named := CHECKPOINT_FOLDER.fullmatch(folder.rpartition("/")[2]):
        log.checkpoints.append({"step": int(named[1]) if step is None else step, "path": folder})
    elif step and log.status != "finished":
        log.checkpoints.append({"step": step})


def _whole(value: object) -> int | None:
    if isinstance(value, str) and re.fullmatch(r"[0-9]{1,15}", value):
        return int(value)
    if isinstance(value, int | float) and abs(value) < limits.STEP and value == int(value):
        return int(value)
    return None


READER = Reader("trainer_state", recognises, read, order=30)
