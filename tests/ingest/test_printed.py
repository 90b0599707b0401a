"""Objects that a trainer printed into its config. Each text is made by Python's own `repr`, where it can be."""

from argparse import Namespace
from dataclasses import make_dataclass
from enum import Enum
from types import SimpleNamespace

import pytest

from warehouse.ingest.lake.printed import fields

Adam = make_dataclass("Adam", ["lr", "betas"])
Schedule = Enum("Schedule", {"COSINE": "cosine"})


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        (Namespace(seed=1, name="a, b=(c", path=None), {"seed": "1", "name": "a, b=(c", "path": None}),
        (Namespace(note="bob's", seed=1), {"note": "bob's", "seed": "1"}),
        (SimpleNamespace(train=SimpleNamespace(sizes=[1, 2])), {"train": {"sizes": "[1, 2]"}}),
        (Adam(1e-6, (0.9, 0.95)), {"_class": "Adam", "lr": "1e-06", "betas": "(0.9, 0.95)"}),
        (Namespace(schedule=Schedule.COSINE), {"schedule": "<Schedule.COSINE: 'cosine'>"}),
        ({"default": Namespace(r=8)}, {"default": {"r": "8"}}),
    ],
)
def test_fields(printed, expected):
    assert fields(repr(printed)) == expected


def test_hugging_faces_arguments_have_a_field_on_each_line_and_no_quotes():
    stated = {"optim_args": "a=1,b=2", "run_name": "bob's run, take 2", "seed": "2", "hub_id": "o'neil"}
    text = "TrainingArguments(\n" + "".join(f"{name}={value},\n" for name, value in stated.items()) + ")"
    assert fields(text) == {"_class": "TrainingArguments", **stated}


@pytest.mark.parametrize("text", ["f(x)", "a sentence (with x=1)", "Adam(lr=1, 2)", "{'a': 1}"])
def test_other_text_has_no_fields(text):
    assert fields(text) is None


def test_nothing_is_run(tmp_path):
    call = f"open({str(tmp_path / 'made')!r}, 'w')"
    assert fields(f"Namespace(file={call})") == {"file": call}
    assert not list(tmp_path.iterdir())
