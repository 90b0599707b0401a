"""The questions give the answers that were worked out from the public files with plain Python."""

import pytest

from helpers import needs_data
from sample_logs import populate_public
from warehouse import WarehouseError

pytestmark = needs_data


@pytest.fixture(scope="module")
def public(built_store):
    return built_store("public_samples", populate_public)


THIRD = (3, 0.333333, 0.333333, 1, 0)
# By project and arm: the shared questions, the difference, its paired standard error, and how many rose and fell.
DIFFERENCES = [
    (
        {"baseline": "earlier"},
        {("gsm", "later"): [THIRD], ("mmlu", "later"): [THIRD] * 3, ("lists", "later"): [(20, 0, None, 0, 0)] * 2},
    ),
    ({"baseline": "base", "score": "pass@1_answer_tag"}, {("light", "grpo"): [(500, 0.242, 0.01979, 124, 3)]}),
    (
        {"baseline": "gpt"},
        {
            ("five", "gemini"): [(10, 0.1, 0.1, 1, 0)],
            ("five", "claude"): [(10, 0.06, 0.06, 1, 0)],
            ("three", "claude"): [(100, 0.05, 0.029729, 7, 2)],
            ("three", "gemini"): [(100, 0.14, 0.037659, 15, 1)],
        },
    ),
    ({"baseline": "gemini", "arm": "claude", "project": "five"}, {("five", "claude"): [(10, -0.04, 0.04, 0, 1)]}),
    (
        {"baseline": "claude", "arm": "gemini", "project": "three"},
        {("three", "gemini"): [(100, 0.09, 0.032083, 10, 1)]},
    ),
    ({"from_step": 0, "project": "verl", "score": "score"}, {("verl", "run"): [(1319, 0.158453, 0.01309, 270, 61)]}),
]


@pytest.mark.parametrize(("flags", "expected"), DIFFERENCES, ids=[str(flags) for flags, _ in DIFFERENCES])
def test_paired_differences(public, flags, expected):
    found = {}
    for row in public.query("compare_questions", **flags).to_pylist():
        numbers = tuple(row[name] for name in ("n_questions", "diff", "std_error", "n_higher", "n_lower"))
        found.setdefault((row["project"], row["arm"]), []).append(pytest.approx(numbers, abs=1e-6))
        assert row["std_error"] is None or "one_run" in [note["code"] for note in row["notes"]]
    assert expected == found


def test_flips_between_steps(public):
    changes = public.query("flips", project="verl", from_step="first")["change"].to_pylist()
    assert changes == ["gained"] * 270 + ["lost"] * 61


def test_pass_at_k(public):
    found = {}
    for row in public.query("pass_at_k", k=[1, 2, 3, 5]).to_pylist():
        found.setdefault((row["project"], row["arm"]), []).append(row["mean"] and round(row["mean"], 6))
    assert found["five", "gpt"] == [0.6] * 4
    assert found["five", "gemini"] == [0.7] * 4
    assert found["five", "claude"] == [0.66, 0.69, 0.7, 0.7]
    assert found["lone", "two"] == [0.75, 1, None, None]
    assert found["verifiers", "25f52552"] == [0.866667, 1, 1, None]
    assert found["verifiers", "49a7458f"] == [0.733333, 0.933333, 1, None]
    assert found["verifiers", "976454fe"] == [0.933333, 1, 1, None]


def test_a_lower_pass_mark(public):
    """One of this evaluation's 15 rewards is 0.9."""
    [row] = public.query("pass_at_k", arm="49a7458f", k=1, pass_at=0.9).to_pylist()
    assert row["mean"] == pytest.approx(12 / 15)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"project": "five", "k": 6}, "no run here has over 5"),
        ({"score": "math_pass@1:32_samples"}, "covers several"),
        ({"k": 0}, "at least 1"),
        ({"score": "mach"}, "Did you mean match"),
    ],
)
def test_refusals(public, flags, cause):
    with pytest.raises(WarehouseError, match=cause):
        public.query("pass_at_k", **flags)
