"""Points land in shared files, in order of key, and questions read them there."""

import math
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import warehouse
from handmade import cli
from harness import (
    lake_files,
    lake_text,
    land,
    landed_points,
    listed_files,
    n_listed_rows,
    rows,
    write_log,
    write_seeds,
)
from helpers import write_jsonl
from warehouse.ingest.lake import points
from warehouse.ingest.lake.manifest import Manifest


def point_files(store):
    return sorted(path for path in listed_files(store) if path.startswith("points/"))


def test_sources_that_land_together_share_a_file_with_a_row_group_for_each_key(store, logs, monkeypatch):
    monkeypatch.setattr(points, "_LEAST_PER_GROUP", 1)
    monkeypatch.setattr("warehouse.ingest.jobs.commit.COMMIT_SECONDS", 1000)
    for seed in range(3):
        write_jsonl(logs / f"a_seed{seed}.jsonl", ({"step": step, "loss": 0.5, "kl": 0.25} for step in range(4)))
    land(store, logs)
    [path] = point_files(store)
    file = pq.ParquetFile(store / "lake" / path)
    groups = [file.read_row_group(group)["value"].to_pylist() for group in range(file.num_row_groups)]
    assert sorted(groups) == [[0.25] * 12, [0.5] * 12]


def test_a_large_source_lands_in_several_files_of_its_own(store, logs, monkeypatch):
    monkeypatch.setattr("warehouse.ingest.facts.POINTS_PER_FILE", 4)
    monkeypatch.setattr("warehouse.ingest.facts._MOST_HANDED_BACK", 2)
    write_jsonl(logs / "a.jsonl", ({"step": step, "kl": 1.5, "loss": 2.5, "reward": 3.5} for step in range(3)))
    land(store, logs, workers=1)
    assert len(point_files(store)) == 2
    assert sorted(landed_points(store)["a.jsonl", 0]) == [1.5] * 3 + [2.5] * 3 + [3.5] * 3


def test_many_small_ingests_leave_few_files_and_no_replaced_point(store, logs, monkeypatch):
    monkeypatch.setattr(points, "_MOST_SMALL_FILES", 2)
    expected = write_seeds(logs, 2)
    write_jsonl(logs / "final_seed1.jsonl", [{"accuracy": 0.75}])
    land(store, logs, workers=1)
    for seed, values in [(0, [*expected["grpo_seed0.jsonl", 0], 7.0]), (5, [8.0, 9.0])]:
        expected[f"grpo_seed{seed}.jsonl", 0] = values
        land(store, write_log(logs / "math" / f"grpo_seed{seed}.jsonl", values), workers=1)
    assert landed_points(store) == expected | {("final_seed1.jsonl", 0): [0.75]}
    [path] = point_files(store)
    assert sorted(pq.read_table(store / "lake" / path)["step"].to_pylist(), key=str) == [
        1,
        1,
        1,
        2,
        2,
        2,
        3,
        3,
        4,
        None,
    ]
    assert lake_files(store) == listed_files(store)


def test_a_merge_that_fails_loses_nothing_and_one_never_copies_damage(store, logs, monkeypatch):
    for seed in range(3):
        land(store, write_log(logs / f"a_seed{seed}.jsonl", [seed + 0.5]), workers=1)
    before, files = landed_points(store), point_files(store)
    monkeypatch.setattr(points, "_MOST_SMALL_FILES", 1)
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(Manifest, "rewrite", None)
        points.compact(Manifest(store / "lake"))
    assert (landed_points(store), point_files(store)) == (before, files)
    (store / "lake" / files[0]).chmod(0o644)
    (store / "lake" / files[0]).write_bytes((store / "lake" / files[1]).read_bytes())
    points.compact(Manifest(store / "lake"))
    assert len(point_files(store)) == 2
    assert files[0] in cli(store, "status", "--verify").stdout


def test_a_removed_source_leaves_no_point_in_a_shared_file(store, logs):
    expected = write_seeds(logs, 2)
    private = write_log(logs / "private.jsonl", [0.987654321])
    land(store, logs)
    assert cli(store, "remove", private, "--yes", "--no-build").returncode == 0
    assert "0.987654321" not in lake_text(store)
    assert landed_points(store) == expected


def test_old_and_new_points_answer_together_and_an_open_build_outlives_a_merge(store, logs, monkeypatch):
    """Only the old release's points, and those with a rival, are in the database."""
    shutil.copytree(Path(__file__).with_name("samples") / "format_1", store)
    steps_and_values = {
        "whole": [(1, 1.0), (2, 5.0), (3, 2.0)],
        "resumed": [(1, 1.0), (2, 9.0), (3, 9.0), (2, 2.0)],
        "diverged": [(1, math.nan), (2, 3.0), (3, math.inf)],
        "repeated": [(1, 1.0), (1, 3.0), (2, 2.0), (2, 4.0)],
    }
    for arm, logged in steps_and_values.items():
        write_jsonl(logs / "new" / f"{arm}_seed1.jsonl", ({"step": step, "loss": value} for step, value in logged))
    opened = warehouse.open(store)
    opened.ingest(logs)
    curves = """
        select arm, n_points, last_step, max_value, n_non_finite, diverged_at_step
        from intermediate.int_curves join (select run_id, project, arm from runs) using (run_id)
        where project = 'new' order by arm
    """
    assert rows(store, curves) == [
        ("diverged", 3, 3, 3.0, 2, 3),
        ("repeated", 2, 2, 3.0, 0, None),
        ("resumed", 2, 2, 2.0, 0, None),
        ("whole", 3, 3, 5.0, 0, None),
    ]
    copied = "select distinct arm from intermediate.int_copied_points join runs on hash(run_id) = run_key"
    assert rows(store, f"{copied} where project = 'new'") == [("repeated",)]

    everything = "select run_id, metric, step, value::text from curves where project != 'later' order by all"
    with opened.connect() as connection:
        before, files = connection.sql(everything).fetchall(), point_files(store)
        monkeypatch.setattr(points, "_MOST_SMALL_FILES", 1)
        opened.ingest(write_log(logs / "later" / "a_seed1.jsonl", [1.0]))
        assert len(point_files(store)) == len(files) and point_files(store) != files
        assert connection.sql(everything).fetchall() == rows(store, everything) == before


def test_a_line_that_is_restored_after_a_merge_doubles_no_point(store, logs, monkeypatch):
    opened, journal = warehouse.open(store), store / "lake" / "manifest.jsonl"
    write_seeds(logs, 2)
    opened.ingest(logs)
    monkeypatch.setattr(points, "_MOST_SMALL_FILES", 1)
    land(store, write_log(logs / "math" / "grpo_seed2.jsonl", [1.0]))
    journal.write_text("".join(line for line in journal.read_text().splitlines(True) if "seed0" not in line))
    opened.build()
    assert rows(store, "select count(*) from metrics") == [(7,)]


def test_a_line_that_is_restored_after_a_removal_doubles_no_row(store, logs, monkeypatch):
    monkeypatch.setattr("warehouse.ingest.jobs.commit.COMMIT_SECONDS", 1000)
    opened, journal = warehouse.open(store), store / "lake" / "manifest.jsonl"
    write_seeds(logs, 3)
    opened.ingest(logs)
    opened.remove(str(logs / "math" / "grpo_seed2.jsonl"), build=False)
    journal.write_text("".join(line for line in journal.read_text().splitlines(True) if "seed0" not in line))
    opened.build()
    assert rows(store, "select count(*) from metrics") == [(6,)]
    assert n_listed_rows(store, "series") == 2


def test_a_manifest_from_before_a_merge_finds_the_points_where_they_now_lie(store, logs, monkeypatch):
    opened, journal = warehouse.open(store), store / "lake" / "manifest.jsonl"
    expected = write_seeds(logs, 2)
    land(store, logs)
    backup = journal.read_bytes()
    monkeypatch.setattr(points, "_MOST_SMALL_FILES", 1)
    opened.ingest(write_log(logs / "math" / "grpo_seed2.jsonl", [1.0]))
    journal.write_bytes(backup)
    opened.build()
    assert landed_points(store) == expected | {("grpo_seed2.jsonl", 0): [1.0]}
    assert rows(store, "select count(*) from metrics") == [(7,)]


def test_a_question_that_needs_a_lost_file_says_what_to_run(demo):
    (demo / "lake" / point_files(demo)[0]).unlink()
    done = cli(demo, "sql", "select sum(value) from metrics")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.endswith("Run: warehouse status --verify\n")
