"""TensorFlow's record framing: a length, its checksum, the data, and the data's checksum."""

import re
import struct
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from warehouse.ingest import limits

_HEADER = struct.Struct("<QI")
_HEADER_BYTES, _FOOTER_BYTES = 12, 4
_CHUNK_BYTES = 2 * limits.MIB
# A length that is not 0 and is under 16 MiB.
_LIKELY_HEADER = re.compile(rb"(?=(?!\0\0\0)...\0{5}....)", re.DOTALL)


class Batch(NamedTuple):
    """Records whose checksums hold, as spans of `data`, with their numbers in the file, from 1."""

    data: bytes
    numbers: NDArray[np.int64]
    start: NDArray[np.int64]
    end: NDArray[np.int64]


def stated_length(header: bytes) -> int | None:
    """The length that a record's first twelve bytes give, if their checksum holds."""
    from google_crc32c import value as crc32c

    if len(header) < _HEADER_BYTES:
        return None
    length, checksum = _HEADER.unpack_from(header)
    return length if _masked(crc32c(header[:8])) == checksum else None


def batches(stream: IO[bytes], on_damage: Callable[[str, int], None]) -> Iterator[Batch]:
    """All whole records. After damage, reading goes on from the next header whose checksum holds."""
    data, n_read, is_lost, wanted = b"", 0, False, _CHUNK_BYTES
    while chunk := stream.read(wanted):
        data += chunk
        position, wanted = 0, _CHUNK_BYTES
        runs = []
        while True:
            if is_lost:
                position, is_lost = _next_header(data, position)
            bounds, checksums = ([position], []) if is_lost else _frame(data, position)
            runs.append((bounds, checksums, n_read + 1))
            position, n_read = bounds[-1], n_read + len(checksums)
            length = stated_length(data[position : position + _HEADER_BYTES])
            if is_lost or length is not None or position + _HEADER_BYTES > len(data):
                break
            n_read, is_lost = n_read + 1, True
            on_damage("the file is damaged here; reading went on from the next whole record", n_read)
        yield _verified(data, runs, on_damage)
        data = data[position:]
        if length is not None and not is_lost:
            missing = _HEADER_BYTES + length + _FOOTER_BYTES - len(data)
            wanted = max(wanted, missing)
            # Only a graph or a video is this long, so it is passed over and never held in memory.
            if length > limits.LINE_BYTES:
                if not _skip(stream, missing):
                    break
                data, n_read, wanted = b"", n_read + 1, _CHUNK_BYTES
    if data and not is_lost:
        on_damage("the last record is cut; all before it were read", n_read + 1)


def _frame(data: bytes, position: int) -> tuple[list[int], list[int]]:
    """The bounds of the records that follow each other from here, and each one's computed checksum."""
    from google_crc32c import value as crc32c

    bounds, size = [position], len(data)
    checksums: list[int] = []
    lengths: dict[bytes, int] = {}  # a file has few different lengths, so each header is checked once
    while True:
        start = position + _HEADER_BYTES
        length = lengths.get(header := data[position:start])
        if length is None:
            if (length := stated_length(header)) is None:
                return bounds, checksums
            lengths[header] = length
        end = start + length
        if (position := end + _FOOTER_BYTES) > size:
            return bounds, checksums
        checksums.append(crc32c(data[start:end]))
        bounds.append(position)


def _verified(
    data: bytes, runs: list[tuple[list[int], list[int], int]], on_damage: Callable[[str, int], None]
) -> Batch:
    parts = []
    for bounds, checksums, first in runs:
        edges = np.array(bounds, np.int64)
        parts.append((np.arange(first, first + len(checksums)), edges[:-1], edges[1:], np.array(checksums, np.int64)))
    numbers, start, end, computed = map(np.concatenate, zip(*parts, strict=True))
    start, end = start + _HEADER_BYTES, end - _FOOTER_BYTES
    stored = np.ndarray(max(len(data) - 3, 0), "<u4", data, strides=(1,))[end]
    is_sound = _masked(computed) == stored
    for number in numbers[~is_sound].tolist():
        on_damage("this record fails its checksum, and was left out", number)
    return Batch(data, numbers[is_sound], start[is_sound], end[is_sound])


def _next_header(data: bytes, position: int) -> tuple[int, bool]:
    """Where to go on from, and whether a header is still to be found."""
    for candidate in _LIKELY_HEADER.finditer(data, position):
        if stated_length(data[candidate.start() : candidate.start() + _HEADER_BYTES]) is not None:
            return candidate.start(), False
    return max(position, len(data) - _HEADER_BYTES + 1), True


def _skip(stream: IO[bytes], count: int) -> bool:
    while count > 0 and (chunk := stream.read(min(count, _CHUNK_BYTES))):
        count -= len(chunk)
    return count <= 0


def _masked(checksum: Any) -> Any:
    return ((checksum >> 15 | checksum << 17) + 0xA282EAD8) & 0xFFFFFFFF
