"""The interface between the ingest and a format. A new format is one module in `readers/` that defines `READER`."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from warehouse.ingest import readers
from warehouse.ingest.facts import Facts
from warehouse.ingest.source import Source


@dataclass(frozen=True)
class Reader:
    """One format.

    Attributes:
        format: Its name in `sources` and in the ingest's summary.
        recognises: Whether a source is of this format, judged cheaply, from `source.head` where that is enough.
        read: States what the source holds. It reports a broken line with `facts.issue` and goes on, and raises
            `UnreadableError` only if nothing can be read.
        order: Readers are asked from low to high, so a format with a signature goes before a catch-all.
        is_append_only: Whether the writer only ever appends. If such a file changes in any other way, a restart
            overwrote it, and the rows that landed earlier are kept as an earlier attempt.
        reads_folders: Whether it is offered the folders that `walk` yields whole, in place of files.
    """

    format: str
    recognises: Callable[[Source], bool]
    read: Callable[[Source, Facts], None]
    order: int = 50
    is_append_only: bool = False
    reads_folders: bool = False


@cache
def all_readers() -> list[Reader]:
    modules = [
        importlib.import_module(f"{readers.__name__}.{info.name}") for info in pkgutil.iter_modules(readers.__path__)
    ]
    return sorted((module.READER for module in modules), key=lambda reader: (reader.order, reader.format))


def recognise(source: Source) -> Reader | None:
    candidates = (reader for reader in all_readers() if reader.reads_folders == source.is_folder)
    return next((reader for reader in candidates if reader.recognises(source)), None)
