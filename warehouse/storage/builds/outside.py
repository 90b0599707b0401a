"""Work on a database file that this process may have open in DuckDB.

DuckDB's lock is a POSIX one, and a process loses those when it closes any descriptor of the file. So a file that is
open here is only ever opened again by a child.
"""

import fcntl
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from warehouse.ingest.lake import disk


def is_open_here(path: Path) -> bool:
    wanted = path.stat()
    for name in os.listdir("/dev/fd"):
        with suppress(OSError):
            if os.path.samestat(os.fstat(int(name)), wanted):
                return True
    return False


def is_open(path: Path) -> bool:
    """Whether DuckDB has the file open in any process. Where that cannot be told, it is taken to be so."""
    try:
        if is_open_here(path):
            return True
        with path.open("r+b") as file:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return False


def copy(source: Path, destination: Path) -> None:
    if is_open_here(source):
        _in_child("import shutil; shutil.copyfile(*sys.argv[1:])", source, destination)
    else:
        shutil.copyfile(source, destination)


def checksum(path: Path) -> str:
    if not is_open_here(path):
        return disk.checksum(path)
    return _in_child("from warehouse.ingest.lake.disk import *; print(checksum(Path(sys.argv[1])))", path)


def _in_child(code: str, *paths: Path) -> str:
    done = subprocess.run([sys.executable, "-P", "-c", f"import sys; {code}", *paths], capture_output=True, text=True)
    if done.returncode:
        raise OSError(done.stderr.strip().rpartition("\n")[2])
    return done.stdout.strip()
