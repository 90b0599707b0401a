import json
import struct

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from table_helpers import land
from warehouse.ingest.parsing import numbers, times
from warehouse.ingest.parsing.delimited import DelimitedParser

seeded = settings(derandomize=True, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck))

SAMPLES = {
    "results.csv": 'arm,seed,task,lr,acc,note\na,1,x,0.1,0.5,"p, q"\na,2,x,0.1,"1,234",r\nb,1,y,0.2,5%,s\n',
    "long.csv": "run;metric;step;value;timestamp\na;kl;1;0,5;2025-01-02\na;kl;1.000;2;01/02/2025\nb;kl;1;3;\n",
    "log.jsonl": '{"step":1,"total_steps":9,"a":{"b":NaN},"lr":1}\n{"step":2,"total_steps":9,"loss":"3","lr":2}\n',
    "history.json": '[{"_step":0,"train/global_step":1,"loss":2,"_timestamp":17},{"_step":1,"loss":null}]',
    "trainer_state.json": '{"global_step": 2, "log_history": [{"loss": 1.5, "step": 1}, {"step": 2}], "max_steps": 4}',
    "runs.csv": "experiment,seed,status,saved_steps,run_size_bytes,wandb_ids\na,1,done,1;2,10,x;y\nb,2,oom,3,2 GB,z\n",
    "chart.csv": '"Step","a - kl","a - kl__MIN","a - kl__MAX"\n"1","2","2","2"\n"2","3","3","3"',
    "wandb.csv": "Name,State,Created,lr,train/loss,_step\na,finished,2025-01-01,0.1,2,5\n",
    "run-a-tag-b.csv": "Wall time,Step,Value\n1741964966.5,1,0.5\n1741964967.5,2,0.5\n",
    "tracker.txt": 'stage_name\nstring | stage_number\nint64 | config\ndict |\n|---|---|---|\nrl\n| 1 |{"a": "|"}|',
}
PIECES = [
    *'",;\t\n\r{}[]:|-.%#/ 09e',
    "",
    "nan",
    "inf",
    "1e999",
    "null",
    "true",
    "9" * 30,
    "²",
    "\\ud800",
    "\n\n",
    "Total",
]


@pytest.mark.parametrize("name", SAMPLES)
@seeded
@given(edits=st.lists(st.tuples(st.integers(0, 130), st.integers(0, 12), st.sampled_from(PIECES)), max_size=4))
def test_damage_gives_rows_or_a_cause_in_plain_words(tmp_path, name, edits):
    text = SAMPLES[name]
    for place, length, piece in edits:
        text = text[:place] + piece + text[place + length :]
    assert "Error" not in (land(tmp_path, text, name).cause or "")


@seeded
@given(st.lists(st.floats(allow_nan=False) | st.integers(-(2**63), 2**63).map(float), min_size=1, max_size=20))
def test_every_parser_is_bit_exact(tmp_path, values):
    def bits(text, name):
        return [struct.pack("d", value) for _, value in land(tmp_path, text, name).points("loss")]

    expected = [struct.pack("d", value) for value in values]
    text = "step,loss\n" + "".join(f"{step},{value!r}\n" for step, value in enumerate(values))
    assert bits(text, "fast.csv") == expected
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(DelimitedParser, "_add_with_arrow", lambda *_: False)
        assert bits(text, "plain.csv") == expected
    for extra in ({}, {"note": "a text sends rows the slower way"}):
        lines = "".join(json.dumps({"step": step, "loss": v, **extra}) + "\n" for step, v in enumerate(values))
        assert bits(lines, "log.jsonl") == expected


CELLS = ["", " ", "1", "2.5", "1.000", "-0", " 3", "nan", "n/a", "x", '"1,5"', '"4"', "5%", "0x10", "1e3", "true", "+2"]


@seeded
@given(st.lists(st.lists(st.sampled_from(CELLS), min_size=2, max_size=2), min_size=1, max_size=6))
def test_arrow_and_the_plain_parser_agree(tmp_path, rows):
    text = "step,loss,kl\n" + "".join(f"{step},{','.join(row)}\n" for step, row in enumerate(rows))
    fast = land(tmp_path, text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(DelimitedParser, "_add_with_arrow", lambda *_: False)
        plain = land(tmp_path, text)
    assert repr((fast.rows("points"), fast.issues, fast.cause)) == repr(
        (plain.rows("points"), plain.issues, plain.cause)
    )


@settings(seeded, max_examples=300)
@given(st.text("0123456789.,-+e%:/ TZMarPM٣²", max_size=24))
def test_cell_parsers_never_raise(text):
    for value in (*numbers.readings(text), times.duration(text), times.timestamp(text, False)):
        assert value is None or isinstance(value, float)
