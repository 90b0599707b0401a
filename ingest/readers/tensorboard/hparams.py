"""The settings that `add_hparams` writes, which the hparams plugin keeps in a summary's metadata."""

from typing import Any

import numpy as np

from warehouse.ingest.parsing.protobuf_columns import BYTES, FIXED64, VARINT, Buffer, Spans

TAG = b"_hparams_/session_start_info"
# From a summary's metadata down to the entries of a map: plugin data, its content, the session's start, its settings.
_WAY_DOWN = (1, 2, 3, 1)
_NAME, _VALUE = 1, 2  # a map's entry
_NUMBER, _TEXT, _BOOLEAN = 2, 3, 4  # google.protobuf.Value


def settings(buffer: Buffer, metadata: Spans) -> dict[str, Any]:
    entries = metadata
    for field in _WAY_DOWN:
        entries = buffer.fields(entries.start, entries.end).get(field, BYTES)
    in_entries = buffer.fields(entries.start, entries.end)
    named, held = in_entries.get(_NAME, BYTES), in_entries.get(_VALUE, BYTES)
    names = dict(zip(named.parent.tolist(), _texts(buffer, named), strict=True))
    in_values = buffer.fields(held.start, held.end)
    numbers, texts = in_values.get(_NUMBER, FIXED64), in_values.get(_TEXT, BYTES)
    booleans = in_values.get(_BOOLEAN, VARINT)
    # Every number is kept as a double, a seed too.
    as_typed = [
        int(number) if number.is_integer() else number for number in buffer.floats(numbers.start, "<f8").tolist()
    ]
    values = [*as_typed, *_texts(buffer, texts), *map(bool, booleans.number)]
    owners = held.parent[np.concatenate([numbers.parent, texts.parent, booleans.parent])].tolist()
    return {names[owner]: value for owner, value in zip(owners, values, strict=True) if owner in names}


def _texts(buffer: Buffer, spans: Spans) -> list[str]:
    return [text.decode(errors="replace") for text in buffer.slices(spans)]
