"""Secrets that only their label gives away: kept out of a new lake, and hidden and purged from an old one."""

import json
from unittest import mock

import pytest

import warehouse
from handmade import cli
from harness import lake_text, land, rows, write_log
from helpers import write
from warehouse.ingest.lake.secrets import flatten

KEY, COMMIT = "0123456789abcdef" * 2 + "01234567", "fedcba9876543210" * 2 + "fedcba98"
SECRETS = {
    "use_wandb": KEY,
    "logger": f"namespace(wandb=namespace(key='{KEY}', org=None), logging_steps=1)",
    "command": f"train_ppo --use_wandb {KEY} --seed 1",
    "wandb_api": KEY,
    "setup": f"wandb login local-{KEY}",
    "swanlab_token": KEY[:21],
    "swanlab_webhook_url": f"https://chat.example/hook/{KEY}",
}
NO_SECRETS = {
    "git_commit": COMMIT,
    "model_revision": COMMIT,
    "tokenizer_path": f"/hub/snapshots/{COMMIT}",
    "eos_token": "<|end_of_the_whole_text|>",
    "prompt_key": "a_column_with_a_long_name",
}


@pytest.mark.parametrize("key", SECRETS)
def test_a_labelled_secret_is_taken_out(key):
    [(_, value)] = flatten({key: SECRETS[key]})
    assert "[redacted]" in value
    assert KEY[:16] not in value


def test_commits_and_special_tokens_stay():
    assert dict(flatten(NO_SECRETS)) == NO_SECRETS


@pytest.mark.slow
def test_a_lake_that_holds_secrets_hides_them_and_is_purged_without_its_logs(store, logs, tmp_path):
    run = logs / "math" / "ppo_seed1"
    files = [
        write(run / "args.json", json.dumps({"learning_rate": 1e-6, **SECRETS, **NO_SECRETS})),
        write_log(run / "metrics.jsonl", [0.25, 0.5]),
    ]
    with (
        mock.patch("warehouse.ingest.log.flatten", lambda config: ((key, str(config[key])) for key in config)),
        mock.patch("warehouse.ingest.facts.with_fields", lambda _, text: (text, {})),
    ):
        land(store, logs, workers=1)
    for file in files:
        file.unlink()
    warehouse.open(store).build()
    config = dict(rows(store, "select key, value from run_config"))
    assert KEY in lake_text(store)
    assert KEY[:16] not in str(config)
    assert NO_SECRETS.items() <= config.items()
    assert cli(store, "export", tmp_path / "out", "--format", "csv").returncode == 0
    exported = "".join(path.read_text() for path in (tmp_path / "out").glob("*.csv"))
    assert COMMIT in exported
    assert KEY[:16] not in exported
    assert "warehouse remove --secrets" in cli(store, "status").stdout

    assert cli(store, "remove", "--secrets", "--yes").returncode == 0
    assert KEY[:16] not in lake_text(store)
    assert dict(rows(store, "select key, value from run_config")) == config
    assert rows(store, "select value from metrics order by step") == [(0.25,), (0.5,)]
    status = cli(store, "status", "--verify")
    assert (status.returncode, "secret" in status.stdout.replace(str(store), "")) == (0, False)
    assert "No secret was found" in cli(store, "remove", "--secrets").stderr
