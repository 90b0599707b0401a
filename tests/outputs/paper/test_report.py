import json
import re
import sys

import pytest

from handmade import cli
from paper_logs import HOSTILE
from warehouse.outputs.report.choices import default_baseline, drawn_metrics


def test_the_page_has_its_sections_and_keeps_names_as_text(altered, tmp_path):
    store = altered(f"update runs set arm = '{HOSTILE[1]}' where arm = 'dapo'")
    path = tmp_path / "report.html"
    done = cli(store, "report", "--metric", "reward", "-o", path)
    assert "The baseline is grpo" in done.stderr
    page = path.read_text()
    sections = ["Verdicts", "Curves", "Coverage", "Health", "Config differences", "Tokens"]
    assert re.findall("<h2>(.*?)</h2>", page) == sections
    assert "&lt;/script&gt; is better than grpo on reward." in page
    assert "<script>window.hacked" not in page and str(tmp_path) not in page
    (project,) = json.loads(re.search('type="application/json">(.*?)</script>', page)[1])["projects"]
    assert HOSTILE[1] in project["arms"]
    assert any(diff for *_, diff in project["rollouts"][0]["tokens"])


@pytest.mark.parametrize(
    ("seeds", "settings", "expected"),
    [
        ({"a": 3, "my-baseline": 2, "grpo": 3}, {}, "my-baseline"),
        ({"a": 3, "b": 2, "base": 1}, {}, "a"),
        ({"database": 2, "ppo": 2}, {}, "ppo"),
        ({"a": 2, "b": 2, "c": 2}, {"lr": "211", "kl": "001"}, "b"),
    ],
)
def test_the_default_baseline(seeds, settings, expected):
    runs = [{"arm": arm} for arm, n in seeds.items() for _ in range(n)]
    rows = [
        {"key": key, "arm": a, "value": v}
        for key, values in settings.items()
        for a, v in zip("abc", values, strict=True)
    ]
    assert default_baseline(runs, rows)[0] == expected


def test_asked_metrics_are_drawn_whatever_their_size():
    logged = [{"metric": name, "n_points": n, "n_runs": 1} for name, n in {"odd": 40, "big": 50, "kl": 40}.items()]
    unknown = {"headline_rank": None, "description": None, "is_timer": False}
    catalog = {"odd": unknown, "big": unknown, "kl": unknown | {"description": "KL."}}
    assert drawn_metrics(logged, catalog, ["big"], 100) == ["big", "kl"]
    assert drawn_metrics(logged, catalog, ["big"], 10) == ["big"]


def test_bad_requests_write_nothing(demo_store, monkeypatch, tmp_path):
    path = tmp_path / "report.html"
    assert "Did you mean grpo" in cli(demo_store.path, "report", "--baseline", "grp", "-o", path).stderr
    monkeypatch.setitem(sys.modules, "plotly.offline", None)
    assert 'pip install ".[report]"' in cli(demo_store.path, "report", "-o", path).stderr
    assert not list(tmp_path.iterdir())
