"""A lab's history: simulated runs of 1,000 steps and 50 metrics, beside pandas and an earlier release.

python benchmarks/many_runs.py --release PROGRAM [--runs 100 500 1000] [--folder DIR]
"""

import math
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import orjson
import pandas as pd
from measure import WAREHOUSE, measure, parser_with_release, print_table

import warehouse

STEPS, METRICS, SEEDS = 1000, 50, 5
ROUNDS = 9
GIB = 1 << 30
KEYS = ["reward", "loss", "entropy", "kl", "grad_norm", "learning_rate", "response_length", "step_time"]
KEYS += [f"stats/metric_{number}" for number in range(METRICS - len(KEYS))]
BARE = [sys.executable, "-c", "import duckdb; duckdb.sql('select 1').fetchall()"]
# What a careful person writes in a notebook: it keeps one column of each log, and averages at the last step.
PANDAS = """
import sys
from pathlib import Path
import pandas as pd

frames = []
for path in sorted(Path(sys.argv[1]).glob("*/metrics.jsonl")):
    arm, seed = path.parent.name.rsplit("_seed", 1)
    frames.append(pd.read_json(path, lines=True)[["step", "reward"]].assign(arm=arm, seed=seed))
points = pd.concat(frames)
last = points[points.step == points.groupby("arm").step.transform("max")]
last.groupby("arm").reward.agg(["count", "mean", "std"]).to_csv(sys.argv[2])
"""
MARTS = ["runs", "attempts", "run_config", "run_metrics", "metrics", "steps", "checkpoints", "metric_catalog"]


def write_run(project: Path, number: int) -> None:
    values = np.random.default_rng(number).normal(1, 0.1, (STEPS, METRICS)).tolist()
    rows = (orjson.dumps({"step": step, **dict(zip(KEYS, row, strict=True))}) for step, row in enumerate(values, 1))
    folder = project / f"arm{number // SEEDS:03d}_seed{number % SEEDS}"
    folder.mkdir(parents=True)
    (folder / "metrics.jsonl").write_bytes(b"\n".join(rows) + b"\n")


def seconds(command: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started


def median_seconds(*commands: list[str], before_round: Callable[[int], None] = lambda _: None) -> list[float]:
    """The commands take turns, so that a busy moment costs them all alike."""
    rounds = []
    for number in range(ROUNDS):
        before_round(number)
        rounds.append([seconds(command) for command in commands])
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def checksums(store: Path) -> dict[str, object]:
    opened = warehouse.open(store)
    return {mart: opened.sql(f"select count(*), bit_xor(hash(t)) from {mart} as t").to_pylist() for mart in MARTS}


def benchmark(folder: Path, n_runs: int, release: str | None) -> dict[str, float]:
    logs, store = folder / "simulated", folder / "store"
    for number in range(n_runs):
        write_run(logs, number)
    ingest = [WAREHOUSE, "ingest", str(logs), "--store", str(store)]
    query = [WAREHOUSE, "query", "seed_avg", "--metric", "reward", "--store", str(store)]

    by_hand = measure([sys.executable, "-c", PANDAS, str(logs), str(folder / "by_hand.csv")])
    first = measure(ingest)
    ours = warehouse.open(store).query("seed_avg", metric="reward")["mean"].to_pylist()
    np.testing.assert_allclose(ours, pd.read_csv(folder / "by_hand.csv")["mean"], rtol=1e-9)
    bare, answer, nothing_new = median_seconds(BARE, query, ingest)

    by_release = [release, "ingest", str(logs), "--store", str(folder / "release")] if release else None
    release_first = measure(by_release).seconds if by_release else math.nan
    one_more, *release_one_more = median_seconds(
        *filter(None, [ingest, by_release]), before_round=lambda number: write_run(logs, n_runs + number)
    )
    incremental = checksums(store)
    measure([WAREHOUSE, "build", "--full", "--store", str(store)])
    differing = [mart for mart, checksum in checksums(store).items() if checksum != incremental[mart]]
    assert not differing, f"the incremental build differs from the full one in {differing}"
    return {
        "bare": bare,
        "pandas": by_hand.seconds,
        "first": first.seconds,
        "peak": first.peak_bytes / GIB,
        "answer": answer,
        "nothing_new": nothing_new,
        "one_more": one_more,
        "release_first": release_first,
        "release_one_more": release_one_more[0] if by_release else math.nan,
    }


def report(results: dict[int, dict[str, float]]) -> None:
    cells = {
        "Bare DuckDB start": "{bare:.2f} s",
        "pandas script": "{pandas:.1f} s",
        "`query seed_avg`": "{answer:.2f} s",
        "Ingest, nothing new": "{nothing_new:.2f} s",
        "First ingest and build": "{first:.1f} s",
        "Its peak memory": "{peak:.2f} GiB",
        "The release's first ingest and build": "{release_first:.1f} s",
        "One more run": "{one_more:.1f} s",
        "The release's one more run": "{release_one_more:.1f} s",
    }
    rows = [
        [label, *(cell.format(**r).replace("nan s", "") for r in results.values())] for label, cell in cells.items()
    ]
    print_table(["", *(f"{n_runs:,} runs" for n_runs in results)], rows)
    slopes = [1000 * (results[b]["first"] - results[a]["first"]) / (b - a) for a, b in pairwise(sorted(results))]
    if slopes:
        print(f"From size to size, each further run adds {', then '.join(f'{s:.0f} ms' for s in slopes)}.")


def main() -> None:
    parser = parser_with_release(__doc__)
    parser.add_argument("--runs", type=int, nargs="+", default=[100, 500, 1000])
    parser.add_argument("--folder", type=Path, help="Where to put about 4 GB of scratch files.")
    options = parser.parse_args()
    results = {}
    for n_runs in options.runs:
        folder = Path(tempfile.mkdtemp(dir=options.folder))
        try:
            results[n_runs] = benchmark(folder, n_runs, options.release if n_runs == max(options.runs) else None)
        finally:
            shutil.rmtree(folder)
    report(results)


if __name__ == "__main__":
    main()
