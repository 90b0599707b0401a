"""Finds the readers: every module under `readers/` that defines `READER`."""

import importlib
import pkgutil
from functools import cache

from warehouse.ingest import readers
from warehouse.ingest.reader import Reader
from warehouse.ingest.source import Source

_SHAPING_KEYS = {"kind", "rows", "zip", "columns", "line", "sql"}


@cache
def all_readers() -> list[Reader]:
    listed = pkgutil.walk_packages(readers.__path__, f"{readers.__name__}.")
    modules = [importlib.import_module(module.name) for module in listed]
    found = {module.READER for module in modules if hasattr(module, "READER")}
    return sorted(found, key=lambda reader: (reader.order, reader.format))


def recognise(source: Source) -> Reader | None:
    """A file whose shape a layout states is read by that, whatever else it may look like."""
    is_described = source.layout.get("names_file") and source.layout.keys() & _SHAPING_KEYS
    if is_described and not source.is_folder and source.layout.get("kind") != "summary":
        described = (reader for reader in all_readers() if reader.format in ("generations", "table", "console"))
        if reader := next((reader for reader in described if reader.recognises(source)), None):
            return reader
    candidates = (reader for reader in all_readers() if reader.reads_folders == source.is_folder)
    return next((reader for reader in candidates if reader.recognises(source)), None)
