import json
import shutil

import pytest

import warehouse
from handmade import cli, publish
from paper_logs import write_table
from warehouse.ingest.files.entry import Entry
from warehouse.ingest.lake.manifest import Manifest
from warehouse.operations.known_paths import KnownPaths

REWARD = ("query", "seed_avg", "--metric", "reward")
COUNT = ("sql", "select count(*) as n from runs")


def write_run(logs, arm, seed, end):
    write_table(logs / arm / f"seed{seed}" / "progress.csv", [{"step": 1, "reward": 0.1}, {"step": 2, "reward": end}])


@pytest.mark.slow
def test_a_paper_follows_the_logs(tmp_path):
    store, logs, paper = tmp_path / "store", tmp_path / "logs", tmp_path / "logs" / "paper"
    for arm, seed, end in [("ppo", 1, 0.2), ("ppo", 2, 0.4), ("grpo", 1, 0.6), ("grpo", 2, 0.8)]:
        write_run(logs, arm, seed, end)
    assert json.loads(cli(store, "ingest", logs, "--format", "json").stdout)["overview"]["contents"]["run"] == 4
    [family] = json.loads(cli(store, "layout", logs, "--format", "json").stdout)["families"]
    assert family["holes"]["arm"] == ["grpo", "ppo"]
    for name in ("main.tex", "mine.tex", "data/means.csv"):
        cli(store, *REWARD, "-o", paper / name)
    cli(store, *REWARD, "--arm", "grpo", "-o", paper / "grpo.md")
    (paper / "main.tex").rename(paper / "moved.tex")
    (paper / "mine.tex").write_text(edited := (paper / "mine.tex").read_text().replace("Arm", "Method"))
    untouched = (paper / "grpo.md").stat().st_mtime_ns
    (logs / "notes.txt").write_text("Ask about the deadline.\n")
    (logs / "ppo/seed1/progress.csv").touch()
    assert cli(store, "check", paper).returncode == 0

    write_run(logs, "ppo", 3, 0.9)
    write_run(logs, "ppo", 1, 0.5)
    checked = json.loads(cli(store, "check", paper, "--format", "json").stdout)
    assert checked["unread"] == [str(logs / f"ppo/seed{seed}/progress.csv") for seed in (1, 3)]
    assert [finding["is_current"] for finding in checked["findings"]] == [False] * 4

    done = cli(store, "refresh", paper)
    assert "n_seeds 2 → 3, mean 0.3 → 0.6" in done.stdout and "ppo seed 3" in done.stdout
    assert done.returncode == 1 and "mine.tex: stale" in done.stdout and (paper / "mine.tex").read_text() == edited
    assert r"0.60 \pm" in (paper / "moved.tex").read_text() and r"\label{tab:main}" in (paper / "moved.tex").read_text()
    assert (paper / "grpo.md").stat().st_mtime_ns == untouched
    (paper / "mine.tex").unlink()
    assert warehouse.open(store).check(paper)
    assert json.loads(cli(store, "status", "--format", "json").stdout)["contents"]["run"] == 5

    shutil.rmtree(logs / "ppo/seed3")
    assert warehouse.open(store).check(paper).unread == [str(logs / "ppo/seed3/progress.csv")]
    shutil.move(paper, tmp_path)
    shutil.rmtree(logs)
    assert cli(store, "refresh", tmp_path / "paper").returncode == 0


def test_an_ingest_with_no_paths_brings_no_removed_run_back(tmp_path):
    store = warehouse.open(tmp_path / "store")
    write_run(tmp_path / "logs", "ppo", 1, 0.5)
    store.ingest(tmp_path / "logs", build=False)
    store.remove(tmp_path / "logs" / "ppo", build=False)
    assert not store.ingest(build=False).files
    assert store.ingest(tmp_path / "logs", build=False).files


def test_a_file_that_can_no_longer_be_made_stays_whole(tmp_path):
    from warehouse.outputs.refresh import rewrite

    store, path = warehouse.open(publish(tmp_path / "store")), tmp_path / "t.md"
    cli(store.path, "sql", "select twice(count(*)) as n from runs", "-o", path)
    before = path.read_bytes()
    publish(store.path, "drop macro twice")
    rewrite(store.folders, checked := store.check(path))
    assert not checked and "was not rewritten" in checked.findings[0].error and path.read_bytes() == before


def test_the_command_for_a_pasted_table_spares_the_paper(tmp_path):
    store = publish(tmp_path / "store")
    cli(store, *COUNT, "-o", tmp_path / "n.tex")
    (tmp_path / "paper.tex").write_text("Prose.\n" + (tmp_path / "n.tex").read_text())
    [finding] = warehouse.open(store).check(tmp_path / "paper.tex").findings
    assert not finding.is_as_saved and finding.command.endswith(f"-o {tmp_path / 'n.tex'}")


def test_known_paths_keep_their_flags(tmp_path):
    folders = warehouse.open(tmp_path / "store").folders
    for name in ("store/lake", "all/private", "some"):
        (tmp_path / name).mkdir(parents=True)
    known = KnownPaths(folders, Manifest(folders.lake))
    known.add([f"{tmp_path}/all", f"{tmp_path}/gone"], [], text=True)
    known.add([f"{tmp_path}/all/private"], [], text=False)
    for glob in ("*.csv", "*.json"):
        known.add([f"{tmp_path}/some"], [glob], text=True)
    known.save()
    looks = KnownPaths(folders, Manifest(folders.lake)).looks()

    def texts(name):
        entry = Entry(f"{tmp_path}/{name}", 0, "")
        return [each.text for each in looks if entry.path.startswith(tuple(each.roots)) and each.is_included(entry)]

    names = ["all/a", "all/private/a", "some/a.csv", "some/a.json", "some/a.log", "gone/a"]
    assert list(map(texts, names)) == [[True], [False], [True], [True], [], []]


@pytest.mark.parametrize("words", [["ingest"], ["ingest", "--arm", "a"], ["refresh"]])
def test_with_no_store_nothing_is_made(tmp_path, words):
    assert cli(tmp_path / "store", *words).returncode and not (tmp_path / "store").exists()
