"""The lake's record of what it holds: a format version, and a journal with one JSON line a load.

A load is one reading of one source. Appending its line commits it, so an ingest that is killed has either
committed a source whole or not at all.
"""

import gc
import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NotRequired, TypedDict, cast

import orjson
import xxhash

from warehouse.ingest.errors import WarehouseError
from warehouse.ingest.lake.disk import write_atomically

FORMAT_VERSION = 2
POINTS_PER_FILE = 4_000_000


class LakeFile(TypedDict):
    table: str
    path: str  # relative to the lake
    size: int
    hash: NotRequired[str]  # XXH3-128
    is_redacted: NotRequired[bool]  # missing where an earlier release wrote it, and it may hold secrets


class Growth(TypedDict):
    key: str  # a log's
    at: float  # when a watching ingest last saw it grow, in Unix seconds


class Load(TypedDict):
    load_id: int  # Unix nanoseconds, and unique
    path: str
    generation: int  # orders the loads of one path, where earlier ones were kept
    status: Literal["landed", "skipped", "failed"]
    format: str | None
    size: int
    stamp: str
    hash: str | None
    content_hash: NotRequired[str]
    start: NotRequired[str | None]  # a hash of its first bytes
    first_load_id: NotRequired[int]  # that of the first load which it stands in for, since its file has grown or moved
    gone_at: NotRequired[int]  # when an ingest first found its file gone, in Unix nanoseconds
    is_moved: NotRequired[bool]  # it was read under another path
    former_paths: NotRequired[list[str]]  # where its file has been, so that its run answers to the ids that it had
    is_removed: NotRequired[bool]  # the user removed its rows, so its file is skipped until it changes
    awaits: NotRequired[list[tuple[str, str]]]  # what its reader looked for in vain: a folder, and a regex of names
    rows: int
    files: list[LakeFile]
    replaces: list[int]
    is_append_only: NotRequired[bool]
    has_text: NotRequired[bool]  # for a source of generations: false if only their scores landed
    n_issues: NotRequired[int]
    readers_version: NotRequired[int]
    is_partial: NotRequired[bool]  # it lacks some of its source's runs: they were removed, or are in another load
    is_incomplete: NotRequired[bool]  # a server sent fewer rows than it said that it has
    reading: NotRequired[dict[str, Any]]  # for a home-made file: its layout, its family, and any doubt about them
    built_in: NotRequired[dict[str, Any]]  # beside `reading`: what a built-in layout stated of it
    depth: NotRequired[int]  # how many names at the end of its path the trainer chose
    size_read_whole: NotRequired[int]  # if only its later lines were read after that; its cells lack those
    growing: NotRequired[list[Growth]]
    has_obstacle: NotRequired[bool]  # it was skipped, though a reader saw results in it
    remedy: NotRequired[str | None]  # how to have it read
    cause: NotRequired[str | None]  # why it failed or was skipped; none for a file that was expected to be unrelated


class Manifest:
    """The loads that stand: every line of the journal, less those that a later line replaces or repeats.

    Only the holder of the store's lock may change it.

    Attributes:
        replaced: The ids that the journal says were replaced or removed, as opposed to those that it never knew.
    """

    def __init__(self, lake: Path) -> None:
        self.lake = lake
        self.path = lake / "manifest.jsonl"
        self.loads: dict[int, Load] = {}
        self.replaced: set[int] = set()
        self._last_id = self._n_lines = 0
        check_format(lake)
        journal = self._read()
        lines = journal.split(b"\n")
        self._committed_bytes, self._missing_ending = len(journal), b""
        # A last line with no ending counts if it is whole, as it does for the models. Else a crash cut it.
        if _is_json(lines[-1]):
            self._missing_ending = b"\n"
        else:
            self._committed_bytes -= len(lines.pop())
        with _collector_paused():
            self._replay(lines)

    def _replay(self, lines: list[bytes]) -> None:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    self._apply(orjson.loads(line))
            except (ValueError, KeyError, TypeError):
                raise WarehouseError(
                    f"{self.path}, line {number}, is damaged. Restore the file from a backup, or delete that line "
                    "and run `warehouse build`, which restores it if the last build had it."
                ) from None

    def _read(self) -> bytes:
        # Asked first, since a new lake gets its manifest before its version.
        is_lake = (self.lake / "format.json").exists()
        if is_lake and not self.path.exists():
            raise WarehouseError(
                f"{self.path} is missing. Restore it from a backup, or from the copy in the newest folder of "
                f"{self.lake.parent / 'builds'}."
            )
        return self.path.read_bytes() if self.path.exists() else b""

    def _apply(self, load: Load) -> None:
        if not load.keys() >= Load.__required_keys__:
            raise KeyError
        for replaced in load["replaces"]:
            self.loads.pop(replaced, None)
            self.replaced.add(replaced)
        self.loads[load["load_id"]] = load
        self._last_id = max(self._last_id, load["load_id"])
        self._n_lines += 1

    def create(self) -> None:
        """Make an empty lake, unless there is one. An older lake is whole as it is, and takes this format's number."""
        if check_format(self.lake) != FORMAT_VERSION:
            self.lake.mkdir(parents=True, exist_ok=True)
            self.path.touch()
            write_atomically(self.lake / "format.json", json.dumps({"format_version": FORMAT_VERSION}) + "\n")

    def new_id(self) -> int:
        self._last_id = max(self._last_id + 1, time.time_ns())
        return self._last_id

    def commit(self, loads: Iterable[Load]) -> None:
        loads = list(loads)
        lines = self._missing_ending + as_lines(loads)
        with self.path.open("ab") as journal:
            journal.truncate(self._committed_bytes)
            journal.write(lines)
            journal.flush()
            os.fsync(journal.fileno())
        self._committed_bytes, self._missing_ending = self._committed_bytes + len(lines), b""
        for load in loads:
            self._apply(load)

    def after(self, loads: list[Load]) -> list[Load]:
        """The loads that would stand if these were committed."""
        replaced = {old for load in loads for old in load["replaces"]}
        latest = self.loads | {load["load_id"]: load for load in loads}
        return [load for load_id, load in latest.items() if load_id not in replaced]

    def rewrite(self, loads: Iterable[Load]) -> None:
        """Make these the loads that stand, in one step. Of two with one id, the later stands."""
        kept = {load["load_id"]: load for load in loads}
        self._keep_only(kept.values(), gone=(self.replaced | self.loads.keys()) - kept.keys())

    @property
    def has_spent_lines(self) -> bool:
        return self._n_lines > len(self.loads)

    def compact(self, last_built: Iterable[Load] = ()) -> None:
        """Drop the lines that no longer stand. Unless a build has just been made, give the loads of the last one."""
        if self.replaced or self.has_spent_lines:
            self._keep_only(self.loads.values(), gone=self.replaced & {load["load_id"] for load in last_built})

    def _keep_only(self, loads: Iterable[Load], gone: set[int]) -> None:
        """A last line, of no source, names the loads that are gone, or a build's copy would be used to restore them."""
        lines: list[Load] = [{**load, "replaces": []} for load in loads if load["path"]]
        note = new_load(load_id=self.new_id(), status="skipped", replaces=sorted(gone))
        self._replace_journal([*lines, note] if gone else lines)

    def _replace_journal(self, loads: list[Load]) -> None:
        lines = as_lines(loads)
        write_atomically(self.path, lines)
        self.loads, self.replaced, self._n_lines = {}, set(), 0
        self._committed_bytes, self._missing_ending = len(lines), b""
        for load in loads:
            self._apply(load)

    def visible(self) -> list[Load]:
        """The loads that a build sees: all but the files that were expected to be unrelated."""
        return [
            load for load in self.loads.values() if load["status"] == "landed" or load.get("cause") or load["files"]
        ]

    def digest(self) -> str:
        """Changes when, and only when, a build would see something different."""
        seen = {
            load["load_id"]: [load["path"], load.get("gone_at"), *(file["path"] for file in load["files"])]
            + [mark["key"] for mark in load.get("growing", ())]
            for load in self.visible()
        }
        return xxhash.xxh3_128_hexdigest(orjson.dumps(sorted(seen.items())))


def new_load(**fields: Any) -> Load:
    blank = {"path": "", "generation": 0, "status": "landed", "format": None, "size": 0, "stamp": "", "hash": None}
    return cast(Load, blank | {"rows": 0, "files": [], "replaces": []} | fields)


def has_results(load: Load) -> bool:
    """Whether it holds numbers of its own. A config or a checkpoint does not, and many runs' can be alike."""
    if "is_removed" in load:
        return load["rows"] > 0
    return any(file["table"] in ("series", "token_fragments", "sample_sets") for file in load["files"])


def files_of(loads: Iterable[Load]) -> dict[str, LakeFile]:
    """By path. Loads share the files of their small tables."""
    return {file["path"]: file for load in loads for file in load["files"]}


def as_lines(loads: Iterable[Load]) -> bytes:
    return b"".join(orjson.dumps(load, option=orjson.OPT_APPEND_NEWLINE) for load in loads)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A large journal is a million objects with no cycle, and searching them for one takes as long as the parse."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _is_json(line: bytes) -> bool:
    try:
        return isinstance(orjson.loads(line), dict)
    except ValueError:
        return False


def check_format(lake: Path) -> int | None:
    path = lake / "format.json"
    try:
        version = int(json.loads(path.read_bytes())["format_version"])
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, KeyError, TypeError):
        raise WarehouseError(f"{path} is damaged. Restore it from a backup.") from None
    if version > FORMAT_VERSION:
        raise WarehouseError(
            f"The store at {lake.parent} has format {version}, and this version of warehouse reads formats up to "
            f"{FORMAT_VERSION}. Upgrade warehouse to open it."
        )
    return version
