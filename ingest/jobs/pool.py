"""Worker processes that may die, and that never outlive their caller.

Each worker has a pipe of its own. The workers of `ProcessPoolExecutor`, loky and pebble share one, so a worker that is
killed while it answers can hang the pool, and a busy one outlives a caller that is killed. With the first two, one
death also fails every job without saying which was running.
"""

import gc
import io
import multiprocessing
import os
import pickle
import queue
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any, NoReturn

from warehouse.ingest import limits
from warehouse.ingest.errors import LeanImports, WarehouseError
from warehouse.ingest.files.remote import is_url
from warehouse.ingest.jobs.job import Job, Landing
from warehouse.ingest.jobs.land import land
from warehouse.ingest.readers.registry import all_readers
from warehouse.ingest.trainers import trainers

CAN_FORK = sys.platform == "linux"
# Less work than this is over before a pool has started.
_POOL_BYTES, _POOL_JOBS = 16 * limits.MIB, 200
_MOST_DEFAULT_WORKERS = 8
_BATCH_JOBS, _BATCH_BYTES, _LEAST_BATCHES = 256, 16 * limits.MIB, 32
# A job whose worker died gets this many more tries, with no other worker running, before its file is blamed.
_TRIES_ALONE = 2
_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}


def run_jobs(jobs: list[Job], workers: int | None = None) -> Iterator[Landing]:
    """Yields the landings as they finish."""
    is_small = len(jobs) < _POOL_JOBS and sum(job.entry.size for job in jobs) < _POOL_BYTES
    # Where a worker costs next to nothing, even one file gets one, so that a crash on it cannot end every ingest.
    if workers == 1 or multiprocessing.current_process().daemon or (workers is None and is_small and not CAN_FORK):
        yield from map(land, jobs)
        return
    # Forked workers inherit what these load.
    all_readers()
    trainers()
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    size = workers or (1 if is_small else min(cores, _MOST_DEFAULT_WORKERS))
    deaths: list[tuple[Job, str]] = []
    yield from _run(_batches(jobs, size), size, deaths)
    for job, _ in deaths:
        yield _run_alone(job)


def _batches(jobs: list[Job], n_workers: int) -> deque[list[Job]]:
    """Small local files travel together. That saves messages, and keeps a worker busy while the caller commits."""
    most = min(_BATCH_JOBS, len(jobs) // (_LEAST_BATCHES * n_workers) + 1)
    batches: deque[list[Job]] = deque()
    room = 0
    for job in jobs:
        size = job.entry.size if job.entry.size and not is_url(job.entry.path) else _BATCH_BYTES
        if size > room or len(batches[-1]) == most:
            batches.append([])
            room = _BATCH_BYTES
        batches[-1].append(job)
        room -= size
    return batches


def _run_alone(job: Job) -> Landing:
    deaths: list[tuple[Job, str]] = []
    for _ in range(_TRIES_ALONE):
        if landings := list(_run(deque([[job]]), 1, deaths)):
            return landings[0]
    cause = f"reading it ended the worker process each time ({deaths[-1][1]}); it may need more memory than there is"
    return Landing(job.load(status="failed", cause=cause))


def _run(waiting: deque[list[Job]], size: int, deaths: list[tuple[Job, str]]) -> Iterator[Landing]:
    """Land the jobs, apart from those that were running when a worker died, which go to `deaths`."""
    size = min(size, len(waiting))
    workers: dict[Any, _Worker] = {}
    try:
        while waiting or any(worker.batches for worker in workers.values()):
            while waiting and len(workers) < size:
                worker = _Worker(list(workers))
                workers[worker.pipe] = worker
            for worker in workers.values():
                # One batch in hand saves waiting for the next, but the last few go to whichever worker is free.
                while waiting and len(worker.batches) < (2 if len(waiting) > 2 * size else 1):
                    worker.send(waiting.popleft())
            for pipe in wait(list(workers)):
                worker = workers[pipe]
                if landings := worker.receive():
                    yield from landings
                    continue
                ending = workers.pop(pipe).stop()
                if worker.batches:
                    deaths += [(job, ending) for job in worker.batches.popleft()]
                    waiting.extend(worker.batches)
    finally:
        for worker in workers.values():
            worker.stop()


class _Worker:
    def __init__(self, other_pipes: list[Connection]) -> None:
        self.batches: deque[list[Job]] = deque()
        self.pipe, far_end = multiprocessing.Pipe()
        # Streaming a pickle copies its arrays far less often than `recv` does. A buffer would hide one from `wait`.
        self._answers = io.BufferedReader(io.FileIO(self.pipe.fileno(), closefd=False), buffer_size=1)
        context: Any = multiprocessing.get_context("fork" if CAN_FORK else "spawn")
        inherited = [*other_pipes, self.pipe] if CAN_FORK else []
        self._process = context.Process(target=_serve, args=(far_end, inherited), daemon=True)
        # Until the worker has set its own handlers, a signal would run the caller's in it.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        try:
            self._process.start()
        finally:
            far_end.close()
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def send(self, batch: list[Job]) -> None:
        self.batches.append(batch)
        with suppress(OSError):  # `receive` finds that it has died
            self.pipe.send(batch)

    def receive(self) -> list[Landing] | None:
        """The landings of its oldest batch, or None if it has died."""
        try:
            answer = pickle.load(self._answers)
        except (EOFError, OSError, pickle.UnpicklingError):
            return None
        if isinstance(answer, BaseException):
            raise answer
        self.batches.popleft()
        return answer

    def stop(self) -> str:
        """End it, and say how it ended."""
        self.pipe.close()
        self._process.kill()
        self._process.join()
        code = self._process.exitcode
        return f"exit status {code}" if code >= 0 else signal.strsignal(-code) or f"signal {-code}"


def _serve(pipe: Connection, inherited: list[Connection]) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the terminal sends Ctrl-C to the caller too
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
    for other in inherited:
        other.close()
    gc.freeze()  # so that no collection searches all that is imported
    sys.meta_path.insert(0, LeanImports())
    jobs: queue.SimpleQueue[list[Job]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, jobs), daemon=True).start()
    while True:
        answer: list[Landing] | WarehouseError
        try:
            answer = list(map(land, jobs.get()))
        except WarehouseError as error:
            answer = error
        try:
            with open(pipe.fileno(), "wb", closefd=False) as answers:
                pickle.dump(answer, answers, protocol=5)
        except OSError:
            os._exit(0)


def _listen(pipe: Connection, jobs: "queue.SimpleQueue[list[Job]]") -> NoReturn:
    """The pipe closes however the caller ends, and then so does this worker, even in the middle of a job."""
    try:
        while True:
            jobs.put(pipe.recv())
    finally:
        os._exit(0)
