"""Input that parses, and that no trainer should have written."""

import json

from tensorboardX.proto.event_pb2 import Event
from tensorboardX.proto.summary_pb2 import Summary
from tensorboardX.record_writer import RecordWriter

from harness import write_log
from helpers import write, write_jsonl

NAMES = [
    'it\'s "quoted"',
    "'); drop table runs; --",
    "glob[0-9]*?",
    "{{ 7 * 191 }}{% raw %}{#",
    "\x1b]0;title\x07\x1b[31mred",
    "=1+cmd|'calc'!A0",
    "back\\slash $1 \\1 %s",
    "new\nline\ttab",
    "(unclosed",
    "日本語 😀",
]
_MOST = 2**63 - 1
STEPS = {
    "most": [_MOST - 1, _MOST],
    "least": [-_MOST, -_MOST + 1],
    "beyond": [2**63, 2**64, 10**30],
    "both_ends": [-_MOST, _MOST],
    "wide": [-(2**62) + 1, 2**62 - 1],
    "exact": [-(2**53) + 1, 0, 2**53 - 1],
    "negative": [-3, -2, -1],
    "resumed_at_least": [1, 2, -_MOST, 3, -_MOST - 1],
}


def _events(path, steps, wall_time=1.0, tag="train/loss"):
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = RecordWriter(str(path))
    writer.write(Event(wall_time=wall_time, file_version="brain.Event:2").SerializeToString())
    for step in steps:
        summary = Summary(value=[Summary.Value(tag=tag, simple_value=1.0)])
        writer.write(Event(wall_time=wall_time, step=step, summary=summary).SerializeToString())
    writer.close()


def write_steps(folder):
    for name, steps in STEPS.items():
        rows = [{"step": step, "loss": 1.5, "step_time": 2.0, "_timestamp": 1.7e9} for step in steps]
        write_jsonl(folder / f"jsonl_{name}_seed1.jsonl", rows)
        write(folder / f"csv_{name}_seed1.csv", "step,loss\n" + "".join(f"{step},1.5\n" for step in steps))
        write(folder / f"console_{name}_seed1.log", "".join(f"step:{s} - actor/pg_loss:1.5 - a/b:2\n" for s in steps))
        state = {"global_step": steps[-1], "max_steps": steps[0], "log_history": rows}
        write(folder / f"state_{name}_seed1" / "trainer_state.json", json.dumps(state))
        _events(
            folder / f"events_{name}_seed1" / "events.out.tfevents.1.host", [s for s in steps if -_MOST <= s <= _MOST]
        )
    for name, steps in STEPS.items():
        run = folder / "mlruns" / "1" / name
        write(run / "meta.yaml", f"run_id: {name}\nrun_name: {name}\nexperiment_id: '1'\nlifecycle_stage: active\n")
        write(run / "metrics" / "loss", "".join(f"{_MOST} 1.5 {step}\n" for step in steps))
    for name in ("checkpoint-999999999999999", f"step_{10**30}", f"run_seed{10**30}", f"a__{_MOST}__{10**30}"):
        write_log(folder / "paths" / name / "metrics.jsonl", [1.0, 2.0])
        write(folder / "paths" / name / "results.json", '{"results": {"t": {"acc,none": 0.5}}, "versions": {"t": 1}}')


def write_values(folder):
    keys = ["loss", "reward", "step_time", "num_tokens", "perf/total_num_tokens", "_timestamp", "_runtime", "epoch"]
    for seed, values in enumerate([[1e308] * 4, [-1e308, 1e308] * 2, [5e-324, float("inf"), float("nan"), 1e19]]):
        rows = [{"step": 1 + number // 2, **dict.fromkeys(keys, value)} for number, value in enumerate(values * 2)]
        write_jsonl(folder / f"huge_seed{seed}" / "metrics.jsonl", rows)
        _events(folder / f"huge_seed{seed}" / "events.out.tfevents.1.host", [1, 2], values[1])
        config = {"seed": values[0], "max_steps": values[1], "learning_rate": values[1], "num_train_epochs": 10**400}
        write(folder / f"huge_seed{seed}" / "config.json", json.dumps(config | {"per_device_train_batch_size": 1}))
    big = 2**62 - 1024
    write(
        folder / "inventory.csv",
        "project,experiment,seed,status,last_step,size_bytes,saved_steps,wandb_ids,learning_rate\n"
        + "".join(f"p,big,{big},complete,{big},{big},{big};-1;{10**30},id{n},1e308\n" for n in range(4)),
    )


def write_names(folder):
    for name in NAMES:
        for seed in (1, 2):
            write_jsonl(folder / name / f"{name}_seed{seed}.jsonl", [{"step": s, name: seed / 4} for s in (1, 2)])
    odd = ["", " ", "\0", "a\0b", "\ud800", "k" * 100_000, ".", "/", "//", "..", "seed1", "null", "*", "a\x1fb"]
    for number, name in enumerate(odd):
        write_jsonl(folder / "odd" / f"key{number}_seed1.jsonl", [{"step": s, name: 1.0, "loss": 2.0} for s in (1, 2)])
        names = {"run_name": name, "output_dir": name, "project": name, "model_name_or_path": name, name: name}
        config = {"learning_rate": name, "per_device_train_batch_size": 1, "num_train_epochs": 1, "seed": name}
        write(folder / "odd" / f"config{number}" / "config.json", json.dumps(config | names))
        write_log(folder / "odd" / f"config{number}" / "metrics.jsonl", [1.0, 2.0])
        _events(folder / "odd" / f"tag{number}" / "events.out.tfevents.1.h", [1], tag=name.replace("\ud800", "?"))
    table = [{"project": n, "arm": n, "seed": s, "step": 1, "task": n, "reward": 0.5} for n in odd for s in (1, 2)]
    write_jsonl(folder / "odd" / "table.jsonl", table)


def write_restarts(folder, n_restarts):
    rows = ({"step": step, "loss": attempt, "reward": 0.5} for attempt in range(n_restarts + 1) for step in (1, 2))
    return write_jsonl(folder / f"restarted{n_restarts}_seed1.jsonl", rows)
