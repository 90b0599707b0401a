"""From Trackio's and SwanLab's files to seed averages."""

import pytest

from writers import export_trackio, write_swanlab, write_trackio


def rewards(steps, value):
    return [{"_step": step, "reward": value} for step in steps]


def populate(logs, _):
    trackio = logs / "trackio"
    # SwanLab makes up the last name. It has made up the others.
    names = iter(["ox-3", "swan", "luminous-ox-58", None])
    for seed in (1, 2):
        write_trackio(trackio, rewards(range(1, 5), seed), project="named", name=f"grpo_seed{seed}")
        for rate in (1, 2):
            config = {"seed": seed, "lr": rate}
            write_trackio(trackio, rewards([1, 2], seed * rate), project="unnamed", config=config)
            name = next(names)
            write_swanlab(logs, rewards([1, 2], seed * rate), project="unnamed_swan", name=name, config=config)
    export_trackio(trackio)
    write_trackio(trackio, rewards([3, 4, 5], 9), project="named", name="grpo_seed1", resume="must")
    write_swanlab(logs, rewards(range(1, 5), 1), project="swan", name="grpo", id="first", resume="allow")
    write_swanlab(logs, rewards([3, 4, 5], 9), project="swan", name="grpo", id="first", resume="must")
    write_swanlab(logs, rewards(range(1, 6), 2), project="swan", name="grpo")


@pytest.fixture(scope="module")
def store(built_store):
    return built_store("trackio_and_swanlab", populate)


def curves(store, project):
    rows = store.sql(
        f"""select any_value(runs.n_attempts) as n_attempts, list(value order by step) as curve
        from metrics join runs using (run_id)
        where runs.project = '{project}' and metric = 'reward' group by run_id order by curve"""
    )
    return [(row["n_attempts"], row["curve"]) for row in rows.to_pylist()]


def test_a_database_and_its_older_export_count_once(store):
    assert curves(store, "named") == [(2, [1, 1, 9, 9, 9]), (1, [2, 2, 2, 2])]


def test_swanlab_folders_with_one_id_are_one_run(store):
    assert curves(store, "swan") == [(2, [1, 1, 9, 9, 9]), (1, [2, 2, 2, 2, 2])]


@pytest.mark.parametrize("project", ["unnamed", "unnamed_swan"])
def test_runs_with_made_up_names_are_grouped_by_their_configs(store, project):
    rows = store.query("seed_avg", metric="reward", project=project).to_pylist()
    assert sorted((row["n_seeds"], row["mean"]) for row in rows) == [(2, 1.5), (2, 3.0)]


def test_nothing_else_becomes_a_run(store):
    assert store.sql("select count(*) as n from runs").to_pylist() == [{"n": 12}]
