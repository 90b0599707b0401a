"""A child process that ends with its parent, however the parent ends."""

import os
import subprocess
import threading
from pathlib import Path

from warehouse.storage.lock import locked


def run_child(command: list[str], cwd: Path, env: dict[str, str], lock: Path) -> subprocess.CompletedProcess[str]:
    """Run a program that calls `end_with_parent`. It holds `lock` until it is gone."""
    lifeline, held_end = os.pipe()
    try:
        with locked(lock) as descriptor:
            return subprocess.run(
                command,
                cwd=cwd,
                env=env,
                stdin=lifeline,
                pass_fds=[descriptor],
                capture_output=True,
                text=True,
                errors="replace",
            )
    finally:
        os.close(lifeline)
        os.close(held_end)


def end_with_parent() -> None:
    def watch() -> None:
        os.read(0, 1)  # returns when the parent's end of the pipe closes
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
