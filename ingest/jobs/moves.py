"""A source is known by its bytes. Finds those that now lie under another path, and gives their loads that path."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import IO

import xxhash

from warehouse.ingest import limits
from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.files.entry import Entry
from warehouse.ingest.files.remote import is_url
from warehouse.ingest.files.trees import Tree
from warehouse.ingest.files.walk import Listing
from warehouse.ingest.lake.manifest import Load, Manifest, has_results

# New path by old path.
Moves = dict[str, str]

_START_BYTES = 1024
# Two files that lay side by side may hold fewer equal values than this by chance, as two seeds with one score do.
_FEWEST_ROWS_OF_A_COPY = 8


def start_of(head: bytes) -> str | None:
    """A hash that a file keeps as it grows, so that few files need to be compared with it. None for a tiny file."""
    return xxhash.xxh3_64_hexdigest(head[:_START_BYTES]) if len(head) >= _START_BYTES else None


def follow_moves(manifest: Manifest, listing: Listing) -> None:
    finder = _Finder(manifest, listing)
    if not (moves := finder.moves()):
        return
    from warehouse.ingest.lake.secrets import redact

    dropped = finder.copies(moves)
    loads = [load for load in manifest.loads.values() if load["load_id"] not in dropped]
    staying = [load for load in loads if load["path"] not in moves]
    # What a file wrote over stays, and comes before it.
    n_before: defaultdict[str, int] = defaultdict(int)
    for load in (load for load in staying if load["status"] == "landed"):
        n_before[load["path"]] = max(n_before[load["path"]], load["generation"] + 1)
    moved: list[Load] = [
        {
            **load,
            "path": path,
            "generation": load["generation"] + n_before[path],
            "is_moved": True,
            "former_paths": [*load.get("former_paths", ()), redact(load["path"])],
        }
        for load in loads
        if (path := moves.get(load["path"])) and _is_known(load)
    ]
    targets = set(moves.values())
    manifest.rewrite([*(load for load in staying if load["status"] == "landed" or load["path"] not in targets), *moved])


class _Finder:
    """Attributes:
    latest: What last landed from each path.
    arrived: The entries that are new, or have changed.
    """

    def __init__(self, manifest: Manifest, listing: Listing) -> None:
        self._listing = listing
        loads = sorted(manifest.loads.values(), key=lambda load: load["generation"])
        self.latest = {load["path"]: load for load in loads if _is_known(load)}
        seen = {(load["path"], load["stamp"].partition("#")[0]) for load in loads}
        self.arrived = {entry.path: entry for entry in listing.entries if (entry.path, entry.stamp) not in seen}
        self._is_gone = cache(self._look_if_gone)
        self._is_vacated = cache(self._look_if_vacated)

    def moves(self) -> Moves:
        if self._have_files_only_grown():
            return {}
        pairs = sorted(self._pairs(), key=lambda pair: (-self.latest[pair[0]]["size"], len(_ends(*pair)[0]), pair))
        moves: Moves = {}
        taken = set()
        for old, new in pairs:
            if old not in moves and new not in taken and self._is_vacated(old):
                moves[old] = new
                taken.add(new)
        return self._by_whole_folders(moves)

    def copies(self, moves: Moves) -> set[int]:
        """The loads that a move makes needless: they were read from a copy, whole or in part, of what has come."""
        earlier = (self.latest[new] for new in moves.values() if new in self.latest and new not in moves)
        return {load["load_id"] for load in earlier if not self._is_vacated(load["path"])}

    def _have_files_only_grown(self) -> bool:
        left = (path for path, load in self.latest.items() if "gone_at" not in load and load["hash"])
        return all(
            path in self.latest and entry.size > self.latest[path]["size"] for path, entry in self.arrived.items()
        ) and not any(path not in self._listing.entry_paths and self._listing.is_gone(path) for path in left)

    def _pairs(self) -> Iterator[tuple[str, str]]:
        """Each source that may have left its path, with each path that has its bytes."""
        # A remote file must be downloaded to be compared, so there only a path that is gone counts.
        origins = _Origins(
            load
            for path, load in self.latest.items()
            if load["hash"] and (self._is_gone(path) or (path in self.arrived and not is_url(path)))
        )
        for entry in self._listing.entries if origins else ():
            own = self.latest.get(entry.path)
            found = origins.held_by(entry) if entry.path in self.arrived else []
            found += origins.equal_to(own) if own and own["hash"] else []
            for load in (load for load in found if load["path"] != entry.path):
                if not own or self._is_vacated(entry.path) or _supersedes_copy(load, own):
                    yield load["path"], entry.path

    def _look_if_gone(self, path: str) -> bool:
        if path in self._listing.entry_paths:
            return False
        return self._listing.is_gone(path) if is_url(path) else Tree().is_gone(path)

    def _look_if_vacated(self, path: str) -> bool:
        """Whether what last landed from a path is no longer there."""
        if path not in self.arrived:
            return self._is_gone(path)
        return not _Origins([self.latest[path]]).held_by(self.arrived[path])

    def _by_whole_folders(self, moves: Moves) -> Moves:
        """A folder moved if most of its results did, and then the rest of it goes along, even what was deleted.

        Else its moves are none: a new run's config, or its scores before training, are often an old run's bytes.
        """
        by_folders: defaultdict[tuple[str, str], Moves] = defaultdict(dict)
        for old, new in moves.items():
            by_folders[_ends(old, new)][old] = new
        members = _paths_under({old for old, _ in by_folders}, self.latest)
        kept: Moves = {}
        following: Moves = {}
        for (old, new), matched in by_folders.items():
            rest = {path: new + path.removeprefix(old) for path in members[old] if path not in moves}
            is_copy = any(path in self.latest and not self._is_vacated(path) for path in matched.values())
            n_for = self._weight(matched)
            against = (path for path, to in rest.items() if is_copy or not n_for or to in self._listing.entry_paths)
            n_against = self._weight(filter(self._is_gone, against))
            if n_against and (is_copy or n_against >= n_for):
                continue
            kept |= matched
            if n_for and self._is_gone(old):
                following |= {path: new + path.removeprefix(old) for path in members[old]}
        taken = {*kept.values(), *(path for path in self.latest if path not in kept)}
        # Where two folders were merged, only one file can take each name.
        followers = {new: old for old, new in following.items() if new not in taken}
        return {old: new for new, old in followers.items()} | kept

    def _weight(self, paths: Iterable[str]) -> int:
        return sum(self.latest[path]["size"] + 1 for path in paths if has_results(self.latest[path]))


class _Origins:
    """Loads, to be found by their bytes."""

    def __init__(self, loads: Iterable[Load]) -> None:
        self._by_hash: defaultdict[str | None, list[Load]] = defaultdict(list)
        self._by_name: defaultdict[str, list[Load]] = defaultdict(list)
        self._sizes: defaultdict[str | None, set[int]] = defaultdict(set)
        self._is_remote: set[bool] = set()
        self._has_archives = False
        for load in loads:
            if load["size"]:
                for digest in {load["hash"], load.get("content_hash")} - {None}:
                    self._by_hash[digest].append(load)
                self._sizes[load.get("start")].add(load["size"])
                self._is_remote.add(is_url(load["path"]))
                self._has_archives |= "content_hash" in load
            elif has_results(load):
                # A tracker names a run's folder for its id.
                self._by_name[os.path.basename(load["path"])].append(load)

    def __bool__(self) -> bool:
        return bool(self._by_hash or self._by_name)

    def equal_to(self, load: Load) -> list[Load]:
        return self._by_hash.get(load.get("content_hash", load["hash"]), [])

    def held_by(self, entry: Entry) -> list[Load]:
        """Those whose bytes the entry starts with, compressed or not."""
        from warehouse.ingest.source import Source

        if entry.members is not None:
            return list(self._by_name.get(os.path.basename(entry.path), []))
        digests: list[str] = []
        if is_url(entry.path) in self._is_remote:
            # A file that cannot be read is reported when it is landed.
            with suppress(OSError, UnreadableError), Source(entry) as source:
                if sizes := self._sizes[None] | self._sizes[start_of(source.head)]:
                    sizes |= {entry.size} if self._has_archives else set()
                    with source.access.open() as stored:
                        digests += _prefix_hashes(stored, sizes)
                    digests += _prefix_hashes(source.open_with_hole(), sizes) if source.compression else ()
        return [load for digest in digests for load in self._by_hash.get(digest, ())]


def _prefix_hashes(stream: IO[bytes], sizes: set[int]) -> Iterator[str]:
    digest, position = xxhash.xxh3_128(), 0
    for size in sorted(sizes):
        while position < size:
            if not (chunk := stream.read(min(size - position, limits.MIB))):
                return
            digest.update(chunk)
            position += len(chunk)
        yield digest.hexdigest()


def _is_known(load: Load) -> bool:
    return load["status"] == "landed" or "is_removed" in load


def _supersedes_copy(load: Load, copy: Load) -> bool:
    """Both are the start of one file. A copy that had gone further is another run, as a fork of its parent is."""
    return has_results(load) and load["rows"] >= max(copy["rows"], _FEWEST_ROWS_OF_A_COPY)


def _ends(old: str, new: str) -> tuple[str, str]:
    """The file or folder that was renamed, before and after: both paths without the last parts that they share."""
    while os.path.basename(old) == os.path.basename(new) != "":
        old, new = os.path.dirname(old), os.path.dirname(new)
    return old, new


def _paths_under(folders: set[str], paths: Iterable[str]) -> defaultdict[str, list[str]]:
    found = defaultdict(list)
    for path in paths:
        folder = path
        while folder := folder.rpartition("/")[0]:
            if folder in folders:
                found[folder].append(path)
    return found
