"""Writes that outlive a crash or a power cut, and checksums that show when they did not."""

import hashlib
import os
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import xxhash

_FLUSHES_AT_ONCE = 16


def write_atomically(path: Path, content: str | bytes) -> None:
    # A settings file may be a link into the user's repository.
    path = path.resolve()
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    flush_folder(path.parent)


def start_flushing(path: Path) -> None:
    """Have the system write a new file to disk meanwhile, so that `flush_to_disk` has little to wait for."""
    if sys.platform == "linux":
        with suppress(OSError), path.open("rb", buffering=0) as file:
            # This advice starts the write, and leaves in memory the pages that are being written.
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def flush_to_disk(root: Path, files: Iterable[str]) -> None:
    """Files by their paths from `root`, and every folder on the way to them."""
    paths = list(map(Path, files))
    # A file system commits together the flushes that wait at the same time.
    with ThreadPoolExecutor(_FLUSHES_AT_ONCE) as pool:
        list(pool.map(_flush, (root / path for path in paths)))
        list(pool.map(flush_folder, {root / folder for path in paths for folder in path.parents}))


def flush_folder(folder: Path) -> None:
    # Some network file systems refuse this, and have no need of it.
    with suppress(OSError):
        _flush(folder)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def checksum(path: Path) -> str:
    with path.open("rb", buffering=0) as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
