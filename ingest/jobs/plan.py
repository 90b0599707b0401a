"""Decides which listed sources need reading, by comparing them with the manifest. It opens no file."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import orjson
import xxhash

from warehouse.ingest.files.entry import Entry
from warehouse.ingest.files.walk import CHECKPOINT_FOLDER, Listing, folder_entry
from warehouse.ingest.jobs.job import Job
from warehouse.ingest.lake.manifest import Load, Manifest

# Raise this when readers learn a format, so that files which were skipped are looked at again.
READERS_VERSION = 1


@dataclass
class Plan:
    jobs: list[Job] = field(default_factory=list)
    unchanged: list[Load] = field(default_factory=list)


def plan(
    manifest: Manifest,
    listing: Listing,
    columns_for: Callable[[str], dict[str, Any]],
    is_preview: bool = False,
    keeps_text: bool = True,
) -> Plan:
    loads = sorted(manifest.loads.values(), key=lambda load: load["generation"])
    landed = {load["path"]: load for load in loads if load["status"] == "landed"}
    unread = {load["path"]: load for load in loads if load["status"] != "landed"}
    result = Plan()
    for entry in (*listing.entries, *_deleted_checkpoints(landed, listing)):
        columns = columns_for(entry.path)
        stamp = entry.stamp + (f"#{xxhash.xxh3_64_hexdigest(orjson.dumps(columns))}" if columns else "")
        earlier, attempt = landed.get(entry.path), unread.get(entry.path)
        job = Job(entry, manifest.lake, manifest.new_id(), stamp, earlier, columns, is_preview, keeps_text=keeps_text)
        if job.wants_missing_text:
            result.jobs.append(job)
        elif attempt is None and earlier and (earlier["size"], earlier["stamp"]) == (entry.size, stamp):
            result.unchanged.append(earlier)
        elif attempt and _is_still_unrelated(attempt, entry, stamp):
            result.unchanged.append(attempt)
        else:
            result.jobs.append(job)
    return result


def _is_still_unrelated(load: Load, entry: Entry, stamp: str) -> bool:
    """A file that failed is always tried again, since mending its permissions leaves its stamp as it was."""
    is_same = (load["size"], load["stamp"], load.get("readers_version")) == (entry.size, stamp, READERS_VERSION)
    return is_same and load["status"] == "skipped" and not entry.is_named


def _deleted_checkpoints(landed: dict[str, Load], listing: Listing) -> Iterator[Entry]:
    """Checkpoint folders that are gone from a tree that is still there, as empty ones: their weights are no more."""
    for path in landed.keys() - {entry.path for entry in listing.entries}:
        if CHECKPOINT_FOLDER.fullmatch(os.path.basename(path)):
            trees = (tree for root, tree in listing.trees.items() if path.startswith(f"{root.rstrip('/')}/"))
            if any(tree.is_gone(path) for tree in trees):
                yield folder_entry(path, {})
