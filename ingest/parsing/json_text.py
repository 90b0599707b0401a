"""JSON as Python writes it, with bare NaN and Infinity."""

import json
from typing import Any

import orjson


def loads(text: str | bytes) -> Any:
    """Parse one value, or raise `ValueError`. orjson is several times faster, but takes only standard JSON."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        try:
            return json.loads(text)
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
