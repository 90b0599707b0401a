"""Fetches runs from a W&B server, several at once, and lands each as it arrives.

The rows of a run that has not ended are kept in a cache, so that the next ingest asks only for later ones. The cache
holds numbers alone, never a config, and losing it costs only time.
"""

import json
import shutil
import tempfile
from collections.abc import Callable, Generator, Mapping
from dataclasses import replace
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import xxhash

from warehouse.ingest.errors import write_failure
from warehouse.ingest.files.remote.service import TransferError
from warehouse.ingest.files.remote.wandb_server import ServerRun
from warehouse.ingest.jobs.job import Job, Landing
from warehouse.ingest.jobs.land import land
from warehouse.ingest.readers.wandb.server_run import HISTORY, STATED
from warehouse.ingest.readers.wandb.values import numbers

_THREADS = 8


def fetch_and_land(
    jobs: list[Job], runs: Mapping[str, ServerRun], cache: Path | None, progress: Callable[[int, int], None]
) -> Generator[Landing, None, None]:
    """The threads only fetch, so one that outlives an interrupted ingest cannot write to the store."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, ThreadPool(_THREADS) as threads:

        def folder_of(job: Job) -> Path:
            return Path(scratch, str(job.load_id))

        def kept_rows(job: Job) -> Path:
            return Path(cache or scratch, f"wandb-{xxhash.xxh3_64_hexdigest(job.entry.path.encode())}.jsonl")

        def fetch(job: Job) -> tuple[Job, bool | TransferError]:
            try:
                return job, _fetch(runs[job.entry.path], folder_of(job), kept_rows(job), job.is_preview)
            except TransferError as failure:
                return job, failure

        progress(0, len(jobs))
        try:
            for n_done, (job, outcome) in enumerate(threads.imap_unordered(fetch, jobs), 1):
                if isinstance(outcome, TransferError):
                    yield Landing(job.load(status="failed", cause=str(outcome)))
                else:
                    landing = land(replace(job, entry=replace(job.entry, fetched_to=str(folder_of(job)))))
                    if not outcome:
                        landing.load["is_incomplete"] = True
                    _update_cache(kept_rows(job), None if runs[job.entry.path].has_ended else folder_of(job) / HISTORY)
                    yield landing
                shutil.rmtree(folder_of(job))
                progress(n_done, len(jobs))
        except OSError as error:
            raise write_failure(error, error.filename or scratch) from None


def _fetch(run: ServerRun, folder: Path, kept: Path, is_preview: bool) -> bool:
    """Write the files that `readers.wandb.server_run` reads, and say whether the history is whole."""
    folder.mkdir()
    (folder / STATED).write_bytes(run.describe())
    if is_preview:
        # The summary is the last value of each key, which is enough to show the run's names.
        (folder / HISTORY).write_bytes(_line(run.summary))
        return True
    n_rows = _continued(run, kept, folder / HISTORY) if kept.exists() else None
    if n_rows is None or (run.has_ended and n_rows != run.n_rows):
        n_rows = _append(run, 0, folder / HISTORY, "wb")
    return not run.has_ended or n_rows >= run.n_rows


def _continued(run: ServerRun, kept: Path, history: Path) -> int | None:
    """Fetch on from the last kept row, and count all the rows. None if that row has changed, as after a rewind."""
    n_kept, last = 0, b""
    with kept.open("rb") as old, history.open("wb") as new:
        for line in old:
            new.write(last)
            n_kept, last = n_kept + 1, line
        start = new.tell()
    try:
        step = int(json.loads(last)["_step"])
    except (ValueError, KeyError, TypeError):
        return None
    n_new = _append(run, step, history, "ab")
    with history.open("rb") as file:
        file.seek(start)
        return n_kept - 1 + n_new if file.readline() == last else None


def _append(run: ServerRun, first_step: int, history: Path, mode: str) -> int:
    sizes: list[int] = []
    with history.open(mode) as file:
        run.scan(first_step, lambda row: sizes.append(file.write(_line(row))))
    return len(sizes)


def _line(row: dict[str, Any]) -> bytes:
    return json.dumps(numbers(row), sort_keys=True).encode() + b"\n"


def _update_cache(kept: Path, history: Path | None) -> None:
    kept.unlink(missing_ok=True)
    if history:
        kept.parent.mkdir(exist_ok=True)
        shutil.copyfile(history, kept)
