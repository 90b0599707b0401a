"""Only `remove` takes history away: what stays when a source is rewritten, and what is said of it."""

import gzip
import json
import random
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from handmade import cli
from harness import lake_files, land, loads, rows, write_log
from helpers import write
from warehouse.ingest.lake.disk import checksum
from warehouse.ingest.lake.manifest import Manifest
from warehouse.ingest.lake.reading import Reading


def as_csv(points):
    return ("step,loss\n" + "".join(f"{step},{value}\n" for step, value in points)).encode()


def as_parquet(points):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table({"step": [step for step, _ in points], "loss": [value for _, value in points]}), sink)
    return sink.getvalue().to_pybytes()


def as_trainer_state(points):
    return json.dumps({"log_history": [{"step": step, "loss": value} for step, value in points]}, indent=1).encode()


FORMATS = {
    "progress.csv": as_csv,
    "progress.csv.gz": lambda points: gzip.compress(as_csv(points)),
    "progress.parquet": as_parquet,
    "metrics.jsonl": lambda points: "".join(f'{{"step": {s}, "loss": {v}}}\n' for s, v in points).encode(),
    "train.log": lambda points: "".join(f"step:{s} loss:{v}\n" for s, v in points).encode(),
    "trainer_state.json": as_trainer_state,
}


def curve(first, last, shift=0.0):
    return [(step, step / 64 + shift) for step in range(first, last + 1)]


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def held(store):
    """The points of each log in the lake, oldest first."""
    found = []
    for load in sorted(loads(store), key=lambda load: (load["path"], load["generation"])):
        reading = Reading(store / "lake", load)
        log_of = {
            row["series_number"]: row["log_number"] for row in reading.rows("series", "series_number", "log_number")
        }
        points = reading.rows("points", "series_number", "step", "value")
        for number in sorted(set(log_of.values())):
            found.append([(row["step"], row["value"]) for row in points if log_of[row["series_number"]] == number])
    return found


def changes(store, logs):
    report = land(store, logs, workers=1)
    assert not report.failed
    assert lake_files(store) == {
        file["path"] for load in loads(store) + loads(store, "skipped") for file in load["files"]
    }
    return [change.kind for change in report.changes]


CORRECTED = [(step, 9.0 if step == 7 else value) for step, value in curve(1, 50)]


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    ("now", "kind", "expected"),
    [
        (curve(1, 60), "grew", [curve(1, 60)]),
        (CORRECTED, "corrected", [CORRECTED]),
        (curve(51, 60), "restarted", [curve(1, 50), curve(51, 60)]),
        (curve(1, 10, shift=1), "restarted", [curve(1, 50), curve(1, 10, shift=1)]),
        (curve(1, 6), "cut", [curve(1, 50)]),
        ([], "cut", [curve(1, 50)]),
    ],
    ids=["extended", "corrected", "resumed", "started again", "cut", "no rows"],
)
def test_every_format_changes_by_the_same_rules(store, logs, name, now, kind, expected):
    save(logs / name, FORMATS[name](curve(1, 50)))
    assert changes(store, logs) == ["new"]
    save(logs / name, FORMATS[name](now))
    assert changes(store, logs) == [kind]
    assert held(store) == expected
    assert changes(store, logs) == []


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_caught_anywhere_in_a_rewrite_loses_nothing_and_leaves_no_trace(store, logs, name):
    whole = FORMATS[name](curve(1, 50))
    save(logs / name, whole)
    land(store, logs)
    for end in [0, *random.Random(0).sample(range(1, len(whole) * 9 // 10), 12)]:
        save(logs / name, whole[:end])
        report = land(store, logs, workers=1)
        assert ["the store keeps what it had" in warning.cause for warning in report.warnings] == [True], whole[:end]
        assert held(store) == [curve(1, 50)]
    assert not land(store, logs, workers=1).is_clean
    save(logs / name, FORMATS[name](curve(1, 51)))
    assert land(store, logs, workers=1).is_clean
    assert (held(store), loads(store, "skipped")) == ([curve(1, 51)], [])


def table(**arms):
    lines = (f"{arm},1,{step},{value}\n" for arm, points in arms.items() for step, value in points)
    return "method,seed,step,reward\n" + "".join(lines)


def test_the_runs_of_one_table_are_judged_one_by_one(store, logs):
    write(logs / "t.csv", table(a=curve(1, 3), b=curve(1, 3, 1), c=curve(1, 3, 2)))
    land(store, logs)
    write(logs / "t.csv", table(a=curve(1, 4), b=curve(1, 1, 1)))
    assert changes(store, logs) == ["cut", "grew", "lacks_runs"]
    assert held(store) == [curve(1, 3, 1), curve(1, 3, 2), curve(1, 4)]
    write(logs / "t.csv", table(a=curve(1, 4), b=curve(1, 4, 1), c=curve(1, 4, 2)))
    assert changes(store, logs) == ["grew"]
    assert held(store) == [curve(1, 4), curve(1, 4, 1), curve(1, 4, 2)]
    assert [load["generation"] for load in loads(store)] == [0]


def test_another_arm_with_the_same_score_is_not_taken_for_the_same_run(store, logs):
    for arm in "ab":
        write(logs / "results.csv", f"method,seed,accuracy\n{arm},1,0.5\n")
        land(store, logs)
    assert held(store) == [[(None, 0.5)], [(None, 0.5)]]


@pytest.mark.parametrize("header", ["method,seed,step,reward", "method,step,return"])
def test_a_table_that_gains_or_renames_a_column_is_not_doubled(store, logs, header):
    write(logs / "t.csv", "method,step,reward\na,1,0.1\na,2,0.2\na,3,0.3\n")
    land(store, logs)
    seed = "7," if "seed" in header else ""
    write(logs / "t.csv", f"{header}\na,{seed}1,0.1\na,{seed}2,0.2\na,{seed}3,0.3\n")
    assert changes(store, logs) == ["grew"]
    assert held(store) == [[(1, 0.1), (2, 0.2), (3, 0.3)]]


def test_a_config_is_replaced_unless_it_is_cut(store, logs):
    text = "seed: 1\nlearning_rate: 0.1\nnum_train_epochs: 2\nper_device_train_batch_size: 8\nwarmup_steps: 5\n"
    for content, kind in [
        (text, "new"),
        (text.rpartition("warm")[0], "cut"),
        (text.replace("0.1", "0.2"), "corrected"),
    ]:
        write(logs / "args.yaml", content)
        assert changes(store, logs) == [kind]
    assert len(loads(store)) == 1


def as_release_1_left_it(store):
    manifest = Manifest(store / "lake")
    unknown = ("readers_version", "is_partial")
    manifest.rewrite({key: load[key] for key in load if key not in unknown} for load in manifest.loads.values())


def test_what_older_readers_landed_or_skipped_is_read_again_and_nothing_is_doubled(store, logs, monkeypatch):
    monkeypatch.setattr("warehouse.ingest.lake.points._LONGEST_REPEATED", 0)  # as that release wrote all points
    log, skipped, dataset = (logs / name for name in ("run.jsonl", "other.jsonl", "notes.txt"))
    for values in ([1.0, 2.0], [7.0]):
        write_log(log, values)
        land(store, logs)
    write_log(skipped, [3.0])
    write(dataset, "Nothing here is a result.\n")
    land(store, logs)
    by_path = {load["path"]: load for load in Manifest(store / "lake").loads.values()}
    # As if the older readers had skipped the log, and found a run in the notes.
    was_log, was_notes = by_path[str(skipped)], by_path[str(dataset)]
    Manifest(store / "lake").commit(
        [
            {**was_notes, "path": str(skipped), "size": was_log["size"], "stamp": was_log["stamp"]},
            {**was_log, "path": str(dataset), **{key: was_notes[key] for key in ("size", "stamp")}}
            | {"hash": checksum(dataset)},
        ]
    )
    as_release_1_left_it(store)

    assert sorted(changes(store, logs)) == ["new", "no_longer_read", "read_again"]
    assert held(store) == [[(1, 3.0)], [(1, 1.0), (2, 2.0)], [(1, 7.0)]]
    assert changes(store, logs) == []


@pytest.mark.parametrize("removed", [0, 1])
def test_newer_readers_do_not_bring_back_a_removed_run(store, logs, removed, monkeypatch):
    write(logs / "t.csv", table(a=curve(1, 2), b=curve(1, 2, 1)))
    land(store, logs)
    manifest = Manifest(store / "lake")
    [load] = loads(store)
    monkeypatch.setattr("warehouse.ingest.lake.encodings._BY_TABLE", {})  # as that release's `remove` wrote them
    manifest.rewrite([Reading(store / "lake", load).without([removed], manifest.new_id()).load])
    as_release_1_left_it(store)
    assert changes(store, logs) == []
    assert held(store) == [curve(1, 2, 1 - removed)]


@pytest.fixture(scope="module")
def rewritten(built_store):
    def populate(logs, folders):
        save(logs / "math/grpo_seed1/progress.csv", as_csv(curve(1, 50)))
        save(logs / "cut/ppo_seed1/progress.csv", as_csv(curve(1, 50, 1)))
        save(logs / "cut/ppo_seed2/trainer_state.json", state := as_trainer_state(curve(1, 50, 2)))
        write(logs / "arms/results.csv", "method,seed,accuracy\nA,1,0.25\nA,2,0.75\n")
        land(folders.root, logs)
        save(logs / "math/grpo_seed1/progress.csv", as_csv(curve(51, 60)))
        save(logs / "cut/ppo_seed1/progress.csv", as_csv([]))
        save(logs / "cut/ppo_seed2/trainer_state.json", state[: state.index(b'"step": 7')])
        write(logs / "arms/results.csv", "method,seed,accuracy\nB,1,0.5\nB,2,0.6\n")

    return built_store("rewritten", populate).path


def points_and_attempts(store, project):
    sql = f"select count(*), n_attempts from metrics join runs using (run_id) where project = '{project}'"
    return rows(store, f"{sql} group by run_id, n_attempts")


def warnings_of(store, project):
    sql = f"select cause, remedy from ingest_issues where severity = 'warning' and file like '%/logs/{project}/%'"
    return rows(store, sql)


@pytest.mark.slow
def test_a_table_that_a_resume_rewrote_is_one_curve_of_two_attempts(rewritten):
    assert points_and_attempts(rewritten, "math") == [(60, 2)]
    assert warnings_of(rewritten, "math") == []


def test_cut_files_keep_their_curves_with_a_warning(rewritten):
    assert points_and_attempts(rewritten, "cut") == [(50, 1), (50, 1)]
    assert ["keeps what it had" in cause for cause, _ in warnings_of(rewritten, "cut")] == [True, True]


@pytest.mark.slow
def test_runs_that_a_table_lost_stay_until_the_given_command_removes_them(rewritten, store):
    means = (
        "select arm, avg(value) from metrics join runs using (run_id) where project = 'arms' group by arm order by arm"
    )
    assert rows(rewritten, means) == [("A", 0.5), ("B", 0.55)]
    [(_, remedy)] = warnings_of(rewritten, "arms")
    shutil.copytree(rewritten, store, symlinks=True)
    assert cli(store, *remedy.partition("warehouse ")[2].split(), "--yes").returncode == 0
    assert (rows(store, means), warnings_of(store, "arms")) == ([("B", 0.55)], [])
