"""How a source's bytes, and the files around it, are reached: on a local disk here, and by URL in `remote/`."""

import os
from typing import IO

from warehouse.ingest.files.entry import Entry


class Access:
    def __init__(self, entry: Entry) -> None:
        self._entry = entry

    def open(self) -> IO[bytes]:
        """The source's own bytes, from the start."""
        return self.open_other(self._entry.path)

    def open_other(self, path: str) -> IO[bytes]:
        """A file in or near the source. Raises `FileNotFoundError` if there is none."""
        return open(path, "rb", buffering=0)

    def names_in(self, folder: str) -> list[str]:
        return os.listdir(folder) if os.path.isdir(folder) else []

    def close(self) -> None:
        pass

    def raise_failure(self) -> None:
        """Raise what broke a transfer, which a reader or a decompressor may have taken for a cut file."""


class FetchedAccess(Access):
    def open_other(self, path: str) -> IO[bytes]:
        return super().open_other(f"{self._entry.fetched_to}{path.removeprefix(self._entry.path)}")
