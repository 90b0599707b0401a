"""How long a CSV of simulated curves takes to land, clean and untidy, and how the ingest and build grow with its size.

python benchmarks/tables.py [--megabytes 50] [--large-megabytes 500] [--baseline PATH/TO/OTHER/warehouse]
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from measure import Measurement, measure

METRICS = ("reward", "loss", "kl", "entropy", "grad_norm", "response_length", "clip_fraction", "step_time")
RUNS = [(arm, seed) for arm in ("grpo", "ppo") for seed in (1, 2, 3)]
BYTES_PER_ROW = 87
ROWS_AT_ONCE = 10_000


def with_missing_rows(lines: list[str]) -> list[str]:
    missing = ",n/a" * len(METRICS)
    return [line if place % 1000 else ",".join(line.split(",")[:3]) + missing for place, line in enumerate(lines, 1)]


def with_word_rows(lines: list[str]) -> list[str]:
    return [line.replace("n/a", "#DIV/0!") for line in with_missing_rows(lines)]


FORMS: dict[str, Callable[[list[str]], list[str]]] = {
    "clean": lambda lines: lines,
    "a row of n/a in 1,000": with_missing_rows,
    "a quoted comma": lambda lines: [line.replace("grpo,", '"grpo, v2",') for line in lines],
    "decimal commas": lambda lines: [line.replace(",", ";").replace(".", ",") for line in lines],
    "a row of #DIV/0! in 1,000": with_word_rows,
    "a cut row in 1,000": lambda lines: [line if place % 1000 else line[:20] for place, line in enumerate(lines, 1)],
}


def write_table(path: Path, megabytes: int, form: str) -> Path:
    random = np.random.default_rng(0)
    n_steps = megabytes * 1_000_000 // BYTES_PER_ROW // len(RUNS)
    template = "%s,%d,%d" + ",%.6f" * len(METRICS)
    with path.open("w") as file:
        file.write(FORMS[form]([",".join(("arm", "seed", "step", *METRICS))])[0] + "\n")
        for arm, seed in RUNS:
            for start in range(0, n_steps, ROWS_AT_ONCE):
                values = random.random((min(ROWS_AT_ONCE, n_steps - start), len(METRICS))).tolist()
                lines = [template % (arm, seed, step, *row) for step, row in enumerate(values, start + 1)]
                file.write("\n".join(FORMS[form](lines)) + "\n")
    return path


def land(program: str, table: Path, store: Path) -> Measurement:
    shutil.rmtree(store, ignore_errors=True)
    return measure([program, "ingest", str(table), "--store", str(store), "--no-build"])


def describe(result: Measurement) -> str:
    return f"{result.cpu_seconds:6.1f} CPU s, {result.peak_bytes / 2**30:4.2f} GiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=50, help="the size of the untidy tables")
    parser.add_argument("--large-megabytes", type=int, default=500, help="the largest table that is also built")
    parser.add_argument("--baseline", help="another version's `warehouse`, to time on the same files")
    options = parser.parse_args()
    programs = {"this version": str(Path(sys.executable).with_name("warehouse"))}
    if options.baseline:
        programs["baseline"] = options.baseline
    with tempfile.TemporaryDirectory() as folder:
        table, store = Path(folder, "metrics.csv"), Path(folder, "store")
        clean: dict[str, float] = {}
        for form in FORMS if options.megabytes else ():
            write_table(table, options.megabytes, form)
            for name, program in programs.items():
                result = land(program, table, store)
                ratio = result.cpu_seconds / clean.setdefault(name, result.cpu_seconds)
                print(
                    f"{options.megabytes} MB, {form:26} {name:13} {describe(result)}, {ratio:4.1f} x clean", flush=True
                )
        if not options.large_megabytes:
            return
        for program in programs.values():  # The first build after an install also compiles the models.
            land(program, write_table(table, 1, "clean"), store)
            measure([program, "build", "--store", str(store)])
        for megabytes in (options.large_megabytes // 4, options.large_megabytes // 2, options.large_megabytes):
            write_table(table, megabytes, "clean")
            for name, program in programs.items():
                landed = land(program, table, store)
                built = measure([program, "build", "--store", str(store)])
                print(
                    f"{megabytes:4} MB {name:13} lands in {describe(landed)}; builds in {describe(built)}", flush=True
                )


if __name__ == "__main__":
    main()
