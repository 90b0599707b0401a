"""Runs jobs, in this process or in a pool, and yields their landings as they finish."""

import multiprocessing
import os
from collections.abc import Iterator

from warehouse.ingest import limits
from warehouse.ingest.jobs.job import Job, Landing
from warehouse.ingest.jobs.land import land
from warehouse.ingest.jobs.pool import CAN_FORK, run_in_pool
from warehouse.ingest.readers.registry import all_readers

# Less work than this is over before a pool has started.
_POOL_BYTES, _POOL_JOBS = 16 * limits.MIB, 200
_MOST_DEFAULT_WORKERS = 8


def run_jobs(jobs: list[Job], workers: int | None = None) -> Iterator[Landing]:
    is_small = len(jobs) < _POOL_JOBS and sum(job.entry.size for job in jobs) < _POOL_BYTES
    # Where a worker costs next to nothing, even one file gets one, so that a crash on it cannot end every ingest.
    if workers == 1 or multiprocessing.current_process().daemon or (workers is None and is_small and not CAN_FORK):
        yield from map(land, jobs)
        return
    all_readers()  # Forked workers inherit the imports.
    yield from run_in_pool(jobs, workers or (1 if is_small else min(_usable_cores(), _MOST_DEFAULT_WORKERS)))


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
