"""Text logs with the runs of NUL that a crash or NFS leaves."""

import pytest

from table_helpers import causes, land

HOLE = "\0" * 7
ROWS = {"m.csv": "{},{}", "m.jsonl": '{{"step": {}, "loss": {}}}', "train.log": "step:{} - loss:{}"}


def log(name):
    rows = "".join(ROWS[name].format(step, f"0.{step}25") + "\n" for step in range(1, 6))
    return "step,loss\n" * name.endswith(".csv") + rows


@pytest.mark.parametrize("name", ROWS)
@pytest.mark.parametrize("n_bytes", [1, 5000])
def test_a_log_that_starts_with_a_hole_is_read_whole(tmp_path, name, n_bytes):
    landed = land(tmp_path, "\0" * n_bytes + log(name), name)
    assert landed.points("loss") == [(1, 0.125), (2, 0.225), (3, 0.325), (4, 0.425), (5, 0.525)]


@pytest.mark.parametrize("name", ROWS)
@pytest.mark.parametrize("resumes_after", ["0.325\n", "0.42", "0.425"])
def test_no_number_is_made_from_the_two_sides_of_a_hole(tmp_path, name, resumes_after):
    text = log(name)
    rest = text.replace("0.325}", "0.325").partition(resumes_after)[2]
    landed = land(tmp_path, text.partition("0.225")[0] + "0.2" + HOLE + rest, name)
    assert [point for point in landed.points("loss") if point != (4, 0.425)] == [(1, 0.125), (5, 0.525)]
    assert causes(landed).startswith("3: " if name == "m.csv" else "2: ")


@pytest.mark.parametrize("start", [b"\0\1\2", b"name\0\0" * 9])
def test_a_binary_file_that_holds_a_log_is_not_text(tmp_path, start):
    assert land(tmp_path, start + b"\n" + log("train.log").encode(), "train.log").format is None
