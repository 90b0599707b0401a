"""The common kinds of untidiness are parsed by Arrow, and give what the plain parser gives."""

import io

import numpy as np
import pandas as pd
import pytest

from table_helpers import curves, land
from warehouse.ingest.parsing.delimited import DelimitedParser

ROWS = "".join(f"a,{step},{step / 8}\n" for step in range(1, 31))
CLEAN = f"arm,step,loss\n{ROWS}LINE\na,40,1.234\n"
LINES = [
    "a,35,n/a",
    "a,35,#DIV/0!",
    "a,35,5%",
    '"a, b",35,1',
    '"a\nb",35,1',
    "a,35",
    "",
    ",,",
    "# note",
    "arm,step,loss",
]


@pytest.mark.parametrize("line", LINES)
@pytest.mark.parametrize("has_decimal_commas", [False, True])
def test_an_odd_row_does_not_send_its_block_to_the_plain_parser(tmp_path, monkeypatch, line, has_decimal_commas):
    text = CLEAN.replace("LINE", line)
    text = text.replace(",", ";").replace(".", ",") if has_decimal_commas else text
    with monkeypatch.context() as patch:
        patch.setattr(DelimitedParser, "_add_with_arrow", lambda *_: False)
        plain = land(tmp_path, text)
    monkeypatch.delattr(DelimitedParser, "add_plainly")
    fast = land(tmp_path, text)
    assert fast.points("loss")[:2] + fast.points("loss")[-1:] == [(1, 0.125), (2, 0.25), (40, 1.234)]
    assert (fast.rows("points"), fast.logs, fast.issues) == (plain.rows("points"), plain.logs, plain.issues)


def test_a_list_in_quotes_is_not_a_decimal(tmp_path):
    landed = land(tmp_path, 'method,seed,gpus,accuracy\na,1,"0,1",0.5\na,2,"2,3",0.75\n')
    assert (curves(landed), curves(landed, 1)) == ({"accuracy": [(None, 0.5)]}, {"accuracy": [(None, 0.75)]})


def savetxt():
    text = io.StringIO()
    np.savetxt(text, [[1, 0.5], [20, 0.25]], header="step loss")
    return text.getvalue()


FRAME = pd.DataFrame({"step": [1, 20], "loss": [0.5, 0.25]})


@pytest.mark.parametrize(
    "text",
    [savetxt(), FRAME.to_string() + "\n", FRAME.to_string(index=False), "step  loss\n----  ----\n1  0.5\n20 0.25\n"],
)
def test_columns_lined_up_with_spaces(tmp_path, text):
    landed = land(tmp_path, text, "curve.txt")
    assert (curves(landed), landed.issues) == ({"loss": [(1, 0.5), (20, 0.25)]}, [])


def test_prose_is_not_a_table_of_words(tmp_path):
    assert land(tmp_path, "the step size\nis 5 here\nand it was far larger\nbefore that\n", "notes.txt").format is None
