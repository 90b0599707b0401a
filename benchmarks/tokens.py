"""Token shards to answers: warehouse against a hand-tuned DuckDB script and the pandas way.

    python benchmarks/tokens.py [--gb 2] [--folder DIR] [--repeats 1]

The shards are simulated, in the shape of a real run's: 16 ranks, 13 lines of 16,597 positions, about 15 MB each.
It needs a third more disk space than --gb. With --folder they are kept there and used again.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from measure import Measurement, measure

import warehouse
from warehouse.demo.shards import FULL_SIZE, write_step
from warehouse.ingest.readers.tokens.scanners import available_scanners

GB, GIB = 10**9, 1 << 30
RUN_NAME, FIRST_STEP, STEP_BYTES = "simulated__42__1782345587", 231, 247 * 10**6
PANDAS_SHARDS = 2
WAREHOUSE = [sys.executable, "-m", "warehouse"]
ARRAYS = {
    **dict.fromkeys(["token_ids", "rollout_sample_ids", "model_steps", "attention_mask"], "integer[]"),
    **dict.fromkeys(["trainer_logprobs", "vllm_logprobs"], "float[]"),
    **dict.fromkeys(["response_mask", "prompt_mask"], "boolean[]"),
}
COLUMNS = dict.fromkeys(["step", "rank", "sample_idx"], "integer") | ARRAYS

# The fastest settings that were found. They are worth a third or more against the defaults.
DUCKDB = f"""
import sys, duckdb
duckdb.connect(config={{"preserve_insertion_order": False}}).execute(f'''
    copy (
        select step, rank, sample_idx, {", ".join(f"unnest({name}) as {name}" for name in ARRAYS)}
        from read_json(
            '{{sys.argv[1]}}/*.jsonl', format = 'newline_delimited', maximum_object_size = 4194304,
            columns = {{{COLUMNS}}}
        )
    ) to '{{sys.argv[2]}}' (
        format parquet, per_thread_output, compression zstd, compression_level 1, parquet_version v2,
        dictionary_size_limit 1000, write_bloom_filter false
    )
''')
"""

PANDAS = f"""
import sys, pandas
for number, path in enumerate(sys.argv[2:]):
    frame = pandas.read_json(path, lines=True, precise_float=True)[{list(COLUMNS)}].explode({list(ARRAYS)})
    frame.infer_objects().to_parquet(f"{{sys.argv[1]}}/{{number}}.parquet", compression="zstd")
"""

SCAN = """
select run_id, step, count(*), avg(abs(diff)), max(abs(diff)), avg(-diff), avg(exp(diff) - diff - 1)
from logprob_tokens where diff is not null group by all
"""


def write_one_step(folder: Path, step: int) -> None:
    write_step(folder, RUN_NAME, step, FIRST_STEP, FULL_SIZE)


def generate(folder: Path, gb: float) -> None:
    if not folder.exists():
        draft = folder.with_name("draft")
        with ProcessPoolExecutor() as pool:
            steps = range(FIRST_STEP, FIRST_STEP + max(1, round(gb * GB / STEP_BYTES)))
            list(pool.map(partial(write_one_step, draft), steps))
        draft.rename(folder)
        os.sync()


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def best_seconds(action: Callable[[], object], times: int) -> float:
    def once() -> float:
        started = time.perf_counter()
        action()
        return time.perf_counter() - started

    return min(once() for _ in range(times))


def time_landings(shards: Path, work: Path, repeats: int) -> dict[str, Measurement]:
    """Each way in turn, from an empty folder, keeping its best. The last one's store is left at `work/out`."""
    out = work / "out"
    ways = {"DuckDB script": ([sys.executable, "-c", DUCKDB, str(shards), str(out)], None)}
    for parser in reversed(available_scanners() or ["plain"]):
        command = [*WAREHOUSE, "ingest", str(shards), "--no-build", "--store", str(out)]
        ways[f"warehouse, {parser}"] = (command, os.environ | {"WAREHOUSE_TOKEN_PARSER": parser})
    rounds: dict[str, list[Measurement]] = {name: [] for name in ways}
    for _ in range(repeats):
        for name, (command, environment) in ways.items():
            shutil.rmtree(out, ignore_errors=True)
            rounds[name].append(measure(command, environment))
    return {name: min(found, key=lambda one: one.seconds) for name, found in rounds.items()}


def time_pandas(shards: Path, work: Path) -> Measurement:
    """One process on a few shards, less its start, scaled to them all."""
    sample = sorted(shards.iterdir())[:PANDAS_SHARDS]
    command = [sys.executable, "-c", PANDAS, str(work)]
    idle, busy = measure(command), measure([*command, *map(str, sample)])
    scale = size_of(shards) / sum(path.stat().st_size for path in sample)
    seconds, cpu_seconds = busy.seconds - idle.seconds, busy.cpu_seconds - idle.cpu_seconds
    return Measurement(seconds * scale, cpu_seconds * scale, busy.peak_bytes)


def time_questions(store: warehouse.Store) -> dict[str, float]:
    """Inside this process. Each opens the store afresh, as a user's call does."""
    worst = store.query("worst_rollouts", limit=1).to_pylist()[0]
    one_rollout = partial(store.query, "rollout", step=worst["step"], rollout_id=worst["rollout_id"])
    return {
        "scan": best_seconds(partial(store.sql, SCAN), 2),
        "logprob_gap": best_seconds(partial(store.query, "logprob_gap"), 5),
        "rollout": best_seconds(one_rollout, 3),
        "worst_tokens": best_seconds(partial(store.query, "worst_tokens"), 3),
    }


def print_table(header: list[str], rows: list[list[str]]) -> None:
    print("\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]), end="\n\n")


def run(work: Path, gb: float, repeats: int) -> None:
    shards = work / f"shards-{gb:g}gb"
    generate(shards, gb)
    size = size_of(shards)
    by_pandas, landings = time_pandas(shards, work), time_landings(shards, work, repeats)
    baseline, *_, ingest = landings.values()
    store = warehouse.open(work / "out")
    shrinkage = size / size_of(store.layout.lake)
    build = measure([*WAREHOUSE, "build", "--store", str(store.path)])
    asked = time_questions(store)

    print(f"{size / GB:.1f} GB in {len(list(shards.iterdir())):,} simulated shards, on {os.cpu_count()} cores.\n")
    ways = {f"pandas, scaled from {PANDAS_SHARDS} shards": by_pandas, **landings, "warehouse build": build}
    print_table(
        ["Way", "Seconds", "CPU seconds", "MB/s", "Peak GiB"],
        [
            [
                name,
                f"{m.seconds:.1f}",
                f"{m.cpu_seconds:.1f}",
                f"{size / m.seconds / 1e6:.0f}",
                f"{m.peak_bytes / GIB:.2f}",
            ]
            for name, m in ways.items()
        ],
    )
    print_table(["Question", "Seconds"], [[name, f"{seconds:.3f}"] for name, seconds in asked.items()])

    speedup, gap_speedup = baseline.seconds / ingest.seconds, asked["scan"] / asked["logprob_gap"]
    is_large = gb >= 20
    targets = [
        ("Ingest at least 1.5 times as fast as the DuckDB script", f"{speedup:.2f} times", speedup >= 1.5),
        ("The aim: 3 times", f"{speedup:.2f} times", speedup >= 3),
        ("Ingest under 1 GiB", f"{ingest.peak_bytes / GIB:.2f} GiB", ingest.peak_bytes < GIB),
        ("Build under 2 GiB", f"{build.peak_bytes / GIB:.2f} GiB", build.peak_bytes < 2 * GIB),
        ("Lake at most a ninth of the input", f"1/{shrinkage:.1f}", shrinkage >= 9),
        (
            "Build quicker than ingest, at 20 GB",
            f"{build.seconds:.1f} s against {ingest.seconds:.1f} s",
            build.seconds < ingest.seconds if is_large else None,
        ),
        (
            "logprob_gap 50 times as fast as a scan, at 20 GB",
            f"{gap_speedup:.0f} times",
            gap_speedup >= 50 if is_large else None,
        ),
        (
            "One rollout without a full scan",
            f"1/{asked['scan'] / asked['rollout']:.0f} of a scan's time",
            asked["rollout"] < asked["scan"] / 2,
        ),
    ]
    verdicts = {True: "met", False: "missed", None: "not set at this size"}
    print_table(["Target", "Measured", "Verdict"], [[name, found, verdicts[met]] for name, found, met in targets])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gb", type=float, default=2, help="size of the input")
    parser.add_argument("--folder", type=Path, help="where to keep the shards and the store")
    parser.add_argument("--repeats", type=int, default=1, help="times to run each ingest, of which the best counts")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run(arguments.folder or Path(scratch), arguments.gb, arguments.repeats)


if __name__ == "__main__":
    main()
