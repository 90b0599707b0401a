"""The fast way from the text of one flat JSON array to NumPy: a small C kernel, which an install may lack."""

import threading
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

HAS_KERNEL = False
with suppress(ImportError):
    from warehouse.ingest.readers.tokens._kernel import scan

    HAS_KERNEL = True

Array = NDArray[Any]
Text = bytes | bytearray


class _Scratch(threading.local):
    """Memory that is used again for every array, as fresh pages cost more than parsing does."""

    output = np.empty(0, np.uint8)


_scratch = _Scratch()


def scan_array(text: Text, start: int, end: int, dtype: "np.dtype[Any]") -> tuple[Array, int] | None:
    """The array whose first item is at `start`, and the place after it. None unless the kernel is sure of it."""
    # An item and its comma take two bytes or more, and become four or fewer.
    if len(_scratch.output) < 2 * (end - start):
        _scratch.output = np.empty(4 * (end - start), np.uint8)
    if found := scan(text, start, end, dtype.kind, _scratch.output):
        return _scratch.output.view(dtype)[: found[0]].copy(), found[1]
    return None
