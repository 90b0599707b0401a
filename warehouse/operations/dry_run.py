"""A dry run: the real ingest and the real models, in a scratch store that knows the runs already held."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from warehouse.ingest.lake.manifest import Load, Manifest
from warehouse.operations.roots import PathLike, resolve_roots
from warehouse.storage.layout import Layout
from warehouse.watcher import Watcher

if TYPE_CHECKING:
    import pyarrow as pa

# A file's names can depend on other files, such as an inventory, but never on their points or tokens.
_NAMING_TABLES = {"logs", "series", "config", "checkpoints", "stages"}


@contextmanager
def scratch_store(layout: Layout) -> Iterator[Layout]:
    with tempfile.TemporaryDirectory(prefix="warehouse-dry-run-") as folder:
        scratch = Layout(Path(folder).resolve())
        if layout.settings.exists():
            shutil.copyfile(layout.settings, scratch.settings)
        loads: list[Load] = [
            {**load, "files": [file for file in load["files"] if file["table"] in _NAMING_TABLES]}
            for load in Manifest(layout.lake).loads.values()
        ]
        for path in {file["path"] for load in loads for file in load["files"]}:
            (scratch.lake / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(layout.lake / path, scratch.lake / path)
        manifest = Manifest(scratch.lake)
        manifest.create()
        manifest.commit(loads)
        yield scratch


def preview(scratch: Layout, paths: Sequence[PathLike], watcher: Watcher | None) -> "pa.Table | None":
    """The `sources` query for what is under the paths, or None if nothing landed."""
    from warehouse.query.catalog import find_query
    from warehouse.query.run import run_query

    if not scratch.database.exists():
        return None
    query, under = find_query(scratch, "sources"), {"under": resolve_roots(paths)}
    # A result can be read only once.
    if watcher:
        with run_query(scratch, query, under) as result:
            watcher.previewed(result)
    with run_query(scratch, query, under) as result:
        return result.to_arrow()
