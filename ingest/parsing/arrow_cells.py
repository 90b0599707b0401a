"""Arrow's columns into a frame."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from warehouse.ingest.parsing.frame import FrameBuilder, Ints


def is_numeric(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


def add_array(builder: FrameBuilder, name: str, rows: Ints, array: pa.Array) -> None:
    kind = array.type
    if pa.types.is_struct(kind) and not builder.is_label(name):
        for child, values in zip(kind, array.flatten(), strict=True):
            add_array(builder, f"{name}/{child.name}", rows, values)
    elif array.null_count == len(array):
        builder.add_texts(name, rows[:0], [])
    elif is_numeric(kind) and not builder.is_label(name):
        rows, values = _present(rows, array)
        builder.add_numbers(name, rows, values.astype(np.float64))  # A copy, so that Arrow can reuse its memory.
    elif is_numeric(kind) or pa.types.is_string(kind) or pa.types.is_large_string(kind):
        add_array(builder, name, rows, array.dictionary_encode())
    elif pa.types.is_dictionary(kind):
        rows, places = _present(rows, array.indices)
        used, places = _compacted(places.astype(np.int64), len(array.dictionary))
        texts = ["" if value is None else str(value) for value in array.dictionary.to_pylist()]
        builder.add_texts(name, rows, [texts[place] for place in used], places)
    elif pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
        rows, ticks = _present(rows, array.view(pa.int64()))
        builder.add_numbers(name, rows, ticks / {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit])
    else:
        builder.add_values(name, rows, array.to_pylist())


def is_present(array: pa.Array) -> NDArray[np.bool_]:
    """`is_valid` would import pyarrow.compute, which takes longer than most sources do."""
    if not array.null_count:
        return np.ones(len(array), bool)
    validity, end = np.frombuffer(array.buffers()[0], np.uint8), array.offset + len(array)
    return np.unpackbits(validity, count=end, bitorder="little")[array.offset :].view(bool)


def _present(rows: Ints, array: pa.Array) -> tuple[Ints, NDArray[Any]]:
    """The cells that are not null. Those whose row is -1 are left out too."""
    values = array.to_numpy(zero_copy_only=False)
    is_kept = is_present(array) & (rows >= 0)
    return (rows, values) if is_kept.all() else (rows[is_kept], values[is_kept])


def _compacted(places: NDArray[Any], size: int) -> tuple[list[int], NDArray[Any]]:
    """A stored dictionary may hold values that no row uses."""
    is_used = np.bincount(places, minlength=size) > 0
    return np.flatnonzero(is_used).tolist(), (np.cumsum(is_used) - 1)[places]
