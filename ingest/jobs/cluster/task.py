"""What runs on a cluster's worker. Workers come and go, so every task checks that its worker is fit for it."""

import os
import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path

import xxhash

from warehouse.ingest.errors import WarehouseError
from warehouse.ingest.files.entry import Entry
from warehouse.ingest.files.remote import is_url
from warehouse.ingest.jobs.cluster.token_steps import land_together
from warehouse.ingest.jobs.job import Job, Landing
from warehouse.ingest.lake.disk import flush_to_disk
from warehouse.ingest.lake.manifest import files_of
from warehouse.ingest.source import Source
from warehouse.ingest.words import PROJECT


@dataclass(frozen=True)
class Task:
    """Attributes:
    marker: A file that the caller has just put in the lake. A worker that lacks it has another folder at that path.
    """

    jobs: list[Job]
    marker: Path
    rollup_sql: str


@dataclass(frozen=True)
class Outcome:
    """Attributes:
    doubts: By load id, why the worker did not find a source as it was listed. The fault may be the source's.
    """

    landings: list[Landing]
    doubts: dict[int, str] = field(default_factory=dict)


@cache
def code_version() -> str:
    """The release, with a digest of the ingest's code and word lists, since two checkouts can share a release."""
    digest = xxhash.xxh32()
    for path in (*sorted(Path(__file__).parents[2].rglob("*.py")), *sorted((PROJECT / "seeds").glob("*.csv"))):
        digest.update(path.read_bytes())
    try:
        release = metadata.version("warehouse")
    except metadata.PackageNotFoundError:
        release = "uninstalled"
    return f"{release}+{digest.hexdigest()}"


def entry_point() -> Callable[[str, bytes], tuple[str, bytes | str]]:
    """The function to submit. It gives the worker's name, and a pickled `Outcome` or why the worker is unfit.

    An inner function travels by value, and its task as bytes. So the scheduler needs no warehouse, and a worker with
    none, or with another version, can still say so.
    """
    module_name = __name__

    def ingest(wanted_version: str, task: bytes) -> tuple[str, bytes | str]:
        import importlib
        import socket

        from distributed import get_worker

        name = f"{get_worker().address} on {socket.gethostname()}"
        remedy = "Install the same version for every worker, and restart them."
        try:
            module = importlib.import_module(module_name)
            version = module.code_version()
        except (ImportError, AttributeError) as error:
            return name, f"cannot load warehouse {wanted_version} ({error}). {remedy}"
        if version != wanted_version:
            return name, f"runs warehouse {version}, and this is {wanted_version}. {remedy}"
        return name, module.run(task)

    return ingest


def run(pickled_task: bytes) -> bytes | str:
    task: Task = pickle.loads(pickled_task)
    lake = task.marker.parent
    if not os.path.exists(task.marker):
        return (
            f"cannot see the store at {lake.parent}. "
            "Put the store on a file system that every worker mounts at that same path."
        )
    if not os.access(lake, os.W_OK):
        return f"cannot write to the store at {lake.parent}. Run the workers as a user who can, on a writable mount."
    try:
        return pickle.dumps(_land(task, lake))
    except Exception as error:
        # Sent as text: where Dask cannot pickle an exception, the task never ends.
        return f"had to stop. {error if isinstance(error, WarehouseError) else repr(error)}"


def _land(task: Task, lake: Path) -> Outcome:
    landings = land_together(task.jobs, task.rollup_sql)
    # The caller's own flush reaches only its own machine's cache.
    flush_to_disk(lake, files_of(landing.load for landing in landings))
    doubts = {
        job.load_id: doubt
        for job, landing in zip(task.jobs, landings, strict=True)
        if (landing.load["status"] == "failed" or not is_url(job.entry.path)) and (doubt := doubt_about(job.entry))
    }
    return Outcome(landings, doubts)


def doubt_about(entry: Entry) -> str | None:
    """Why this process does not find a source as it was listed, if it does not."""
    path, size = entry.path, entry.size
    if entry.members is not None:
        if not entry.members:
            return None
        # The smallest, since in a checkpoint the rest are weights.
        size, member = min((size, member) for member, size in entry.members.items())
        path = f"{path}/{member}"
    try:
        if is_url(path):
            with Source(entry) as source:
                _ = source.access.start(1) if path == entry.path else source.access.local_path(path)
            return None
        found = os.stat(path).st_size
    except (OSError, WarehouseError) as error:
        return getattr(error, "strerror", None) or str(error).rstrip(".")
    if not os.access(path, os.R_OK):
        return "Permission denied"
    return None if found == size else "it has a file of another size at that path"
