"""Writes points in order of key, with those of many sources in one file.

Most questions are about a few metrics of many runs. They read these files in place, and skip the other keys.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import xxhash
from numpy.typing import NDArray

from warehouse.ingest.lake.clocks import Ints
from warehouse.ingest.lake.disk import flush_to_disk
from warehouse.ingest.lake.files import LakeFiles
from warehouse.ingest.lake.manifest import POINTS_PER_FILE, LakeFile, Load, Manifest, files_of
from warehouse.ingest.lake.reading import is_sound, row_groups
from warehouse.ingest.lake.schema import TABLES
from warehouse.ingest.lake.series import NO_STEP

# Earlier releases' files lie outside this folder. Each holds one source, and has no `key_code`.
_FOLDER = "by_key"
# Keys with fewer points than this share a row group.
_LEAST_PER_GROUP = 16_384
# A file with fewer points is merged, once there are too many such.
_SMALL_POINTS, _MOST_SMALL_FILES = POINTS_PER_FILE // 2, 16
# Lines and steps come again from series to series. Up to this length compression sees that, far sooner than deltas do.
_LONGEST_REPEATED = 4096
# A column that cannot be NULL is quicker to write.
_SCHEMA = pa.schema(field.with_nullable(field.name == "step") for field in TABLES["points"])


class LoadPoints(NamedTuple):
    """Some series of one load that share their lines and steps. `values` has a row for each."""

    load_id: int
    series_numbers: list[int]
    key_codes: list[int]
    lines: Ints
    steps: Ints
    values: NDArray[np.float64]


# One series: its key's code, its load, its number, and its lines, steps and values.
_Series = tuple[int, int, int, Ints, Ints, NDArray[np.float64]]


@lru_cache(maxsize=4096)
def key_code(key: str) -> int:
    """Two keys that happen to share a code are read together. That costs time, and changes no answer."""
    return xxhash.xxh32_intdigest(key.encode(errors="replace")) >> 1


def write_points(files: LakeFiles, points: Iterable[LoadPoints]) -> None:
    """Adds one file."""
    points = list(points)
    is_short = all(len(each.lines) <= _LONGEST_REPEATED for each in points)
    for rows in in_row_groups(points):
        files.write("points", rows, _FOLDER, **({"column_encoding": None} if is_short else {}))
    files.end("points", _FOLDER)


def in_row_groups(points: Iterable[LoadPoints]) -> Iterator[pa.Table]:
    by_code: defaultdict[int, list[_Series]] = defaultdict(list)
    for load_id, numbers, codes, lines, steps, values in points:
        for number, code, own in zip(numbers, codes, values, strict=True):
            by_code[code].append((code, load_id, number, lines, steps, own))
    group, n_points = list[_Series](), 0
    for code in sorted(by_code):
        group += by_code[code]
        n_points += sum(len(series[-1]) for series in by_code.pop(code))
        if n_points >= _LEAST_PER_GROUP or not by_code:
            yield _as_table(group)
            group, n_points = [], 0


def _as_table(series: list[_Series]) -> pa.Table:
    codes, load_ids, numbers, lines, steps, values = zip(*series, strict=True)
    sizes, all_steps = list(map(len, values)), np.concatenate(steps, dtype=np.int64)
    columns = [
        _column(np.repeat(np.array(load_ids, np.int64), sizes)),
        _column(np.repeat(np.array(numbers, np.int32), sizes)),
        _column(np.concatenate(lines, dtype=np.int64)),
        _column(all_steps, pa.py_buffer(np.packbits(all_steps != NO_STEP, bitorder="little"))),
        _column(np.concatenate(values, dtype=np.float64)),
        _column(np.repeat(np.array(codes, np.int32), sizes)),
    ]
    return pa.table(columns, schema=_SCHEMA)


def _column(cells: NDArray[np.number], validity: pa.Buffer | None = None) -> pa.Array:
    """`pa.array` would import numpy.ma, which takes longer than landing a log."""
    return pa.Array.from_buffers(pa.from_numpy_dtype(cells.dtype), len(cells), [validity, pa.py_buffer(cells)])


def compact(manifest: Manifest) -> None:
    """Merges the files that small ingests leave, and rewrites those whose points have mostly been replaced."""
    for merged in _to_merge(manifest):
        loads = {load["load_id"]: load for load in manifest.loads.values() if merged.keys() & files_of([load]).keys()}
        files = LakeFiles(manifest.lake)
        series = (each for file in merged.values() for each in _series_in(manifest, file))
        write_points(files, (each for each in series if each.load_id in loads))
        new = files.close()
        flush_to_disk(manifest.lake, (file["path"] for file in new))
        moved: list[Load] = [
            {**load, "files": [*(file for file in load["files"] if file["path"] not in merged), *new]}
            for load in loads.values()
        ]
        manifest.rewrite([*manifest.loads.values(), *moved])


def _to_merge(manifest: Manifest) -> list[dict[str, LakeFile]]:
    """Groups of files, by path, each of which is to become one."""
    n_standing: defaultdict[str, int] = defaultdict(int)
    for load in manifest.loads.values():
        for file in (file for file in load["files"] if file["path"].startswith(f"points/{_FOLDER}/")):
            # At most. A load can have several files, and no point takes under a tenth of a byte.
            n_standing[file["path"]] += min(load["rows"], 10 * file["size"])
    files = files_of(manifest.loads.values())
    small = [path for path, n_points in n_standing.items() if n_points < _SMALL_POINTS]
    # A point takes about 10 bytes.
    is_wasteful = any(files[path]["size"] > 20 * n_standing[path] + (1 << 20) for path in small)
    if len(small) <= _MOST_SMALL_FILES and not is_wasteful:
        return []
    groups: defaultdict[int, dict[str, LakeFile]] = defaultdict(dict)
    n_points = 0
    for path in (path for path in small if is_sound(manifest.lake, files[path])):
        groups[n_points // POINTS_PER_FILE][path] = files[path]
        n_points += n_standing[path]
    return list(groups.values())


def _series_in(manifest: Manifest, file: LakeFile) -> Iterator[LoadPoints]:
    for rows in row_groups(manifest.lake / file["path"]):
        ids, numbers, lines, values, codes = (rows[name].to_numpy() for name in _SCHEMA.names if name != "step")
        steps = rows["step"].fill_null(NO_STEP).to_numpy()
        starts = np.flatnonzero((ids[1:] != ids[:-1]) | (numbers[1:] != numbers[:-1])) + 1
        for start, end in pairwise([0, *starts.tolist(), len(rows)]):
            own = slice(start, end)
            yield LoadPoints(
                int(ids[start]), [numbers[start]], [codes[start]], lines[own], steps[own], values[None, own]
            )
