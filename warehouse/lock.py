"""One writer a store. The lock is the kernel's, so it goes when its holder dies and can never be stale."""

import fcntl
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from warehouse.layout import Layout


@contextmanager
def writer_lock(layout: Layout, on_wait: Callable[[str], None]) -> Iterator[None]:
    layout.root.mkdir(parents=True, exist_ok=True)
    with (layout.root / ".lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            on_wait(f"Waiting for another ingest or build of {layout.root} to finish...")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield
