"""A dry run: the real ingest and the real models, in a scratch store that knows the runs already held."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from warehouse.ingest.manifest import Load, Manifest
from warehouse.layout import Layout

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
