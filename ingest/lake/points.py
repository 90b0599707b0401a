"""Writes points in order of key, with those of many sources in one file.

Most questions are about a few metrics of many runs. They read these files in place, and skip the other keys.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import xxhash
from numpy.typing import NDArray

from warehouse.ingest.groups import grouped
from warehouse.ingest.lake.clocks import Ints
from warehouse.ingest.lake.disk import flush_to_disk
from warehouse.ingest.lake.files import LakeFiles
from warehouse.ingest.lake.manifest import POINTS_PER_FILE, LakeFile, Load, Manifest, files_of
from warehouse.ingest.lake.reading import is_sound, row_groups
from warehouse.ingest.lake.schema import TABLES, Columns
from warehouse.ingest.lake.series import NO_STEP, Block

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


class Series(NamedTuple):
    key_code: int
    load_id: int
    number: int
    lines: Ints
    steps: Ints
    values: NDArray[np.float64]


class LoadPoints:
    """Blocks of one load's series, end to end, so that thousands cost little more to describe or to send than one."""

    def __init__(self, load_id: int, ids: Iterable[tuple[int, int]], blocks: Sequence[Block]) -> None:
        """As many `ids` are taken as there are series. Each is its key's code and its number."""
        self._shapes = [(len(block.keys), len(block.lines)) for block in blocks]
        self.load_id, self._ids = load_id, list(islice(ids, sum(n_keys for n_keys, _ in self._shapes)))
        self._lines = np.concatenate([block.lines for block in blocks])
        self._steps = np.concatenate([block.steps for block in blocks])
        self.values = np.concatenate([each for block in blocks for each in block.values], dtype=np.float64)

    def __iter__(self) -> Iterator[Series]:
        ids, end, place = iter(self._ids), 0, 0
        for n_keys, size in self._shapes:
            own = slice(end, end := end + size)
            lines, steps = self._lines[own], self._steps[own]
            for code, number in islice(ids, n_keys):
                yield Series(code, self.load_id, number, lines, steps, self.values[place : (place := place + size)])

    def described(self) -> Columns:
        """What the table `series` says of each one's points."""
        (n_keys, sizes), lines, steps, values = np.array(self._shapes).T, self._lines, self._steps, self.values
        edges, none = np.append(0, sizes.cumsum()), np.array(None)
        starts = edges[:-1]
        repeats = np.append(False, steps[1:] == steps[:-1])
        repeats[starts] = False
        digests = [xxhash.xxh3_64_intdigest(steps.data[start:end]) >> 1 for start, end in pairwise(edges.tolist())]
        of_blocks = {
            "first_line": np.minimum.reduceat(lines, starts),
            "last_line": np.maximum.reduceat(lines, starts),
            "first_step": np.where(steps[starts] != NO_STEP, steps[starts], none),
            "last_step": np.where(steps[starts] != NO_STEP, steps[edges[1:] - 1], none),
            "n_points": sizes,
            "n_steps": np.add.reduceat(~repeats, starts),
            "n_repeated_steps": np.add.reduceat(repeats & ~np.append(False, repeats[:-1]), starts),
            "steps_digest": np.array(digests),
        }
        columns = {name: cells.repeat(n_keys) for name, cells in of_blocks.items()}
        ends = np.cumsum(columns["n_points"])
        firsts = ends - columns["n_points"]
        is_finite = np.logical_and.reduceat(np.isfinite(values), firsts)
        columns |= {"first_value": values[firsts], "last_value": values[ends - 1]}
        columns["max_value"] = np.where(is_finite, np.maximum.reduceat(values, firsts), none)
        return {name: cells.tolist() for name, cells in columns.items()}


@lru_cache(maxsize=4096)
def key_code(key: str) -> int:
    """Two keys that happen to share a code are read together. That costs time, and changes no answer."""
    return xxhash.xxh32_intdigest(key.encode(errors="replace")) >> 1


def write_points(files: LakeFiles, series: Iterable[Series]) -> None:
    """Adds one file."""
    by_code = grouped(series, attrgetter("key_code"))
    is_short = all(len(each.lines) <= _LONGEST_REPEATED for own in by_code.values() for each in own)
    group, n_points = list[Series](), 0
    for code in sorted(by_code):
        group += by_code[code]
        n_points += sum(len(each.lines) for each in by_code.pop(code))
        if n_points >= _LEAST_PER_GROUP or not by_code:
            files.write("points", as_table(group), _FOLDER, **({"column_encoding": None} if is_short else {}))
            group, n_points = [], 0
    files.end("points", _FOLDER)


def as_table(series: Iterable[Series]) -> pa.Table:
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


def _series_in(manifest: Manifest, file: LakeFile) -> Iterator[Series]:
    for rows in row_groups(manifest.lake / file["path"]):
        ids, numbers, lines, values, codes = (rows[name].to_numpy() for name in _SCHEMA.names if name != "step")
        steps = rows["step"].fill_null(NO_STEP).to_numpy()
        starts = np.flatnonzero((ids[1:] != ids[:-1]) | (numbers[1:] != numbers[:-1])) + 1
        for start, end in pairwise([0, *starts.tolist(), len(rows)]):
            own = slice(start, end)
            yield Series(codes[start], int(ids[start]), numbers[start], lines[own], steps[own], values[own])
