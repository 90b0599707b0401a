"""Stores that are built once a test run, and shared by every test and worker. Tests must not change them."""

import fcntl
import gc
import os
import signal
from contextlib import ExitStack

import pytest

import warehouse
from handmade import publish
from harness import land
from helpers import DATA, require_data
from warehouse import demo
from warehouse.operations.ingest import ingest
from warehouse.storage.database import one_build

# A shell's background job ignores Ctrl-C, and the commands that tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

for name, value in {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "OPENBLAS_NUM_THREADS": "1",
    "WANDB_ERROR_REPORTING": "false",
    "WANDB_MODE": "offline",
}.items():
    os.environ[name] = value
os.environ.pop("WAREHOUSE_STORE", None)
gc.set_threshold(50_000)  # as the command line does
os.fsync = lambda _: None  # No test cuts the power, and the tests would wait for the disk for seconds.


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if item.get_closest_marker("needs_data"):
        require_data()


@pytest.fixture(scope="session")
def built_store(tmp_path_factory):
    """`built_store(name, populate)` gives a `Store`.

    `populate(logs, folders)` writes files under `logs`, all of which are then ingested. For flags, it can call
    `land(folders.root, path, ...)` itself. The logs stay at `store.path.parent / "logs"`.
    """
    base = tmp_path_factory.getbasetemp()
    base = base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base

    def build(name, populate):
        folder = base / "stores" / name
        (folder / "logs").mkdir(parents=True, exist_ok=True)
        store = warehouse.open(folder / "store")
        with (folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not store.folders.database.exists():
                populate(folder / "logs", store.folders)
                ingest(store.folders, [folder / "logs"], workers=1)
        kept_open.enter_context(one_build(store.folders))
        return store

    with ExitStack() as kept_open:
        yield build


@pytest.fixture(scope="session")
def demo_store(built_store):
    return built_store("demo", lambda _, folders: land(folders.root, demo.prepare(folders)))


@pytest.fixture(scope="session")
def real_store(built_store):
    """All the public logs, and the sample files as their tools write them."""
    require_data()

    def populate(_, folders):
        ppg = DATA / "public" / "studies" / "ppg"
        land(folders.root, ppg, pattern="{arm}-run{seed}/progress-{task}.csv")
        land(folders.root, DATA / "public", DATA / "samples" / "files")

    return built_store("real", populate)


@pytest.fixture
def store(tmp_path):
    """A small store made by hand, with no ingest and no build."""
    return publish(tmp_path / "it's a [store]")


@pytest.fixture(scope="session")
def shared_store(tmp_path_factory):
    """The same, for tests that change nothing in it."""
    return publish(tmp_path_factory.mktemp("handmade"))
