"""Reading an event file: warehouse against TensorBoard's own Python reader, both verifying every checksum.

    python benchmarks/tensorboard_events.py [--steps 1000] [--tags 50]

Without TensorFlow, TensorBoard computes its checksums in pure Python. The second baseline gives it google-crc32c, which
warehouse uses, so that the rest of the gap can be seen. The baselines only collect the scalars in lists; warehouse's
time is that of its whole work on the file, which also hashes it and writes Parquet.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest import mock

import google_crc32c
import numpy as np
import pyarrow as pa
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.tensorflow_stub import pywrap_tensorflow
from tensorboard.summary.writer.record_writer import RecordWriter

from warehouse.ingest.files.walk import walk
from warehouse.ingest.jobs.commit import Committer
from warehouse.ingest.jobs.job import Job
from warehouse.ingest.jobs.land import land
from warehouse.ingest.lake.manifest import Manifest
from warehouse.ingest.lake.reading import Reading

TARGET = 5
REPEATS = 3


def with_fast_checksums() -> "mock._patch[object]":
    return mock.patch.object(pywrap_tensorflow, "crc32c", google_crc32c.value)


def write_events(path: Path, n_steps: int, n_tags: int, as_tensors: bool) -> None:
    """Simulated scalars, one a record, as PyTorch (simple values) or TensorFlow 2 (tensors) writes them."""
    values = np.random.default_rng(0).random((n_steps, n_tags)).tolist()
    plugin = {"plugin_data": {"plugin_name": "scalars"}}
    with path.open("wb") as file, with_fast_checksums():
        writer = RecordWriter(file)
        writer.write(Event(wall_time=1.7e9, file_version="brain.Event:2").SerializeToString())
        for step, row in enumerate(values):
            for number, value in enumerate(row):
                tensor = {"tensor": {"dtype": 1, "float_val": [value]}, "metadata": plugin}
                entry = {
                    "tag": f"group_{number % 7}/metric_{number}",
                    **(tensor if as_tensors else {"simple_value": value}),
                }
                writer.write(Event(wall_time=1.7e9 + step, step=step, summary={"value": [entry]}).SerializeToString())


def read_with_tensorboard(path: Path) -> dict[str, list[tuple[int, float, float]]]:
    """The leanest of TensorBoard's loaders: the others also migrate each event."""
    curves = defaultdict(list)
    for event in LegacyEventFileLoader(str(path)).Load():
        for entry in event.summary.value:
            value = entry.tensor.float_val[0] if entry.HasField("tensor") else entry.simple_value
            curves[entry.tag].append((event.step, event.wall_time, value))
    return curves


def read_with_warehouse(path: Path) -> Reading:
    (entry,) = walk([str(path)]).entries
    lake = Path(tempfile.mkdtemp(dir=path.parent))
    committer = Committer(Manifest(lake))
    committer.add(landing := land(Job(entry, lake, 1, entry.stamp)))
    committer.commit()
    return Reading(lake, landing.load)


def check_agreement(path: Path) -> None:
    with with_fast_checksums():
        curves = read_with_tensorboard(path)
    landed = read_with_warehouse(path)
    points = pa.concat_tables(landed.batches("points"))
    numbers, values = points["series_number"].to_numpy(), points["value"].to_numpy()
    series = {row["key"]: row["series_number"] for row in landed.rows("series", "key", "series_number")}
    for tag, curve in curves.items():
        assert values[numbers == series[tag]].tolist() == [value for _, _, value in curve], tag


def cpu_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--tags", type=int, default=50)
    options = parser.parse_args()
    print(f"{options.steps:,} steps of {options.tags} tags; CPU seconds, best of {REPEATS}; the target is {TARGET}x")
    for as_tensors in (False, True):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "events.out.tfevents.1700000000.host")
            write_events(path, options.steps, options.tags, as_tensors)
            check_agreement(path)
            ours = cpu_seconds(partial(read_with_warehouse, path))
            baselines = {"TensorBoard as installed": cpu_seconds(partial(read_with_tensorboard, path))}
            with with_fast_checksums():
                baselines["TensorBoard with google-crc32c"] = cpu_seconds(partial(read_with_tensorboard, path))
        print(f"\n{'Tensors' if as_tensors else 'Simple values'}\n  {'warehouse':32}{ours:7.3f}")
        for name, seconds in baselines.items():
            print(f"  {name:32}{seconds:7.3f}{seconds / ours:7.1f}x  {'met' if seconds >= TARGET * ours else 'MISSED'}")


if __name__ == "__main__":
    main()
