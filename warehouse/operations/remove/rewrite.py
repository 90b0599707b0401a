"""Rewrites the lake without a removal's rows. Nothing changes until the manifest is replaced, in one step."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from warehouse.ingest.lake.disk import flush_to_disk
from warehouse.ingest.lake.files import LakeFiles
from warehouse.ingest.lake.manifest import LakeFile, Load, Manifest, files_of
from warehouse.operations.remove.plan import Removal
from warehouse.storage.verify import damaged_files, refuse_damage

# A file of these holds one load's rows alone. Files of the other tables are shared by many loads.
_BULK_TABLES = ("points", "tokens")
_UNCOUNTED_TABLES = ("logs", "issues")
# By the column that they are matched on, the numbers that go from each load.
Dropped = dict[str, dict[int, list[int]]]


def apply(manifest: Manifest, removal: Removal) -> None:
    kept = {load_id: load for load_id, load in manifest.loads.items() if load_id not in removal.whole}
    files = files_of(load for load in kept.values())
    shared = files_of(load for load, _ in removal.shared.values())
    # A shared file may also hold what a removed source said before it last changed.
    suspects = {path: file for path, file in files.items() if file["table"] not in _BULK_TABLES or path in shared}
    # Copying a damaged file would give the damage a fresh checksum.
    damaged = damaged_files(manifest, suspects.values())
    refuse_damage(manifest, {path: fault for path, fault in damaged.items() if path in shared})

    dropped = _dropped_numbers(manifest, removal)
    successors: dict[str, list[LakeFile]] = {}
    n_dropped: Counter[tuple[int, str]] = Counter()
    for path, file in suspects.items():
        if path not in damaged and (path in shared or _has_other_loads(manifest, file, kept)):
            successors[path] = _copy_kept_rows(manifest, file, kept, dropped, n_dropped)
    flush_to_disk(manifest.lake, (file["path"] for files in successors.values() for file in files))
    manifest.rewrite(_with_files(load, successors, n_dropped) for load in kept.values())


def _dropped_numbers(manifest: Manifest, removal: Removal) -> Dropped:
    dropped: Dropped = {"log_number": {}, "series_number": {}}
    for load_id, (load, log_numbers) in removal.shared.items():
        dropped["log_number"][load_id] = log_numbers
        dropped["series_number"][load_id] = [
            row["series_number"]
            for file in load["files"]
            if file["table"] == "series"
            for rows in _batches(manifest, file, ["load_id", "log_number", "series_number"])
            for row in rows.filter(_matches(rows, "log_number", {load_id: log_numbers})).to_pylist()
        ]
    return dropped


def _has_other_loads(manifest: Manifest, file: LakeFile, kept: dict[int, Load]) -> bool:
    batches = _batches(manifest, file, ["load_id"])
    return any(load_id not in kept for rows in batches for load_id in rows["load_id"].unique().to_pylist())


def _copy_kept_rows(
    manifest: Manifest, file: LakeFile, kept: dict[int, Load], dropped: Dropped, n_dropped: Counter[tuple[int, str]]
) -> list[LakeFile]:
    copy = LakeFiles(manifest.lake)
    partition = "/".join(file["path"].split("/")[1:-1])
    for rows in _batches(manifest, file):
        load_ids = rows["load_id"].to_numpy()
        is_kept = np.isin(load_ids, list(kept))
        if column := next((name for name in dropped if name in rows.column_names), None):
            is_dropped = _matches(rows, column, dropped[column])
            n_dropped.update((load_id, file["table"]) for load_id in load_ids[is_dropped].tolist())
            is_kept &= ~is_dropped
        if is_kept.any():
            copy.write(file["table"], rows.filter(is_kept), partition)
    return copy.close()


def _matches(rows: pa.Table, column: str, numbers: dict[int, list[int]]) -> NDArray[np.bool_]:
    load_ids, values = rows["load_id"].to_numpy(), rows[column].to_numpy()
    found = np.zeros(rows.num_rows, bool)
    for load_id, wanted in numbers.items():
        found |= (load_ids == load_id) & np.isin(values, wanted)
    return found


def _batches(manifest: Manifest, file: LakeFile, columns: list[str] | None = None) -> Iterator[pa.Table]:
    with pq.ParquetFile(manifest.lake / file["path"]) as parquet:
        for group in range(parquet.num_row_groups):
            yield parquet.read_row_group(group, columns)


def _with_files(load: Load, successors: dict[str, list[LakeFile]], n_dropped: Counter[tuple[int, str]]) -> Load:
    tables = {file["table"] for file in load["files"]}
    counted = tables.intersection(_BULK_TABLES) or tables.difference(_UNCOUNTED_TABLES)
    return {
        **load,
        "files": [new for file in load["files"] for new in successors.get(file["path"], [file])],
        "rows": load["rows"] - sum(n_dropped[load["load_id"], table] for table in counted),
    }
