"""What a small change costs: six simulated logs of 50 steps, beside an earlier release.

python benchmarks/small_builds.py --release PROGRAM [--repeats 3]
"""

import json
import statistics
import tempfile
from pathlib import Path

from measure import WAREHOUSE, measure, parser_with_release, print_table


def write_run(logs: Path, arm: str, seed: int) -> None:
    rows = [{"step": step, "reward": len(arm) + seed * step / 100, "loss": 1 / step} for step in range(1, 51)]
    (logs / f"{arm}_seed{seed}").mkdir(parents=True)
    (logs / f"{arm}_seed{seed}" / "metrics.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def time_changes(program: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        logs = Path(folder, "simulated")
        for arm in ("grpo", "ppo"):
            for seed in (1, 2, 3):
                write_run(logs, arm, seed)
        ingest = [program, "ingest", str(logs), "--store", f"{folder}/store"]
        seconds = {"Dry run": measure([*ingest, "--dry-run"]).seconds, "First ingest": measure(ingest).seconds}
        write_run(logs, "ppo", 4)
        seconds["One more run"] = measure(ingest).seconds
        seconds["A corrected label"] = measure([*ingest, "--project", "renamed"]).seconds
    return seconds


def main() -> None:
    parser = parser_with_release(__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="rounds, of which the median counts")
    options = parser.parse_args()
    time_changes(WAREHOUSE)  # fills the cache
    rounds = [(time_changes(options.release), time_changes(WAREHOUSE)) for _ in range(options.repeats)]
    rows = []
    for change in rounds[0][0]:
        before, now = (statistics.median(each[side][change] for each in rounds) for side in (0, 1))
        rows.append([change, f"{before:.1f}", f"{now:.2f}", f"{before / now:.1f}×"])
    print_table(["Change", "The release, s", "Now, s", "Speed-up"], rows)


if __name__ == "__main__":
    main()
