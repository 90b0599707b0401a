"""Decides which listed sources need reading, by comparing them with the manifest. It opens no file."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import orjson
import xxhash

from warehouse.ingest.entry import Entry
from warehouse.ingest.job import Job
from warehouse.ingest.manifest import Load, Manifest
from warehouse.ingest.walk import CHECKPOINT_FOLDER, Listing, folder_entry

# Raise this when readers learn a format, so that files which were skipped are looked at again.
READERS_VERSION = 1


@dataclass
class Plan:
    jobs: list[Job] = field(default_factory=list)
    unchanged: list[Load] = field(default_factory=list)


def plan(
    manifest: Manifest,
    roots: list[str],
    listing: Listing,
    columns_for: Callable[[str], dict[str, Any]],
    is_preview: bool = False,
) -> Plan:
    loads = sorted(manifest.loads.values(), key=lambda load: load["generation"])
    landed = {load["path"]: load for load in loads if load["status"] == "landed"}
    unread = {load["path"]: load for load in loads if load["status"] != "landed"}
    result = Plan()
    for entry in (*listing.entries, *_deleted_checkpoints(landed, roots, listing)):
        columns = columns_for(entry.path)
        stamp = entry.stamp + (f"#{xxhash.xxh3_64_hexdigest(orjson.dumps(columns))}" if columns else "")
        earlier, attempt = landed.get(entry.path), unread.get(entry.path)
        if attempt is None and earlier and (earlier["size"], earlier["stamp"]) == (entry.size, stamp):
            result.unchanged.append(earlier)
        elif attempt and _is_still_unrelated(attempt, entry, stamp):
            result.unchanged.append(attempt)
        else:
            result.jobs.append(Job(entry, manifest.lake, manifest.new_id(), stamp, earlier, columns, is_preview))
    return result


def _is_still_unrelated(load: Load, entry: Entry, stamp: str) -> bool:
    """A file that failed is always tried again, since mending its permissions leaves its stamp as it was."""
    is_same = (load["size"], load["stamp"], load.get("readers_version")) == (entry.size, stamp, READERS_VERSION)
    return is_same and load["status"] == "skipped" and not entry.is_named


def _deleted_checkpoints(landed: dict[str, Load], roots: list[str], listing: Listing) -> Iterator[Entry]:
    """Checkpoint folders that are gone from a tree that is still there, as empty ones: their weights are no more."""
    prefixes = tuple(f"{root.rstrip('/')}/" for root in roots if "://" not in root)
    for path in landed.keys() - {entry.path for entry in listing.entries}:
        if path.startswith(prefixes) and CHECKPOINT_FOLDER.fullmatch(os.path.basename(path)) and _is_gone(path):
            yield folder_entry(path, {})


def _is_gone(path: str) -> bool:
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False
