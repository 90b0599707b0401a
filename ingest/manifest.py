"""The lake's record of what it holds: a format version, and a journal with one JSON line a load.

A load is one reading of one source. Appending its line commits it, so an ingest that is killed has either
committed a source whole or not at all.
"""

import json
import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NotRequired, TypedDict

import orjson
import xxhash

from warehouse.ingest.errors import WarehouseError

FORMAT_VERSION = 1


class LakeFile(TypedDict):
    table: str
    path: str  # relative to the lake
    size: int


class Load(TypedDict):
    load_id: int  # Unix nanoseconds, and unique
    path: str
    generation: int  # how often a restart had overwritten this path
    status: Literal["landed", "skipped", "failed"]
    format: str | None
    size: int
    stamp: str
    hash: str | None
    rows: int
    files: list[LakeFile]
    replaces: list[int]
    is_append_only: NotRequired[bool]
    n_issues: NotRequired[int]
    readers_version: NotRequired[int]
    cause: NotRequired[str | None]  # why it failed or was skipped; none for a file that was expected to be unrelated


class Manifest:
    """The loads that stand: every line of the journal, less those that a later line replaces or repeats.

    Only the holder of the store's lock may change it.
    """

    def __init__(self, lake: Path) -> None:
        self.lake = lake
        self.path = lake / "manifest.jsonl"
        self.loads: dict[int, Load] = {}
        self._last_id = 0
        check_format(lake)
        journal = self.path.read_bytes() if self.path.exists() else b""
        # A line with no ending was cut by a crash, so it never was committed.
        self._committed_bytes = journal.rfind(b"\n") + 1
        for number, line in enumerate(journal[: self._committed_bytes].splitlines(), 1):
            try:
                self._apply(orjson.loads(line))
            except (ValueError, KeyError, TypeError):
                raise WarehouseError(
                    f"{self.path}, line {number}, is damaged. Restore the file from a backup, "
                    "or delete that line and ingest its source again."
                ) from None

    def _apply(self, load: Load) -> None:
        for replaced in load["replaces"]:
            self.loads.pop(replaced, None)
        self.loads[load["load_id"]] = load
        self._last_id = max(self._last_id, load["load_id"])

    def create(self) -> None:
        """Make an empty lake, unless there is one."""
        version = self.lake / "format.json"
        if not version.exists():
            self.lake.mkdir(parents=True, exist_ok=True)
            self.path.touch()
            write_atomically(version, json.dumps({"format_version": FORMAT_VERSION}) + "\n")

    def new_id(self) -> int:
        self._last_id = max(self._last_id + 1, time.time_ns())
        return self._last_id

    def commit(self, loads: Iterable[Load]) -> None:
        loads = list(loads)
        lines = b"".join(orjson.dumps(load, option=orjson.OPT_APPEND_NEWLINE) for load in loads)
        with self.path.open("ab") as journal:
            journal.truncate(self._committed_bytes)
            journal.write(lines)
            journal.flush()
            os.fsync(journal.fileno())
        self._committed_bytes += len(lines)
        for load in loads:
            self._apply(load)

    def digest(self) -> str:
        """Changes when, and only when, a build would see something different."""
        visible = (load_id for load_id, load in self.loads.items() if load["status"] == "landed" or load.get("cause"))
        return xxhash.xxh3_128_hexdigest(orjson.dumps(sorted(visible)))


def check_format(lake: Path) -> None:
    path = lake / "format.json"
    try:
        version = int(json.loads(path.read_bytes())["format_version"])
    except (FileNotFoundError, NotADirectoryError):
        return
    except (ValueError, KeyError, TypeError):
        raise WarehouseError(f"{path} is damaged. Restore it from a backup.") from None
    if version > FORMAT_VERSION:
        raise WarehouseError(
            f"The store at {lake.parent} has format {version}, and this version of warehouse reads formats up to "
            f"{FORMAT_VERSION}. Upgrade warehouse to open it."
        )


def write_atomically(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}.draft")
    with draft.open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
