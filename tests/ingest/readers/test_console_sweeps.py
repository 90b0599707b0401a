"""Simulated logs of whole studies. Each number that must be found is made of its arm and its seed."""

import pytest

from helpers import Landed, write
from warehouse.ingest.files.walk import walk
from warehouse.ingest.readers.registry import recognise
from warehouse.ingest.source import Source

GRID = [(arm, seed) for arm in ("amber", "birch") for seed in (1, 2, 3)]
SETTING = {"amber": "0.1", "birch": "0.2"}
TRAINING = "step 10 loss 9.0\nstep 20 loss {v}"
BAR = "\r 50%|## | {}/20 [00:01<00:01, 2it/s{}]"
DICTS = "".join(BAR.format(n, "") + f"{{{{'loss': {v}, 'epoch': {n / 20}}}}}\n" for n, v in [(10, 9.0), (20, "{v}")])
BOX = """---------------------------------
| rollout/           |          |
|    ep_rew_mean     | {:<8} |
| time/              |          |
|    total_timesteps | {:<8} |
---------------------------------
"""


def value(arm, seed):
    return round(float(SETTING[arm]) + seed / 100, 2)


def text_of(template, runs=GRID):
    filled = (template.format(a=a, s=s, v=value(a, s), x=SETTING[a], n=GRID.index((a, s)) + 1) for a, s in runs)
    return "".join(f"{text}\n" for text in filled)


def ends(landed, log=0):
    return {key: landed.points(key, log)[-1] for key in landed.keys(log)}


@pytest.fixture
def land(tmp_path):
    return lambda text, name="sweep.log": Landed(write(tmp_path / name, text))


CURVE, BOTH, SCORE = {"loss": 20}, {"loss": 20, "test_acc": None}, {"test_acc": None}
# For each: what every run prints, what is printed at the end, the step at which each key ends, and the arm's name.
SWEEPS = {
    "a banner": ("=== {a}, seed {s} ===\n" + TRAINING, "", CURVE, "{a}"),
    "a bare banner": ("####\n{a} - seed {s}\n####\n" + TRAINING, "", CURVE, "{a}"),
    "a comment": ("# {a} seed={s}\n" + TRAINING, "", CURVE, "{a}"),
    "an emoji": ("🚀 Training {a} (seed {s})\n" + TRAINING, "", CURVE, "{a}"),
    "a count of runs": ("[{n}/6] Config: {a} | Seed: {s}\n" + TRAINING, "", CURVE, "{a}"),
    "a model": ("Model: {a} | Seed: {s}\n" + TRAINING, "", CURVE, "{a}"),
    "a process id": ("Running method={a} seed={s} pid=10{n}\n" + TRAINING, "", CURVE, "{a}"),
    "a clock": ("== {a} seed {s} at 2026-03-02 10:1{n}:00 ==\n" + TRAINING, "", CURVE, "{a}"),
    "a run's name": (">>> {a}_seed{s}\n" + TRAINING, "", CURVE, "{a}"),
    "an arm of several words": ("Condition: {a} with filter\n  Seed {s}\n" + TRAINING, "", CURVE, "{a}"),
    "an arm that looks like a note": ("=== {a}_skip seed {s} ===\n" + TRAINING, "", CURVE, "{a}_skip"),
    "an unknown flag": ("+ python t.py --noise {x} --seed {s} --out o/{n}\n" + TRAINING, "", CURVE, "noise={x}"),
    "an unknown argument": ("Namespace(noise={x}, seed={s}, job={n})\n" + TRAINING, "", CURVE, "noise={x}"),
    "a setting with a score's name": ("=== kl={x} seed={s} ===\n" + TRAINING, "", CURVE, "kl={x}"),
    "a library's seed": ("== {a} seed {s} ==\nNumpy seed 0\nShuffling data with seed 7\n" + TRAINING, "", CURVE, "{a}"),
    "the arm below the seed": ("== seed {s} ==\nSet up\n-- {a} --\n" + TRAINING, "", CURVE, "{a}"),
    "a restart": ("== {a} seed {s} ==\nstep 10 loss 8.0\n== {a} seed {s} ==\n" + TRAINING, "", CURVE, "{a}"),
    "a trainer's dicts": ("== {a} seed {s} ==\n" + BAR.format(0, "") + DICTS, "", CURVE, "{a}"),
    "trials": ("=== {a}, trial {s} ===\n" + TRAINING, "", CURVE, "{a}"),
    "runs": ("method={a}\n10:00:0{n} INFO Starting run {s} of 3\n" + TRAINING, "", CURVE, "{a}"),
    "folds": ("method={a}\nFold {s}/3\n" + TRAINING + "\nFold {s} test_acc: {v}", "", BOTH, "{a}"),
    "a fold on each line": ("[{a}][fold {s}] step 20 loss={v}", "", CURVE, "{a}"),
    "a run's number beside its seed": ("=== Run {n}: {a} seed {s} ===\n" + TRAINING, "", CURVE, "{a}"),
    "tags": ("[{a}][seed {s}] step 20 loss={v}", "", CURVE, "{a}"),
    "a name as a tag": ("[{a}-s{s}] step 20 loss={v}", "", CURVE, "{a}"),
    "a setting on each line": ("noise={x} seed={s} step=20 loss={v}", "", CURVE, "noise={x}"),
    "names after the numbers": ("step=20 loss={v} method={a} seed={s}", "", CURVE, "{a}"),
    "names in a dict": ("INFO {{'method': '{a}', 'seed': {s}, 'step': 20, 'loss': {v}}}", "", CURVE, "{a}"),
    "names after training": (TRAINING + "\nmethod={a} seed={s} test_acc={v}", "", BOTH, "{a}"),
    "a line for each run": ("{a} seed={s}: test_acc={v}", "", SCORE, "{a}"),
    "evaluations": ("Evaluating {a}_seed{s}...\n  test_acc: {v}", "", SCORE, "{a}"),
    "a list at the end": ("== {a} seed {s} ==\n" + TRAINING, text_of("{a} seed={s}: test_acc={v}"), BOTH, "{a}"),
    "blocks at the end": (
        "== {a} seed {s} ==\n" + TRAINING,
        text_of("Results for {a} seed {s}:\n  test_acc: {v}"),
        BOTH,
        "{a}",
    ),
    "a table at the end": (
        "method={a} seed={s}\n" + TRAINING,
        "| method | seed | test_acc |\n|---|---|---|\n" + text_of("| {a} | {s} | {v} |"),
        BOTH,
        "{a}",
    ),
    **{
        f"means as {kind}": ("== {a} seed {s} ==\n" + TRAINING + "\ntest_acc: {v}", means, BOTH, "{a}")
        for kind, means in [
            ("lines", "amber: test_acc=0.5 ± 0.1\nbirch: test_acc=0.6 ± 0.1\n"),
            ("a table", "Method  test_acc\namber  0.5\nbirch  0.6\n"),
            ("a summary", "=== Summary ===\namber\ntest_acc: 0.5\nbirch\ntest_acc: 0.6\n"),
        ]
    },
}


@pytest.mark.parametrize("sweep", SWEEPS)
def test_six_runs_in_one_log(land, sweep):
    each, tail, steps, name = SWEEPS[sweep]
    landed = land(text_of(each) + tail)
    assert [(log["arm"], log["seed"]) for log in landed.logs] == [(name.format(a=a, x=SETTING[a]), s) for a, s in GRID]
    for place, run in enumerate(GRID):
        found = {key: end for key, end in ends(landed, place).items() if key != "epoch"}
        assert found == {key: (step, value(*run)) for key, step in steps.items()}
    assert landed.issues == []


@pytest.mark.parametrize(
    "template",
    [
        "Starting {a} with seed {s}\n" + TRAINING,
        "Run name: {a}_seed{s}\n" + TRAINING,
        "Config:\n  method: {a}\n  seed: {s}\n" + TRAINING,
        '{{\n  "method": "{a}",\n  "seed": {s}\n}}\n' + TRAINING,
        "+ python train.py method={a} seed={s}\n" + TRAINING,
        "TrainConfig(method='{a}', seed={s})\n" + TRAINING,
        "Method: {a}\nSetting random seed to {s}\n" + TRAINING,
        "step 10 loss 9.0\nRunning with method={a} seed={s}\nstep 20 loss {v}",
        "method={a} seed={s}\nstep 5 loss 9.0\nstep 10 loss 9.0\nRunning with method=beam seed=7\nstep 20 loss {v}",
        "method={a} seed={s}\nAgent: Hi\nstep 10 loss 9.0\nAgent: No\nstep 20 loss {v}",
    ],
)
def test_a_log_that_only_its_text_names(land, template):
    landed = land(template.format(a="grpo", s=2, v=0.5) + "\n", "slurm-1234.out")
    assert (len(landed.logs), landed.points("loss")[-1]) == (1, (20, 0.5))
    assert (landed.config()["method"], landed.config()["seed"]) == ("grpo", "2")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "".join(BAR.format(n, f", loss={v}") for n, v in [(10, 9.0), (20, 8.0), (20, 0.5)]),
            {"bar/loss": [(10, 9), (20, 0.5)]},
        ),
        (BAR.format(10, ", loss=0.4") + "\nstep 10 loss 0.375", {"loss": [(10, 0.375)]}),
        ("step 1 loss 2.0\nbar acc: 0.5", {"loss": [(1, 2)], "bar/acc": [(None, 0.5)]}),
        (
            "".join(BAR.format(n, f", loss={n}") + f"\nstep {n} val_acc=0.5\n" for n in (10, 20)),
            {"bar/loss": [(10, 10), (20, 20)], "val_acc": [(10, 0.5), (20, 0.5)]},
        ),
        (
            BOX.format(1.5, 2048) + "Eval num_timesteps=3000, episode_reward=2.50 +/- 1.00\n" + BOX.format(-3, 4096),
            {"rollout/ep_rew_mean": [(2048, 1.5), (4096, -3)], "eval/episode_reward": [(3000, 2.5)]},
        ),
        ("fold=0\nWill run 5 epochs\nstep 1 loss 0.5", {"loss": [(1, 0.5)]}),
        ("ep 1 loss 0.5", {"loss": [(1, 0.5)]}),
        ("Epoch 1/5 | Val 50.0%", {"Val": [(1, 0.5)]}),
        ("{'epoch': 2, 'train_loss': 0.5}", {"train_loss": [(2, 0.5)]}),
        ("step 1 acc=100/200=0.5", {"acc": [(1, 0.5)]}),
        ("Test accuracy: 0.25 -> 0.5", {"Test/accuracy": [(None, 0.5)]}),
        ("step 1 loss 2.0\nTask  F1\nmine  0.5\nDone\nTook 9.5", {"loss": [(1, 2)], "mine/F1": [(None, 0.5)]}),
        ("Evaluating checkpoint-100\n  gsm8k: 0.5", {"gsm8k": [(100, 0.5)]}),
        ("Baseline acc: 0.25\nstep 1 loss 0.5", {"Baseline/acc": [(None, 0.25)], "loss": [(1, 0.5)]}),
        ("method: grpo\nstep 1 loss 2.0\nmethod: beam\nacc: 0.5", {"loss": [(1, 2)], "beam/acc": [(None, 0.5)]}),
        (
            "step 1 loss 2.0\nval_acc: 0.25\nstep 1 loss 1.0\nval_acc: 0.5\nstep 2 loss 1.0",
            {"loss": [(1, 2), (1, 1), (2, 1)], "val_acc": [(1, 0.25), (1, 0.5)]},
        ),
    ],
)
def test_one_run(land, text, expected):
    landed = land(f"{text}\n", "train.log")
    assert ({key: landed.points(key) for key in landed.keys()}, landed.issues) == (expected, [])  # noqa: SIM118


def test_unlabelled_arms_in_the_inner_loop(land):
    landed = land("".join(f"== seed {s} ==\n" + text_of("-- {a} --\n" + TRAINING, GRID[s - 1 :: 3]) for s in (1, 2, 3)))
    assert {(log["arm"], log["seed"]): ends(landed, n) for n, log in enumerate(landed.logs)} == {
        run: {"loss": (20, value(*run))} for run in GRID
    }


@pytest.mark.parametrize(("setting", "are_repeats"), [("0.1", True), ("0.{n}", False)])
def test_folds_of_one_seed_are_repeats_unless_their_settings_differ(land, setting, are_repeats):
    landed = land("seed: 42\n" + text_of(f"Fold {{n}}\nlr: {setting}\n{TRAINING}\ntest_acc: {{v}}", GRID[:2]))
    (log,) = landed.logs
    assert (log["holds_repeats"], log["is_append_order"]) == (are_repeats, not are_repeats)
    assert landed.points("test_acc") == [(None if are_repeats else 20, score) for score in (0.11, 0.12)]


def test_the_bars_in_a_jobs_stderr_are_no_second_run(tmp_path):
    write(tmp_path / "slurm-1.err", BAR.format(10, ", loss=0.5") + "\n")
    (entry,) = walk([str(tmp_path)]).entries
    with Source(entry) as source:
        assert recognise(source) is None
    assert Landed(tmp_path / "slurm-1.err").points("bar/loss") == [(10, 0.5)]


def test_bars_that_start_again_are_reported(land):
    landed = land("".join(BAR.format(n, ", loss=0.5") for n in (10, 20, 10)) + "\n")
    (issue,) = landed.issues
    assert (landed.keys(), "loss={loss}" in issue["remedy"]) == (set(), True)
