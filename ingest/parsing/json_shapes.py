"""Most lines of a log have the same keys. Those are parsed as structs, and their numbers packed with no dict made."""

import re
import struct
from collections.abc import Iterable, Iterator
from functools import lru_cache
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from warehouse.ingest.parsing.frame import FrameBuilder, tidy

# An object's keys, each with `_NUMBER`, `Any`, or the shape of the object under it.
Shape = tuple[tuple[str, Any], ...]
Lines = Iterable[tuple[int, bytes]]

_NUMBER, _DEEPEST = float | bool, 4
# msgspec takes no NaN, so this number stands in for it.
_NAN_TEXT = b"-1.23456789e-299"
_NAN_BYTES, _REAL_NAN = struct.pack("d", float(_NAN_TEXT)), struct.pack("d", np.nan)
# A struct cannot have a key with one of these.
_ESCAPED = re.compile(r'["\\\x00-\x1f\ud800-\udfff]')


def shape_of(record: dict[str, Any], builder: FrameBuilder, prefix: str = "", depth: int = 0) -> Shape:
    def kind_of(name: str, cell: Any) -> Any:
        if type(cell) not in (float, int, dict) or builder.is_label(name):
            return Any
        if type(cell) is dict:
            return shape_of(cell, builder, builder.prefix_under(name, depth), depth + 1) or Any
        return _NUMBER

    if depth > _DEEPEST or _ESCAPED.search("".join(record)):
        return ()
    return tuple((key, kind_of(prefix + tidy(key), cell)) for key, cell in record.items())


def take_lines(lines: Lines, shape: Shape, builder: FrameBuilder) -> Lines:
    """Adds the lines that have this shape, and yields the others."""
    decode, leaves = _decoder(shape).decode, list(_leaves(shape, builder))
    numeric = [path for _, path, kind in leaves if kind is _NUMBER]
    if len(numeric) < 2:
        yield from lines
        return
    is_flat = all(kind is _NUMBER and "." not in path for _, path, kind in leaves)
    numbers_of = msgspec.structs.astuple if is_flat else attrgetter(*numeric)
    pack = struct.Struct(f"{len(numeric)}d").pack
    others = [(name, path, attrgetter(path), list[Any]()) for name, path, kind in leaves if kind is not _NUMBER]
    builder.expect(name for name, _, _ in leaves)
    # A line that is yielded may become any number of rows, which lie between the stretches of those taken here.
    packed, all_lines, n_nan = [], builder.lines, 0
    rows, start = list[int](), len(all_lines)
    for line, text in lines:
        # Searching for NaN takes long, so only the line after a misfit or a NaN is searched beforehand.
        n_nan = n_nan and text.count(b"NaN")
        try:
            record = decode(text.replace(b"NaN", _NAN_TEXT) if n_nan else text)
            numbers = pack(*numbers_of(record))
            if n_nan and numbers.count(_NAN_BYTES) != n_nan:
                raise ValueError("a NaN is in a text")
        except (ValueError, RecursionError):
            rows += range(start, len(all_lines))
            yield line, text
            n_nan, start = 1, len(all_lines)
            continue
        all_lines.append(line)
        packed.append(numbers.replace(_NAN_BYTES, _REAL_NAN) if n_nan else numbers)
        for _, _, get, cells in others:
            cells.append(get(record))
    taken = np.append(np.array(rows, np.int64), np.arange(start, len(all_lines)))
    columns = np.frombuffer(b"".join(packed)).reshape(-1, len(numeric)).T
    for name, values in zip((name for name, _, kind in leaves if kind is _NUMBER), columns, strict=True):
        builder.add_numbers(name, taken, values)
    for name, path, _, cells in others:
        builder.add_values(name, taken, cells, depth=path.count("."))


def _leaves(shape: Shape, builder: FrameBuilder, prefix: str = "", above: str = "") -> Iterator[tuple[str, str, Any]]:
    """Each column's name, its path of attributes in a struct, and its kind."""
    for place, (key, kind) in enumerate(shape):
        name, path = prefix + tidy(key), f"{above}f{place}"
        if isinstance(kind, tuple):
            yield from _leaves(kind, builder, builder.prefix_under(name, path.count(".")), f"{path}.")
        else:
            yield name, path, kind


@lru_cache(maxsize=64)
def _decoder(shape: Shape) -> "msgspec.json.Decoder[Any]":
    return msgspec.json.Decoder(_struct_type(shape))


def _struct_type(shape: Shape) -> type:
    fields = [(f"f{n}", _struct_type(kind) if isinstance(kind, tuple) else kind) for n, (_, kind) in enumerate(shape)]
    keys = {f"f{n}": key for n, (key, _) in enumerate(shape)}
    return msgspec.defstruct("Row", fields, rename=keys, forbid_unknown_fields=True, gc=False)
