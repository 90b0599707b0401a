"""How a source's bytes, and the files around it, are reached: on a local disk here, and by URL in `remote/`."""

import os
import re
from typing import IO

from warehouse.ingest.files.entry import Entry


class Access:
    """Attributes:
    missed: What was looked for in vain, each a folder and a regex of names. If it arrives, the source is read again.
    """

    def __init__(self, entry: Entry) -> None:
        self._entry = entry
        self.missed: set[tuple[str, str]] = set()

    def open(self) -> IO[bytes]:
        """The source's own bytes, from the start."""
        return self.open_other(self._entry.path)

    def start(self, size: int) -> bytes:
        """The source's first bytes, up to `size`."""
        with open(self.local_path(self._entry.path), "rb") as file:
            return file.read(min(size, self._entry.size))

    def open_other(self, path: str) -> IO[bytes]:
        """A file in or near the source. Raises `FileNotFoundError` if there is none."""
        try:
            return open(self.local_path(path), "rb", buffering=0)
        except FileNotFoundError:
            self.missed.add((os.path.dirname(path), re.escape(os.path.basename(path))))
            raise

    def finds(self, folder: str, regex: str) -> bool:
        """Whether the whole name of anything in a folder matches."""
        if any(re.fullmatch(regex, name) for name in self._names_in(folder)):
            return True
        self.missed.add((folder, regex))
        return False

    def local_path(self, path: str) -> str:
        fetched_to = self._entry.fetched_to
        return fetched_to + path.removeprefix(self._entry.path) if fetched_to else path

    def _names_in(self, folder: str) -> list[str]:
        return os.listdir(folder) if os.path.isdir(folder) else []

    def close(self) -> None:
        pass

    def raise_failure(self) -> None:
        """Raise what broke a transfer, which a reader may have taken for a missing or damaged file."""
