"""Decides which sources need reading, from the manifest alone: an unchanged file is never opened."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import orjson
import xxhash

from warehouse.ingest.files.entry import Entry
from warehouse.ingest.files.walk import Listing, folder_entry
from warehouse.ingest.jobs.job import READERS_VERSION, Job
from warehouse.ingest.lake.manifest import Load, Manifest
from warehouse.ingest.spellings import CHECKPOINT_FOLDER


@dataclass
class Plan:
    jobs: list[Job] = field(default_factory=list)
    unchanged: list[Load] = field(default_factory=list)


def plan(manifest: Manifest, listing: Listing, columns_for: Callable[[str], dict[str, Any]], **options: Any) -> Plan:
    """`options` go to every `Job`."""
    landed: defaultdict[str, list[Load]] = defaultdict(list)
    unread: dict[str, Load] = {}
    for load in sorted(manifest.loads.values(), key=lambda load: load["generation"]):
        if load["status"] == "landed":
            landed[load["path"]].append(load)
        else:
            unread[load["path"]] = load
    result = Plan()
    for entry in (*listing.entries, *_deleted_checkpoints(set(landed), listing)):
        columns = columns_for(entry.path)
        stamp = entry.stamp + (f"#{xxhash.xxh3_64_hexdigest(orjson.dumps(columns))}" if columns else "")
        job = Job(entry, manifest.lake, manifest.new_id(), stamp, tuple(landed[entry.path]), columns, **options)
        last = unread.get(entry.path) or job.earlier
        if last and (last["size"], last["stamp"]) == (entry.size, stamp) and not _is_worth_another_look(last, job):
            result.unchanged.append(last)
        else:
            result.jobs.append(job)
    return result


def _is_worth_another_look(last: Load, job: Job) -> bool:
    """Whether to read a source that has not changed since `last`."""
    if last["status"] == "landed":
        return job.wants_missing_text or job.is_for_newer_readers
    # Mending a file's permissions, or installing what it needs, can leave its stamp as it was.
    return last["status"] == "failed" or job.entry.is_named or last.get("readers_version") != READERS_VERSION


def _deleted_checkpoints(landed: set[str], listing: Listing) -> Iterator[Entry]:
    """Checkpoint folders that are gone from a tree that is still there, as empty ones: their weights are no more."""
    for path in landed - {entry.path for entry in listing.entries}:
        if CHECKPOINT_FOLDER.fullmatch(os.path.basename(path)):
            trees = (tree for root, tree in listing.trees.items() if path.startswith(f"{root.rstrip('/')}/"))
            if any(tree.is_gone(path) for tree in trees):
                yield folder_entry(path, {})
