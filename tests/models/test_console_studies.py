"""Studies whose only logs are console output, ingested with no flags."""

import pytest
from answers import check

from helpers import write

# Each arm's three seeds end at these values.
ENDS = {"amber": (0.4, 0.5, 0.6), "birch": (0.7, 0.8, 0.9)}
STUDIES = {
    "bare_fraction": ("{arm}_seed{seed}.log", "[{arm}] {step:3}/12 | loss=0.2500 | reward={value:.3f}", "reward"),
    "iter_prose": ("{arm}_seed{seed}/stdout.log", "Iter {step}0: Train loss {value:.3f}, It/sec 1.500", "loss"),
    "step_first": ("{arm}/train_seed{seed}.log", "{step}00/1200 val_loss: {value:.4f}", "loss"),
    "two_losses": ("{arm}_seed{seed}.log", "step {step}: train loss 1.5, val loss {value:.3f}", "eval_loss"),
}


@pytest.fixture(scope="module")
def studies(built_store):
    def populate(logs, _):
        for study, (path, line, _) in STUDIES.items():
            for arm, ends in ENDS.items():
                for seed, end in enumerate(ends, 1):
                    lines = [line.format(arm=arm, step=step, value=end * step / 12) for step in range(1, 13)]
                    write(logs / study / path.format(arm=arm, seed=seed), "\n".join(lines) + "\n")
        write(logs / "percent/amber_seed1.log", "step 1 | accuracy: 70.5%\n")
        write(logs / "percent/amber_seed2.csv", "step,accuracy\n1,70.5%\n")

    return built_store("console_studies", populate)


@pytest.mark.parametrize("study", STUDIES)
def test_two_arms_of_three_seeds(studies, study):
    answer = {"metric": STUDIES[study][2], "arms": [{"n": 3, "mean": 0.5}, {"n": 3, "mean": 0.8}]}
    check(studies, answer, under=studies.path.parent / "logs" / study)


def test_train_and_val_loss_take_the_shared_names(studies):
    rows = studies.sql(
        """select distinct metric from metrics
        where run_id in (select run_id from run_sources where path like '%/two_losses/%')"""
    ).to_pylist()
    assert {row["metric"] for row in rows} == {"loss", "eval_loss"}


def test_percentages_in_a_log_and_a_table_share_a_scale(studies):
    answer = {"metric": "accuracy", "arms": [{"n": 2, "mean": 0.705}]}
    check(studies, answer, under=studies.path.parent / "logs/percent")
