import html
import json
import re
import shlex
import sys

import pytest

from handmade import cli
from paper_logs import HOSTILE
from warehouse.outputs.provenance.record import Recorder
from warehouse.outputs.report.choices import default_baseline, drawn_metrics


def test_the_page_has_its_sections_and_keeps_names_as_text(altered, demo_store, tmp_path):
    store = altered(f"update runs set arm = '{HOSTILE[1]}' where arm = 'dapo'")
    path = tmp_path / "report.html"
    done = cli(store, "report", "--metric", "reward", "--percent", "--digits", 1, "-o", path)
    assert "The baseline is grpo" in done.stderr
    page = path.read_text()
    sections = ["Means", "Curves", "Verdicts", "Questions", "Coverage", "Health", "Config differences", "Tokens"]
    assert re.findall("<h2>(.*?)</h2>", page) == sections
    assert "&lt;/script&gt; is better than grpo on reward (%)." in page
    assert "<script>window.hacked" not in page and str(tmp_path) not in page
    (project,) = json.loads(re.search('type="application/json">(.*?)</script>', page)[1])["projects"]
    assert HOSTILE[1] in project["arms"]
    assert any(diff for *_, diff in project["rollouts"][0]["tokens"])
    assert "did not look for a collapse" not in page
    row = demo_store.query("compare_questions", baseline="grpo").to_pylist()[0]
    assert f"{100 * row['diff']:.1f} {100 * row['ci_low']:.1f}" in section_text(page, "Questions")


def section_text(page, section):
    return " ".join(re.sub("<.*?>", " ", re.search(f"<h2>{section}(.*?)</section>", page, re.DOTALL)[1]).split())


def test_digits_spare_a_small_metric_and_scores_past_the_limit_of_health_are_named(demo_store, tmp_path, monkeypatch):
    monkeypatch.setattr("warehouse.outputs.report.choices.MOST_SCORE_POINTS", 0)
    written = demo_store.report(tmp_path / "r.html", baseline="grpo", arm="no_kl", digits=1, metric=["reward", "loss"])
    means, health = (section_text(written.path.read_text(), name) for name in ("Means", "Health"))
    assert "grpo 0.6 ± 0.0 n = 4 0.0283 ± 0.0045" in means and "grpo loss 120 4 0.0283" in means
    assert "did not look for a collapse in" in health and "reward_collapse" in health


def test_questions_and_configs_do_not_depend_on_what_is_judged(altered, tmp_path, monkeypatch):
    monkeypatch.setattr("warehouse.outputs.report.gather._MOST_FLIPS", 1)
    store = altered(
        "create table configs as from run_config semi join (from runs where arm = 'dapo') using (run_id);"
        "create or replace view run_config as from configs; update runs set algorithm = null, base_model = null"
    )
    flags = ("--metric", "kl", "--direction", "lower", "--baseline", "no_kl")
    assert cli(store, "report", *flags, "-o", tmp_path / "report.html").returncode == 0
    page = (tmp_path / "report.html").read_text()
    questions = page[page.index("<h2>Questions") : page.index("<h2>Coverage")]
    assert ">better<" in questions and ">worse<" not in questions
    assert "no_kl has no scores by question, so these are against grpo" in questions
    assert re.search(r"These are 1 of the \d+ changes", questions)
    assert "Only one arm has a config" in page


@pytest.mark.parametrize("arguments", [["report", "-o", "a.html"], ["plot", "-o", "a.svg"]], ids=lambda each: each[0])
def test_a_build_that_is_published_meanwhile_is_not_mixed_in(altered, tmp_path, monkeypatch, arguments):
    store, later, ask = altered("select 1"), altered("delete from runs where arm = 'dapo'"), Recorder.ask

    def publish_and_ask(*given):
        if (later / "warehouse.duckdb").exists():
            (later / "warehouse.duckdb").replace(store / "warehouse.duckdb")
        return ask(*given)

    monkeypatch.setattr(Recorder, "ask", publish_and_ask)
    monkeypatch.chdir(tmp_path)
    assert cli(store, *arguments, "--metric", "reward", "--arm", "dapo").returncode == 0
    assert "dapo" in (tmp_path / arguments[-1]).read_text()
    assert "dapo" not in cli(store, "query", "runs").stdout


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
    assert drawn_metrics(logged, catalog, ["big"], 100) == {"big": 50, "kl": 40}
    assert drawn_metrics(logged, catalog, ["big"], 10) == {"big": 50}


def test_bad_requests_write_nothing(demo_store, monkeypatch, tmp_path):
    path = tmp_path / "report.html"
    assert "Did you mean grpo" in cli(demo_store.path, "report", "--baseline", "grp", "-o", path).stderr
    monkeypatch.setitem(sys.modules, "plotly.offline", None)
    assert 'pip install ".[report]"' in cli(demo_store.path, "report", "-o", path).stderr
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def study_page(study, tmp_path_factory):
    """The text of each project's article, and its data, in the page's order."""
    path = tmp_path_factory.mktemp("report") / "report.html"
    study.report(path, metric=["reward", "eval_acc"], reference="base", percent=True)
    page = path.read_text()
    texts = [html.unescape(re.sub("<.*?>", " ", each)) for each in re.findall("<article>(.*?)</article>", page)]
    projects = json.loads(re.search('type="application/json">(.*?)</script>', page)[1])["projects"]
    return {each["name"]: (" ".join(text.split()), each) for text, each in zip(texts, projects, strict=True)}


def test_it_opens_on_results_and_on_the_arms_that_matter(study_page):
    assert list(study_page) == ["wide", "study", "listed"]
    assert study_page["wide"][1]["firstArms"][:3] == [
        ["w00", "baseline"],
        ["w19", "best on reward"],
        ["w05", "diverged"],
    ]


def test_a_verdict_gives_its_step_its_scope_and_a_command_that_reproduces_it(study_page, study):
    text, data = study_page["study"]
    assert "Against Base reward (%) at step 30 Accuracy (%) at step 30 Ours, β = 0.1 ▲ better +44.0 ± 6.6" in text
    assert "Base 2.0 reference 3.0 reference Ours, β = 0.1 46.0 ± 2.6 n = 3 91.0 ± 2.6 n = 3" in text
    assert "This covers 2 of the 3 logged metrics" in text
    assert "arm1 : on Accuracy (%), seed 3 is missing this metric" in text
    _, *words = shlex.split(re.search("To get these numbers: (warehouse query compare .*?) Each comparison", text)[1])
    rows = json.loads(cli(study.path, *words, "--format", "json").stdout)
    assert [row["diff"] for row in rows if row["arm"] == "arm9"] == pytest.approx([44, 88])
    assert data["charts"][0]["reference"] == {"arm": "Base", "value": 2}
    assert data["charts"][0]["curves"][0]["mean"][-1] == 46


def test_a_note_about_the_baseline_is_said_once(study, tmp_path):
    path = tmp_path / "report.html"
    study.report(path, arm="arm[23]", baseline="arm1", metric=["reward", "eval_acc"])
    _, cautions = re.findall('<ul class="cautions">(.*?)</ul>', path.read_text())
    assert cautions == "<li><b>Every row</b>: on Accuracy, baseline: seed 3 is missing this metric</li>"


def test_coverage_counts_usable_runs_and_says_what_was_not_ingested(study_page):
    assert "Runs Usable More needed for 3 usable Seeds Note" in study_page["wide"][0]
    assert "w05 2 1 2 1, 2 " in study_page["wide"][0]
    assert "No config was ingested for these runs." in study_page["wide"][0]
    assert "No metrics were ingested for these runs, so their health is not known." in study_page["listed"][0]


@pytest.mark.slow
def test_arm_keeps_the_baseline_and_the_page_can_be_checked(study, tmp_path):
    path = tmp_path / "report.html"
    study.report(path, arm="arm3", baseline="arm5", runs="seed != 3", metric=["reward", "eval_acc"], average=True)
    page = path.read_text()
    assert "arm3 is worse than arm5 on all 3 metrics judged." in page and "n = 2 vs 2" in page
    assert "arm6" not in page and study.check(path)
