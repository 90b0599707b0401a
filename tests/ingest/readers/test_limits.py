"""A file that is over a limit is told so, even where the limit keeps its format from being recognised."""

import pytest

from table_helpers import causes, land
from warehouse.ingest import limits

DEEP = '{"step": 2, "a": ' + '{"a": ' * 100_000 + "1" + "}" * 100_001 + "\n"
ALIASES = "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))
FILES = {
    "wide.csv": ("a,b,c,d\n1,2,3,4\n", "over 3 columns"),
    "deep.jsonl": (DEEP, "over 64 levels"),
    "deep.json": ('{"a": ' * 20_000 + "1" + "}" * 20_000, "over 64 levels"),
    "config.yaml": (f"learning_rate: 1\na0: &a0 x\n{ALIASES}", "aliases written out it is over 8 MiB"),
}


@pytest.mark.parametrize("name", FILES)
def test_the_limit_is_named(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "COLUMNS", 3)
    text, cause = FILES[name]
    assert cause in land(tmp_path, text, name).cause


def test_one_deep_line_costs_only_itself(tmp_path):
    landed = land(tmp_path, '{"step": 1, "loss": 3}\n' + DEEP, "m.jsonl")
    assert (landed.points("loss"), causes(landed)) == ([(1, 3)], "2: this line is nested over 64 levels deep")
