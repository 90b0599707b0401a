import shlex
import shutil

import pytest

import warehouse
from handmade import cli
from helpers import write_jsonl
from warehouse.query.catalog import find_query
from warehouse.render.cells import display_width

PLAIN = ["runs", "metrics", "config", "resumes", "issues"]


@pytest.mark.parametrize("name", PLAIN)
def test_examples_run_and_fit(demo_store, name):
    for flags in ("", *find_query(demo_store.layout, name).examples):
        done = cli(demo_store.path, "query", name, *shlex.split(flags))
        assert done.returncode == 0, done.stderr
        assert done.stdout or name == "issues"
        assert all(display_width(line) <= 80 for line in done.stdout.splitlines())


def test_metrics_are_found_by_any_spelling(demo_store):
    [row] = demo_store.query("metrics", metric=["critic/score/*", "train/reward"]).to_pylist()
    assert row["metric"] == "reward"
    assert {"critic/score/mean", "train/reward"} <= set(row["logged_as"])
    [row] = demo_store.query("metrics", metric="reward").to_pylist()
    assert row["n_points"] == len(demo_store.sql("from metrics where metric = 'reward'"))


def test_a_resume_shows_what_it_superseded(demo_store):
    [seam] = demo_store.query("resumes", arm="dapo").to_pylist()
    lost = demo_store.sql("select step from superseded_metrics where run_id = ?", [seam["run_id"]])["step"].to_pylist()
    assert (seam["resumed_from_step"], seam["reached_step"], seam["n_superseded_points"]) == (
        min(lost),
        max(lost),
        len(lost),
    )


def test_the_users_samples(real_store):
    assert real_store.query("config", key="actor.optim.lr", where="project like 'rl_skills%'")[
        "value_num"
    ].to_pylist() == [5e-6]
    # 47 attempts of 41 runs.
    assert len(real_store.query("resumes", where="project like '%dsgrpo%'")) == 6
    assert len(real_store.query("runs", where="project like '%dsgrpo%'", status="partial")) == 1
    assert real_store.query("issues", severity="warning", where="file like '%verl_file_logger%' and line is not null")


def test_an_answer_that_is_behind_the_lake_says_so(demo_store, tmp_path):
    store = warehouse.open(shutil.copytree(demo_store.path, tmp_path / "store", symlinks=True))
    (store.layout.lake / "manifest.jsonl").touch()
    assert cli(store.path, "query", "runs").stderr == ""
    report = store.ingest([write_jsonl(tmp_path / "new.jsonl", [{"step": 1, "reward": 0.5}])], build=False)
    assert report.files.total() == 1
    assert "Run: warehouse build" in cli(store.path, "query", "runs").stderr
