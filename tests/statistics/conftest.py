"""One store for all the hand-made cases, each a project of its own."""

import json
import math

import pytest

from helpers import write, write_jsonl

NAN = math.nan
BASE = [0.40, 0.42, 0.44, 0.41, 0.43, 0.39]
NEW = [0.42, 0.43, 0.47, 0.42, 0.45, 0.42]


def curve(values, metric="reward"):
    """Log rows from a list of values at steps 1, 2..., or from a dict by step."""
    by_step = values if isinstance(values, dict) else dict(enumerate(values, 1))
    return [{"step": step, metric: value} for step, value in by_step.items()]


def merged(*curves):
    rows = {}
    for row in (row for one in curves for row in one):
        rows.setdefault(row["step"], {}).update(row)
    return [rows[step] for step in sorted(rows)]


def finals(values, metric="reward"):
    return [curve([value], metric) for value in values]


def flat(value, last, metric="reward"):
    return curve([value] * last, metric)


def wavy(level, n=30):
    return [level * (1 + 0.1 * math.sin(step)) for step in range(n)]


def verl_step(step, total, **more):
    timers = {"step": total, "gen": 6, "generate_sequences": 5, "update_actor": 3, "mystery": 2, **more}
    return {"step": step, "reward": step} | {f"timing_s/{name}": seconds for name, seconds in timers.items()}


# Project, then arm, then the log of each seed from 1 up.
CASES = {
    "small": {
        "two_zeros": finals([0, 0, 1]),
        "evenly_spaced": finals([0.4, 0.5, 0.6]),
        "with_nan": finals([0.4, NAN, 0.6]),
        "peaked": [curve([0.2, 0.8, 0.5]), curve([0.6, 0.4, 0.5])],
        "one_died": [curve({2: 0.1, 600: 0.7}), curve({2: 0.1, 600: 0.9}), curve({2: 0.1})],
        "single": finals([0.3]),
        "disjoint": [curve({10: 1, 20: 2}), curve({15: 3, 25: 5})],
        "restarted": [curve([1, 2, 3]) + curve({2: 20, 3: 30}), curve([1, 2, 10])],
        "diverged": [curve([1, 2, 3, 4]), curve([1, 2, 3, 6]), curve([9, 9, NAN, NAN])],
        "silent": [flat(1, 10), flat(3, 10), merged(flat(9, 2), flat(0.1, 10, "loss"))],
        "rare": [
            merged(curve({4: 1, 10: 5}), flat(0.1, 10, "loss")),
            merged(curve({4: 3}), flat(0.1, 9, "loss")),
            flat(0.1, 10, "loss"),
        ],
    },
    "alone": {"A": [curve({1: 0, 100: value}) for value in (0.85, 0.86, 0.87)]},
    "crowded": {
        "A": [curve({1: 0, 100: value}) for value in (0.85, 0.86, 0.87)],
        "B": finals([seed / 200 for seed in range(200)]),
    },
    "axes": {
        "a": [
            merged(curve([1, 2, 4]), curve([100, 200, 300], "num_tokens"), flat(1800, 3, "step_time")),
            merged(curve([2, 4, 8]), curve([150, 350, 550], "num_tokens"), flat(3600, 3, "step_time")),
        ],
        "b": [merged(curve(values), curve([10, 20, 30], "num_tokens")) for values in ([4, 4, 4], [0, 1, 4], [0, 0, 0])],
    },
    "six_seeds": {"base": finals(BASE), "new": finals(NEW)},
    "verdicts": {
        "base": [curve({1: 0, 2: value - 0.3, 10: value}) for value in (0.50, 0.51, 0.52)],
        "high": [curve({10: value}) for value in (0.80, 0.82, 0.81)],
        "low": [curve({10: value}) for value in (0.20, 0.22, 0.21)],
        "lucky": [curve({10: value}) for value in (0.80, 0.82, 0.81, NAN)],
        "crashed": [*(curve({10: value}) for value in (0.80, 0.82, 0.81)), curve({1: 0})],
        "dead": [curve({2: value}) for value in (0.80, 0.82, 0.81)],
        "single": [curve({10: 0.9})],
        "offbeat": [curve({9: value}) for value in (0.8, 0.9)],
        "other": finals([1, 2], "loss"),
    },
    "still": {"base": finals([0.1] * 3), "new": finals([0.3] * 3)},
    "shifted": {"base": finals([0.40, 0.41, 0.45]), "new": finals([0.42, 0.43, 0.47, 0.9])},
    "directions": {
        arm: [[{"step": 1, "loss": level + noise, "entropy": level + noise}] for noise in (0, 0.01, 0.02)]
        for arm, level in (("base", 2), ("new", 1))
    },
    "health": {
        "well": [
            merged(
                *(curve(wavy(1), metric) for metric in ("reward", "entropy", "grad_norm")),
                *(curve(wavy(0.03), metric) for metric in ("truncated_fraction", "logprob_abs_diff")),
            )
        ],
        "nan_gradient": [merged(curve(wavy(1, 10), "loss"), curve([1] * 6 + [NAN] + [1] * 3, "grad_norm"))],
        "stuck": [flat(0.5, 8)],
        "died": [curve(wavy(1, 10) + [0] * 20)],
        "collapsed": [curve(wavy(1, 20) + wavy(0.01, 4), "entropy")],
        "spiky": [curve([*wavy(1, 14), 80, *wavy(1, 5)], "grad_norm")],
        "clipped": [curve([0.1] * 4 + [0.95] * 10, "truncated_fraction")],
        "uniform": [curve([0.2] * 2 + [1] * 10, "frac_reward_zero_std")],
        "drifting": [curve([0.01] * 8 + [0.1] * 4, "logprob_abs_diff")],
    },
    "timers": {
        "inside": [[verl_step(1, 10), verl_step(2, 30, testing=20)]],
        "mixed": [[verl_step(1, 10), verl_step(2, 28.9, testing=20, save_checkpoint=8)]],
        "outside": [[verl_step(1, 10), verl_step(2, 10, testing=20)]],
    },
}

GRID = [("a", 0.1, 1, 8), ("b", 0.1, 2, 8), ("c", 0.2, 1, 8), ("d", 0.2, 1, 16)]


def write_grid(logs):
    for number, (arm, beta, clip, batch) in enumerate(GRID):
        for seed in (1, 2):
            folder = logs / "grid" / f"{arm}_seed{seed}"
            write_jsonl(folder / "metrics.jsonl", curve([0, number + seed]))
            config = {"learning_rate": 1e-6, "beta": beta, "epsilon": clip, "per_device_train_batch_size": batch}
            write(folder / "training_args.json", json.dumps(config | {"logging_steps": seed, "num_train_epochs": 1}))


def write_checkpoints(logs):
    """Step 1 scores best but has lost its weights, step 2 is the best that is left, and step 4 was never scored."""
    folder = logs / "saved" / "a_seed1"
    scores = curve([0.9, 0.8, 0.6], "eval_reward") + curve({5: 0.7}, "eval_reward")
    write_jsonl(folder / "metrics.jsonl", merged(scores, curve([1, 2, 3, 4, 5], "test_acc"), flat(1, 5, "kl")))
    for step in range(1, 6):
        write(folder / f"checkpoint-{step}" / "config.json", "{}")
        if step > 1:
            write(folder / f"checkpoint-{step}" / "model.safetensors", "weights")
    child = logs / "saved" / "b_seed1"
    write_jsonl(child / "metrics.jsonl", flat(1, 2, "loss"))
    for run, model in ((folder, "org/base"), (child, str(folder / "checkpoint-2"))):
        config = {"model_name_or_path": model, "learning_rate": 1e-6, "num_train_epochs": 1, "logging_steps": 1}
        write(run / "training_args.json", json.dumps(config))


def write_tasks(logs):
    scores = {"x": {"t1": [0, 0.2, 1], "t2": [0.4, 0.6, 2], "t3": [0.5, 0.5, 5]}, "y": {"t1": [0, 0.2, 1]}}
    for project, arms in (("tasks", "xy"), ("tasks_alone", "x")):
        lines = [
            f"{arm},{task},{seed},{score}\n"
            for arm in arms
            for task, values in scores[arm].items()
            for seed, score in enumerate(values if project == "tasks" else reversed(values))
        ]
        write(logs / project / "results.csv", "arm,task,seed,score\n" + "".join(lines))


def populate(logs, _):
    for project, arms in CASES.items():
        for arm, seeds in arms.items():
            for seed, rows in enumerate(seeds, 1):
                # The text keeps equal logs of two projects from being taken for copies of one run.
                marked = [row | {"case": project} for row in rows]
                write_jsonl(logs / project / f"{arm}_seed{seed}" / "metrics.jsonl", marked)
    write_grid(logs)
    write_checkpoints(logs)
    write_tasks(logs)


@pytest.fixture(scope="session")
def cases(built_store):
    return built_store("statistics", populate)


def asker(store):
    def ask(name, key=None, /, **flags):
        """A query's rows: a list, or a dict by the column `key`."""
        with store.stream_query(name, flags) as result:
            rows = result.to_dicts()
        if key is None:
            return rows
        assert len({row[key] for row in rows}) == len(rows)
        return {row[key]: row for row in rows}

    return ask


@pytest.fixture(scope="session")
def ask(cases):
    return asker(cases)


@pytest.fixture(scope="session")
def ask_real(real_store):
    return asker(real_store)
