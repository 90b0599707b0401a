"""A remote listing, fetched whole, in the shape that the walk takes."""

import errno
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from warehouse.ingest.files.remote.clients import service_for
from warehouse.ingest.files.remote.service import MissingError, Snapshot, Stat
from warehouse.ingest.files.trees import Node, Tree


class RemoteTree(Tree):
    def __init__(self, root: str, snapshot: Snapshot) -> None:
        self.commit = snapshot.commit
        self._files: dict[str, Stat] = {}
        self._folders: defaultdict[str, set[str]] = defaultdict(set)
        for url, stat in snapshot.files.items():
            if url.endswith("/"):
                # S3 has no folders, so tools mark an empty one with a key that ends in a slash.
                url = url.removesuffix("/")
                self._folders.setdefault(url, set())
            else:
                self._files[url] = stat
            self._link(url, root)
        if root not in self._files:
            self._folders.setdefault(root, set())

    def _link(self, url: str, root: str) -> None:
        while len(url) > len(root):
            url, _, name = url.rpartition("/")
            if name in self._folders[url]:
                return
            self._folders[url].add(name)

    def look(self, path: str) -> Node:
        if path in self._folders:
            return Node(path, "folder")
        if path in self._files:
            return Node(path, "file", *self._files[path])
        raise FileNotFoundError(errno.ENOENT, "there is no such file or folder")

    def exists(self, path: str) -> bool:
        return path in self._files or path in self._folders

    def is_gone(self, path: str) -> bool:
        return not self.exists(path)

    def names_in(self, folder: str) -> set[str]:
        return self._folders[folder]

    def files_under(self, folder: str, is_wanted: Callable[[str], bool]) -> dict[str, tuple[int, str]]:
        files: dict[str, tuple[int, str]] = {}
        for name in self._folders[folder]:
            if (path := f"{folder}/{name}") not in self._folders:
                files[name] = self._files[path].size, self._files[path].stamp
            elif is_wanted(name):
                files |= {f"{name}/{below}": stat for below, stat in self.files_under(path, lambda _: True).items()}
        return files


def list_remote(root: str) -> RemoteTree:
    """Raises `TransferError` unless the listing is whole."""
    service = service_for(root)
    try:
        snapshot = service.patiently(lambda: service.snapshot(root))
    except MissingError as error:
        raise MissingError(f"{error}; a glob goes in --include" if "*" in root else str(error)) from None
    if root in snapshot.files and root.endswith((".db", ".sqlite", ".sqlite3")):
        # A database that is named alone may have its newest rows in the write-ahead log beside it.
        with suppress(MissingError):
            snapshot.files.update(service.patiently(lambda: service.snapshot(f"{root}-wal")).files)
    return RemoteTree(root, snapshot)
