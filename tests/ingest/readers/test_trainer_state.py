import json
import math

import pytest

from helpers import DATA, Landed, needs_data
from table_helpers import causes, land, stated

ROWS = [{"loss": 1 / step, "step": step} for step in (1, 2, 4)]


def state(rows=ROWS, indent=2, **fields):
    return json.dumps({"global_step": 4, "log_history": rows, "max_steps": 10, **fields}, indent=indent)


def test_rows_land_with_their_lines_and_the_checkpoint_with_its_folder(tmp_path):
    landed = land(tmp_path, state(total_flos=7.0), "checkpoint-4/trainer_state.json")
    assert landed.points("loss") == [(1, 1.0), (2, 0.5), (4, 0.25)]
    assert [point["line"] for point in landed.rows("points")] == [4, 8, 12]
    assert landed.config() == {"max_steps": "10"}
    assert (landed.logs[0]["planned_steps"], landed.logs[0]["status"]) == (10, None)
    assert [(c["step"], c["path"]) for c in landed.rows("checkpoints")] == [(4, str(tmp_path / "checkpoint-4"))]


@pytest.mark.parametrize("text", [state(max_steps=4), state([*ROWS, {"train_runtime": 3.0, "step": 4}])])
def test_a_loose_state_that_finished_is_no_checkpoint(tmp_path, text):
    landed = land(tmp_path, text, "trainer_state.json")
    assert (landed.logs[0]["status"], landed.rows("checkpoints")) == ("finished", [])


def test_digests_show_a_prefix_whatever_the_layout(tmp_path):
    def digests(text):
        return land(tmp_path, text, "trainer_state.json").logs[0]["row_digests"]

    whole = digests(state())
    assert digests(state([{"step": 1, "loss": 1}, ROWS[1]], indent=None)) == whole[:2]
    forked = digests(state([ROWS[0], {"loss": 9, "step": 2}, ROWS[2]]))
    assert [a == b for a, b in zip(whole, forked, strict=True)] == [True, False, False]


def test_a_cut_anywhere_keeps_whole_rows_only_and_is_reported(tmp_path):
    text = state()
    for end in range(text.index("[") + 1, len(text) - 1, 3):
        landed = land(tmp_path, text[:end], "trainer_state.json")
        assert landed.points("loss") == [(1, 1.0), (2, 0.5), (4, 0.25)][: text[:end].count("}")]
        assert "cut" in causes(landed)
        assert landed.logs[0]["planned_steps"] in (None, 10)


def test_a_broken_row_costs_that_row(tmp_path):
    landed = land(tmp_path, state().replace("0.5", "0..5"), "trainer_state.json")
    assert landed.points("loss") == [(1, 1.0), (4, 0.25)]
    assert causes(landed) == "8: this row is not valid JSON"


@needs_data
def test_the_sample_in_both_forms():
    file = Landed(DATA / "samples/files/distill_run/checkpoint-400/trainer_state.json")
    pasted = Landed(DATA / "samples/pasted/trainer_state.txt")
    assert (file.points("loss")[0], file.points("loss")[-1]) == ((1, 0.6768), (400, 0.2105))
    assert file.logs[0]["planned_steps"] == 1011
    assert stated(file) | {"checkpoints": None} == stated(pasted) | {"checkpoints": None}
    assert [(c["step"], c["path"]) for c in pasted.rows("checkpoints")] == [(400, None)]


@needs_data
def test_non_finite_values_are_kept():
    landed = Landed(DATA / "public/trainer_state/dpo-with-nan/dpo_model/trainer_state.json")
    assert sum(not math.isfinite(point["value"]) for point in landed.rows("points")) == 15
