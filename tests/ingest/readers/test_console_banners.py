"""One console log that holds a loop over seeds, with a banner before each run."""

import pytest

from table_helpers import land, runs

TRAINING = "Epoch 1 loss: 2.5\nEpoch 2 loss: 0.{seed}\n"
SCORES = "Test accuracy: 0.{seed}\n"


@pytest.mark.parametrize(("body", "metric"), [(TRAINING, "loss"), (SCORES, "ccuracy")])
@pytest.mark.parametrize(
    "banner", ["===== seed {seed} =====", "  ---- Seed: {seed} ----", "Running with seed={seed}...", "Seed {seed}"]
)
def test_each_banner_starts_a_run(tmp_path, banner, body, metric):
    landed = land(tmp_path, "".join(f"{banner}\n{body}".format(seed=seed) for seed in (1, 2, 3)), "train.log")
    (key,) = (key for key in landed.keys() if metric in key)  # noqa: SIM118
    assert [landed.points(key, place)[-1][1] for place in range(3)] == [0.1, 0.2, 0.3]
    assert runs(landed) == [(None, 1), (None, 2), (None, 3)]


def test_banners_that_differ_in_their_words_name_arms(tmp_path):
    text = "".join(
        f"=== Training {arm} (seed {seed}, {seed}/2) ===\n{TRAINING.format(seed=seed)}"
        for arm in ("amber", "birch")
        for seed in (1, 2)
    )
    assert runs(land(tmp_path, text, "train.log"), "arm") == [("amber",)] * 2 + [("birch",)] * 2


@pytest.mark.parametrize(
    ("arm_line", "seed_line"),
    [("Method: {}", "Seed {}"), ("=== {} ===", "=== seed {} ==="), ("Running {}...", "  -- seed: {} --")],
)
def test_an_arm_on_a_line_of_its_own(tmp_path, arm_line, seed_line):
    def seeds(numbers):
        return "".join(f"{seed_line.format(n)}\nEpoch 1 loss: 0.{n}\n" for n in numbers)

    text = f"{arm_line.format('amber')}\n{seeds([1, 2])}{arm_line.format('birch')}\n{seeds([1, 2])}"
    assert runs(land(tmp_path, text, "train.log")) == [("amber", 1), ("amber", 2), ("birch", 1), ("birch", 2)]


def test_arms_in_the_inner_loop(tmp_path):
    arms = "Method: amber\nEpoch 1 loss: 0.5\nMethod: birch\nEpoch 1 loss: 0.25\n"
    landed = land(tmp_path, f"Seed 1\n{arms}Seed 2\n{arms}", "train.log")
    assert runs(landed) == [("amber", 1), ("birch", 1), ("amber", 2), ("birch", 2)]


def test_other_banners_name_no_arm(tmp_path):
    text = "".join(f"== job {job} ==\nSeed 1\n== warmup ==\n== main ==\nEpoch 1 loss: 0.5\n" for job in (71, 72))
    landed = land(tmp_path, text, "train.log")
    assert ([log["arm"] for log in landed.logs], landed.config()) == ([None], {"seed": "1"})


@pytest.mark.parametrize(
    ("name", "banner"), [("amber_seed7.log", "--- seed {seed} ---"), ("train.log", "--- eval seed {seed} ---")]
)
def test_one_runs_own_seeds_start_nothing(tmp_path, name, banner):
    text = "".join(f"{banner}\nstep {{seed}} loss: 0.5\n".format(seed=seed) for seed in (1, 2, 3))
    assert len(land(tmp_path, text, name).logs) == 1
