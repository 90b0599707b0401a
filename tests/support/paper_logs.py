"""Simulated logs with awkward names and shapes, for the tests of tables, figures and the report."""

import csv
import math
import random

HOSTILE = [
    r"_lr $5 & 10% #1 $\frac{a",
    "</script><script>window.hacked=1</script>",
    '<img src=x onerror="window.hacked=1"> %{y}',
    r"[a]^^M~b\input{x} --> |**β₂ 中文 é",
]
LONG, SPIKE_STEP, SPIKE = 3000, 1234, 99.0


def write_table(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def curves(project, arms, seeds, n_steps, metrics=("reward",)):
    noise = random.Random(project)
    return [
        {"project": project, "arm": arm, "seed": seed, "step": step}
        | {
            name: round((0.4 + 0.01 * at) * (1 - math.exp(-4 * step / n_steps)) + noise.gauss(0, 0.01), 5)
            for name in metrics
        }
        for at, arm in enumerate(arms)
        for seed in seeds
        for step in range(1, n_steps + 1)
    ]


def populate(logs, _):
    write_table(logs / "hostile.csv", curves("<b>p</b> $x_", HOSTILE, (1, 2), 20, ("reward", "<i>acc</i> $_%")))
    many = curves("many", [f"arm{number:02}" for number in range(50)], (1, 2, 3, 4), 600)
    write_table(logs / "many.csv", many)
    long = curves("long", ["only"], (1, 2), LONG)
    long[SPIKE_STEP - 1]["reward"] = SPIKE
    write_table(logs / "long.csv", long)
    scores = {"base": [0.40, 0.42, 0.44], "new": [0.61, 0.62, 0.66], "once": [0.5]}
    finals = [
        {"project": "final", "arm": arm, "seed": seed, "accuracy": value}
        for arm, values in scores.items()
        for seed, value in enumerate(values)
    ]
    write_table(logs / "final.csv", finals)
