"""A shard's lines as records whose long arrays are NumPy arrays."""

import codecs
import os
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import orjson

from warehouse.ingest import limits
from warehouse.ingest.parsing.json_text import loads
from warehouse.ingest.readers.tokens.scanner import HAS_KERNEL, Array, Text, scan_array

Record = dict[str, Any]

ARRAYS: dict[str, "np.dtype[Any]"] = {
    **dict.fromkeys(["trainer_logprobs", "vllm_logprobs"], np.dtype(np.float32)),
    **dict.fromkeys(["response_mask", "prompt_mask"], np.dtype(np.bool_)),
    **dict.fromkeys(
        ["input_token_ids", "token_ids", "rollout_sample_ids", "model_steps", "attention_mask"], np.dtype(np.int32)
    ),
}
_KIND_NAMES = {"f": "numbers", "i": "integers", "b": "booleans"}
_ARRAY_START = re.compile(rf'"({"|".join(ARRAYS)})" ?: ?\['.encode())
_SECOND_ITEM = re.compile(rb"\d+, ?")
_STAND_IN, _STAND_IN_TEXT = "\0array", b'"\\u0000array"'
_BUFFER_BYTES = 4 * limits.MIB


class BadRecordError(ValueError):
    """A line is cut, or its parts disagree. The message says how."""


def parse_line(text: Text, start: int, end: int) -> Record:
    is_fast = HAS_KERNEL and os.environ.get("WAREHOUSE_TOKEN_PARSER") != "plain"
    return (is_fast and parse_fast(text, start, end)) or parse_plain(bytes(text[start:end]))


def parse_fast(text: Text, start: int, end: int) -> Record | None:
    """Scan the long arrays in place, and parse what is left as JSON. None if anything is out of the ordinary."""
    arrays: Record = {}
    rest = []
    shifted_text: Text = b""
    found: tuple[Array, int] | None
    while match := _ARRAY_START.search(text, start, end):
        key = match[1].decode()
        # In a line of one row, `token_ids` repeats the text of `input_token_ids` from its second item on.
        if key == "token_ids" and shifted_text and text.startswith(shifted_text, match.end(), end):
            found = arrays["input_token_ids"][1:], match.end() + len(shifted_text)
        else:
            found = scan_array(text, match.end(), end, ARRAYS[key])
        if found is None or key in arrays:
            return None
        rest.append(text[start : match.end() - 1])
        arrays[key], start = found
        if key == "input_token_ids" and (second := _SECOND_ITEM.match(text, match.end(), start)):
            shifted_text = text[second.end() : start]
    try:
        record = orjson.loads(_STAND_IN_TEXT.join([*rest, text[start:end]]))
    except ValueError:
        return None
    # Each array must have been a field of the record itself, and no such field may have been missed.
    if not isinstance(record, dict) or any(record.get(key) != (_STAND_IN if key in arrays else None) for key in ARRAYS):
        return None
    return record | arrays


def parse_plain(line: bytes) -> Record:
    try:
        record = loads(line)
    except ValueError:
        is_cut = not line.rstrip().endswith(b"}")
        raise BadRecordError("the line is cut short" if is_cut else "the line is not valid JSON") from None
    if not isinstance(record, dict):
        raise BadRecordError("the line is not a JSON object")
    return record | {key: to_array(key, record[key]) for key in ARRAYS if record.get(key) is not None}


def to_array(key: str, values: Any) -> Array:
    """A list, or an array of any type, in the type that `key` has, provided that no value is lost on the way."""
    dtype = ARRAYS[key]
    problem = BadRecordError(f"{key} is not a flat array of {_KIND_NAMES[dtype.kind]}")
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "fiub":
        allowed = {int, float, bool} if dtype.kind == "b" else {int, float, type(None)}
        if not isinstance(values, list | np.ndarray) or not set(map(type, values)) <= allowed:
            raise problem
        try:
            values = np.array(values, np.float64)
        except OverflowError:
            raise problem from None
    with np.errstate(all="ignore"):
        typed = values.astype(dtype)
    if dtype.kind != "f" and not np.array_equal(typed, values):
        raise problem
    return typed


def line_spans(stream: Any) -> Iterator[tuple[int, bytearray | None, int, int]]:
    """Each line's number, and its place in a buffer that is then used again. No buffer if the line is too long."""
    buffer = bytearray(_BUFFER_BYTES)
    number, filled, is_too_long = 1, 0, False
    while count := stream.readinto(memoryview(buffer)[filled:]):
        start = len(codecs.BOM_UTF8) if number == 1 and buffer.startswith(codecs.BOM_UTF8) else 0
        searched, filled = filled, filled + count
        while (end := buffer.find(b"\n", max(start, searched), filled)) >= 0:
            yield number, None if is_too_long else buffer, start, end
            number, start, is_too_long = number + 1, end + 1, False
        filled -= start
        with memoryview(buffer) as view:
            view[:filled] = view[start : start + filled]
        if filled >= limits.LINE_BYTES:
            filled, is_too_long = 0, True
        elif filled == len(buffer):
            buffer = buffer + bytes(len(buffer))
    if filled or is_too_long:
        yield number, None if is_too_long else buffer, 0, filled
