"""Finds and deletes the secrets in a lake that an earlier release wrote. Every other value stays."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from warehouse.ingest.lake.disk import flush_to_disk
from warehouse.ingest.lake.files import LakeFiles
from warehouse.ingest.lake.manifest import LakeFile, Manifest, files_of
from warehouse.ingest.lake.reading import row_groups
from warehouse.ingest.lake.secrets import LABELLED_SECRETS, without_labelled_secrets
from warehouse.storage.verify import damaged_files, refuse_damage


def find(lake: Path) -> dict[str, set[str]]:
    """The lake files that hold a secret, each with those config keys. A file that only an old build reads counts."""
    return {f"config/{path.name}": keys for path in (lake / "config").glob("*.parquet") if (keys := _keys_in(path))}


def replacements(manifest: Manifest, paths: list[str]) -> dict[str, list[LakeFile]]:
    """Writes a clean copy of each of these files that the manifest lists."""
    files = [file for path, file in files_of(manifest.loads.values()).items() if path in paths]
    refuse_damage(manifest, damaged_files(manifest, files))
    copies = {}
    for file in files:
        copy = LakeFiles(manifest.lake)
        for rows in row_groups(manifest.lake, file):
            values = [value and without_labelled_secrets(key, value) for key, value in _pairs(rows)]
            place = rows.column_names.index("value")
            copy.write("config", rows.set_column(place, rows.field(place), pa.array(values, rows.field(place).type)))
        copies[file["path"]] = copy.close()
    flush_to_disk(manifest.lake, [new["path"] for copy in copies.values() for new in copy])
    return copies


def _keys_in(path: Path) -> set[str]:
    # A file may be reclaimed or half written at this moment, and damage is reported elsewhere.
    with suppress(OSError, pa.ArrowException), pq.ParquetFile(path) as file:
        rows = file.read(["key", "value"], use_threads=False)
        texts = pc.binary_join_element_wise(rows["key"], rows["value"], "=")
        pattern = "|".join(f"(?:{secret.pattern})" for secret in LABELLED_SECRETS)
        return set(rows["key"].filter(pc.match_substring_regex(texts, pattern)).to_pylist())
    return set()


def _pairs(rows: pa.Table) -> Iterator[tuple[str, str | None]]:
    return zip(rows["key"].to_pylist(), rows["value"].to_pylist(), strict=True)
