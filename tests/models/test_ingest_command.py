"""`warehouse ingest` and `warehouse demo` as a user meets them."""

import os

import pytest

import warehouse
from handmade import cli
from helpers import write, write_jsonl
from scenarios import rewards
from warehouse.watcher import Watcher


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(*arguments, status=0, **environment):
        done = cli("warehouse-data", *arguments, **environment)
        assert done.returncode == status, done.stderr
        return done

    return command


@pytest.fixture
def logs(tmp_path):
    write_jsonl(tmp_path / "math/grpo_seed1/metrics.jsonl", rewards([1, 2]))
    return tmp_path / "math"


def test_a_broken_line_is_a_warning_and_under_strict_a_failure(run, logs):
    write(logs / "grpo_seed2/metrics.jsonl", '{"step": 1, "reward": 1}\n{"step": 2, "rew\n{"step": 3, "reward": 3}\n')
    write(logs / "notes.md", "Some notes.\n")
    done = run("ingest", logs, "--no-build")
    assert done.stdout == ""
    assert "warning: math/grpo_seed2/metrics.jsonl:2: " in done.stderr
    assert "skipped: math/notes.md: it is not a recognised log" in done.stderr
    assert "Nothing new" in run("ingest", logs, "--no-build", "--strict", status=1).stderr


def test_an_unreadable_named_file_fails_and_the_rest_lands(run, logs):
    notes = write(logs.parent / "notes.md", "Some notes.\n")
    done = run("ingest", logs, notes, "absent.csv", "--no-build", status=1)
    assert "Read 1 source" in done.stderr
    assert "error: notes.md: it is in no format" in done.stderr
    assert "error: absent.csv: No such file or directory" in done.stderr


def test_walking_survives_link_loops_and_opens_no_weights(run, logs):
    (logs / "loop").symlink_to(logs)
    (logs / "self").symlink_to(logs / "self")
    # Opening a pipe would wait for ever.
    os.mkfifo(logs / "pipe.jsonl")
    write(logs / "grpo_seed1/model.safetensors", '{"step": 1, "reward": 1}\n')
    done = run("ingest", logs, "--no-build", "--strict")
    assert "Read 1 source" in done.stderr
    assert "3 passed over" in done.stderr


@pytest.mark.parametrize("flags", [["--pattern", "{nope}"], ["--seed", "x"], ["--arm", ""], ["--seed", 2**70]])
def test_a_wrong_flag_is_a_usage_error_and_makes_no_store(run, logs, flags):
    run("ingest", logs, *flags, status=2)
    assert not (logs.parent / "warehouse-data").exists()


def test_a_mistyped_setting_gets_a_near_match(run, logs):
    write(logs.parent / "warehouse-data/warehouse.toml", '[exclude]\nrun = ["a"]\n')
    assert "Did you mean runs?" in run("ingest", logs, status=1).stderr


@pytest.mark.slow
def test_a_dry_run_names_files_with_the_stores_inventory_and_changes_nothing(run, logs):
    inventory = "project,experiment,seed,run_dir,status,saved_steps\nlisted,mine_seed5,5,math/grpo_seed1,complete,2\n"
    run("ingest", write(logs.parent / "inventory.csv", inventory), "--no-build")
    store = logs.parent / "warehouse-data"
    before = {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}
    shown = run("ingest", logs, "--dry-run", "--arm", "renamed", COLUMNS="200").stdout
    for text in ("metrics.jsonl", "jsonl", "listed", "renamed", "5", "the inventory, by run folder", "your settings"):
        assert text in shown
    assert {path: path.read_bytes() for path in store.rglob("*") if path.is_file()} == before


@pytest.mark.slow
def test_a_dry_run_that_reads_nothing_builds_nothing(logs, tmp_path):
    class Builds(Watcher):
        n = 0

        def building(self):
            self.n += 1

    store, builds = warehouse.open(tmp_path / "store"), Builds()
    store.ingest(logs)
    notes = write(tmp_path / "notes" / "README.md", "No results here.").parent
    assert store.ingest(notes, dry_run=True, watcher=builds).preview is None
    assert set(store.ingest(logs, dry_run=True, watcher=builds).preview["arm"].to_pylist()) == {"grpo"}
    assert builds.n == 0
    assert set(store.ingest(logs, arm="new", dry_run=True, watcher=builds).preview["arm"].to_pylist()) == {"new"}
    assert builds.n == 1


def test_the_demo_refuses_a_users_store(run, logs):
    run("ingest", logs, "--no-build")
    assert "must not mix" in run("demo", "--store", "warehouse-data", status=1).stderr


def test_version_and_completion(run):
    assert run("--version").stdout.startswith("warehouse 1.")
    asked = {"_WAREHOUSE_COMPLETE": "complete_bash", "COMP_WORDS": "warehouse in", "COMP_CWORD": "1"}
    assert run(**asked).stdout.split() == ["ingest"]
    assert run(**asked | {"COMP_WORDS": "warehouse ingest --dr", "COMP_CWORD": "2"}).stdout.split() == ["--dry-run"]
