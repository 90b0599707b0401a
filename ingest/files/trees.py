"""What the walk asks of a tree of files, with a local disk's answers. `remote/tree.py` has a remote listing's."""

import os
import stat
from collections.abc import Callable
from typing import Literal, NamedTuple


class Node(NamedTuple):
    path: str
    kind: Literal["file", "folder", "other"]
    size: int = 0
    stamp: str = ""


class Tree:
    commit: str | None = None

    def look(self, path: str) -> Node:
        """What is at a path. Raises `OSError` if that cannot be told."""
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            status = os.stat(path)
            # A link to a file keeps its own name: in a Hub cache the target's is a hash.
            path = os.path.realpath(path) if stat.S_ISDIR(status.st_mode) else path
        if stat.S_ISREG(status.st_mode):
            # `cp -p` and `tar` can put other bytes under the same size and mtime, but not under the same ctime.
            return Node(path, "file", status.st_size, f"{status.st_mtime_ns}.{status.st_ctime_ns}")
        return Node(path, "folder" if stat.S_ISDIR(status.st_mode) else "other")

    def exists(self, path: str) -> bool:
        return os.path.exists(path)

    def is_gone(self, path: str) -> bool:
        """Whether it is certain that nothing is there."""
        try:
            os.lstat(path)
        except OSError as error:
            return isinstance(error, FileNotFoundError)
        return False

    def names_in(self, folder: str) -> set[str]:
        return set(os.listdir(folder))

    def files_under(self, folder: str, is_wanted: Callable[[str], bool]) -> dict[str, tuple[int, str]]:
        """Size and stamp by relative path, leaving out the folder's own subfolders whose names are not wanted."""
        files = {}
        for parent, folders, names in os.walk(folder):
            if parent == folder:
                folders[:] = filter(is_wanted, folders)
            for path in (os.path.join(parent, name) for name in names):
                if os.path.isfile(path):
                    status = os.stat(path)
                    files[os.path.relpath(path, folder)] = status.st_size, str(status.st_mtime_ns)
        return files
