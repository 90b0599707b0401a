"""Stores that hold one kind of input, or one run. Each takes a build of its own."""

import pytest

import scenarios
import warehouse
from helpers import DATA, needs_data
from warehouse.demo import shards

pytestmark = pytest.mark.slow


def answer_everything(store):
    """Every question that needs no flag, by name."""
    plain = [query for query in store.queries() if not any(p.is_required or p.alternatives for p in query.parameters)]
    return {query.name: store.query(query.name) for query in plain if query.name != "power"}


@needs_data
def test_an_inventory_alone_shows_its_arms_and_says_that_it_has_no_curves(tmp_path):
    store = warehouse.open(tmp_path)
    store.ingest(DATA / "samples/pasted/run_inventory.txt")
    arms = answer_everything(store)["seed_avg"].to_pylist()
    assert sorted(arm["n_seeds"] for arm in arms) == [1] * 7 + [2] * 2 + [3] * 6 + [6] * 2
    assert all("no curves" in arm["note"] for arm in arms)


def test_token_shards_alone_give_seed_averages(tmp_path):
    for seed in (1, 2):
        shards.write_run(tmp_path / "logs", f"drpo__{seed}__1700000000", range(1, 3))
    store = warehouse.open(tmp_path / "store")
    store.ingest(tmp_path / "logs")
    assert set(answer_everything(store)["seed_avg"]["n_seeds"].to_pylist()) == {2}


def test_a_runs_id_is_the_same_without_its_namesakes(tmp_path, ask):
    scenarios.two_rates(tmp_path / "two_rates")
    store = warehouse.open(tmp_path / "store")
    store.ingest(next((tmp_path / "two_rates/wandb").glob("*rate4")))
    [alone] = store.sql("select run_id, arm, seed from runs").to_pylist()
    assert (alone["arm"], alone["seed"]) == ("grpo", 2)
    assert ask("select arm, seed from runs where run_id = $1", alone["run_id"]) == [("grpo[learning_rate=1e-05]", 2)]
