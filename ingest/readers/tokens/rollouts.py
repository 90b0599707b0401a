"""open-instruct's rollout records, which give the reward, advantage and finish reason of the shards' rollouts."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.facts import Facts
from warehouse.ingest.lake.schema import TABLES
from warehouse.ingest.parsing.json_text import loads
from warehouse.ingest.reader import Reader
from warehouse.ingest.readers.samples.open_instruct import land_rollouts
from warehouse.ingest.readers.tokens.names import tokens_log
from warehouse.ingest.source import Source

_NAME = re.compile(r"(?:(.+?)_)??(filtered_)?rollouts_\d+(?!\w|.*rollouts_\d)")
_TOKEN_LISTS = re.compile(rb'"(?:prompt|response)_tokens"\s*:\s*\[')
_KEYS = (b'"sample_idx"', b'"prompt_idx"')


def recognises(source: Source) -> bool:
    head = source.head
    if not head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{"):
        return False
    has_indexes = all(key in head for key in _KEYS)
    if _NAME.match(source.name):
        return has_indexes or bool(_TOKEN_LISTS.search(head)) or (b'"sample_idx"' in head and b'"reward"' in head)
    return has_indexes and bool(_TOKEN_LISTS.search(head))


def read(source: Source, facts: Facts) -> None:
    name = _NAME.match(source.name)
    log = facts.add_log(tokens_log(name[1] if name else None))
    if source.is_preview:
        return
    is_filtered = bool(name and name[2]) or source.path.endswith(f"/filtered/{source.path.rpartition('/')[2]}")
    rows = []

    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        for line, text in source.lines(facts.issue):
            if text.strip():
                try:
                    record = _record(text)
                    rows.append({"load_id": facts.load_id, "line": line, "is_filtered": is_filtered, **_row(record)})
                except ValueError as error:
                    facts.issue(str(error), line)
                else:
                    yield line, record

    land_rollouts(source, facts, log, records(), were_trained_on=not is_filtered)
    if not rows:
        raise UnreadableError("none of its lines is a whole rollout record")
    facts.add_table("rollout_records", pa.Table.from_pylist(rows, TABLES["rollout_records"]))


def _record(text: str) -> dict[str, Any]:
    try:
        record = loads(text)
    except ValueError:
        raise ValueError("the line is not valid JSON" if text.endswith("}") else "the line is cut short") from None
    if not isinstance(record, dict) or None in (_index(record.get("step")), _index(record.get("sample_idx"))):
        raise ValueError("the line has no step or no sample_idx, so it matches no rollout")
    return record


def _row(record: dict[str, Any]) -> dict[str, Any]:
    return {
        **{key: _index(record.get(key)) for key in ("step", "sample_idx", "prompt_idx")},
        **{key: _number(key, record.get(key)) for key in ("reward", "advantage")},
        **{key: _text(record.get(key)) for key in ("finish_reason", "dataset")},
        **{f"n_{key}": _length(record.get(key)) for key in ("prompt_tokens", "response_tokens")},
    }


def _index(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 1 << 31 else None


def _number(key: str, value: Any) -> float | None:
    if value is not None and not isinstance(value, int | float):
        raise ValueError(f"{key} is not a number")
    return None if value is None else float(value)


def _text(value: Any) -> str | None:
    # `dataset` is a list where a prompt has several verifiers.
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    return None if value is None else json.dumps(value)


def _length(value: Any) -> int | None:
    return len(value) if isinstance(value, list) else None


READER = Reader("token_rollouts", recognises, read, order=12)
