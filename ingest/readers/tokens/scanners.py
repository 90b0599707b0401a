"""Two fast ways to turn the text of one flat JSON array into NumPy. Each returns None unless it is sure."""

import threading
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Text = bytes | bytearray
# Given the text, the place of the array's first item, the line's end and a type: the array, and the place after it.
Scanner = Callable[[Text, int, int, "np.dtype[Any]"], tuple[Array, int] | None]

_MOST_MASK_RUNS = 4096


class _Scratch(threading.local):
    """Memory that is used again for every array, as fresh pages cost more than parsing does."""

    output = np.empty(0, np.uint8)
    parser: Any = None


_scratch = _Scratch()


def scan_with_kernel(text: Text, start: int, end: int, dtype: "np.dtype[Any]") -> tuple[Array, int] | None:
    from warehouse.ingest.readers.tokens._kernel import scan

    # An item and its comma take two bytes or more, and become four or fewer.
    if len(_scratch.output) < 2 * (end - start):
        _scratch.output = np.empty(4 * (end - start), np.uint8)
    if found := scan(text, start, end, dtype.kind, _scratch.output):
        return _scratch.output.view(dtype)[: found[0]].copy(), found[1]
    return None


def scan_with_simdjson(text: Text, start: int, end: int, dtype: "np.dtype[Any]") -> tuple[Array, int] | None:
    after = text.find(b"]", start, end) + 1
    if after <= start + 1:
        return None
    items = text[start - 1 : after]
    try:
        values = {"f": _floats, "i": _integers, "b": _booleans}[dtype.kind](items)
    except (ValueError, TypeError, RuntimeError, OverflowError):
        return None
    return None if values is None else (values, after)


def _numbers(items: Text, of_type: str) -> Any:
    import simdjson

    _scratch.parser = _scratch.parser or simdjson.Parser()
    return _scratch.parser.parse(items).as_buffer(of_type=of_type)


def _floats(items: Text) -> Array | None:
    # simdjson takes no NaN, so a number that no float32 reaches stands in. Its spaces keep it from joining a neighbour.
    n_missing = 0
    for word in (b"NaN", b"null"):
        if word[:1] in items:
            n_before, items = len(items), items.replace(word, b" 9e99 ")
            n_missing += (len(items) - n_before) // (6 - len(word))
    values = np.frombuffer(_numbers(items, "d"), np.float64)
    is_missing = np.abs(values) > 1e38
    if np.count_nonzero(is_missing) != n_missing:
        return None
    return np.where(is_missing, np.nan, values).astype(np.float32)


def _integers(items: Text) -> Array | None:
    wide = np.frombuffer(_numbers(items, "i"), np.int64)
    values = wide.astype(np.int32)
    return values if np.array_equal(values, wide) else None


def _booleans(items: Text) -> Array | None:
    """Walk the runs of `true` and `false`, checking each against the text that it should be."""
    separator = b", " if b" " in items[:8] else b","
    words = b"false" + separator, b"true" + separator
    text, place = items[1:-1] + separator, 0
    values: list[bool] = []
    counts: list[int] = []
    while place < len(text):
        value = text.startswith(b"t", place)
        run_end = text.find(b"f" if value else b"t", place)
        count = ((len(text) if run_end < 0 else run_end) - place) // len(words[value])
        if not count or len(counts) > _MOST_MASK_RUNS or not text.startswith(words[value] * count, place):
            return None
        values.append(value)
        counts.append(count)
        place += count * len(words[value])
    return np.repeat(values, counts)


def available_scanners() -> dict[str, Scanner]:
    """Those that this install has, fastest first."""
    needs = {
        "kernel": (f"{__package__}._kernel", scan_with_kernel),
        "simdjson": ("simdjson", scan_with_simdjson),
    }
    return {name: scanner for name, (module, scanner) in needs.items() if find_spec(module)}
