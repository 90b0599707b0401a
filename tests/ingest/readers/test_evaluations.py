import json

import pytest

from helpers import DATA, Landed, needs_data, write


@pytest.fixture
def land(tmp_path):
    return lambda **report: Landed(write(tmp_path / "results_1970-01-02T00-00-01.5.json", json.dumps(report)))


def directions(result):
    return {series["key"]: series["higher_is_better"] for series in result.rows("series")}


def test_lm_eval(land):
    report = {
        "results": {
            "wiki": {"alias": "wiki", "sample_len": 62, "ppl,none": 9.5, "ppl_stderr,none": "N/A"},
            "mmlu": {"acc,none": 0.5},
            "mmlu_law": {"acc,strict": 0.25},
        },
        "group_subtasks": {"mmlu": ["mmlu_law"]},
        "n-shot": {"wiki": 0, "mmlu_law": 5},
        "higher_is_better": {"wiki": {"ppl": False}, "mmlu_law": {"acc": True}},
        "config": {"model_args": "pretrained=base,peft=out/checkpoint-5", "limit": 10, "random_seed": 0},
        "date": 5.5,
    }
    result = land(**report)
    assert directions(result) == {"wiki/ppl": False, "mmlu_5shot/acc": None, "mmlu_law_5shot/acc/strict": True}
    assert result.points("wiki/ppl") == [(None, 9.5)]
    assert (result.logs[0]["evaluated_model"], result.logs[0]["started_at"]) == ("out/checkpoint-5", 5.5)
    assert (result.config(), "limit = 10" in result.issues[0]["cause"]) == ({}, True)


def test_lm_eval_of_a_hub_revision(land):
    arguments = {"pretrained": "org/model", "revision": "step_100"}
    result = land(results={"t": {"acc": 0.5}}, config={"model_args": arguments})
    assert (result.logs[0]["evaluated_model"], result.points("t/acc")) == ("org/model@step_100", [(None, 0.5)])


def test_lighteval_keeps_variants_and_averages_apart(land):
    tasks = ["lighteval|gsm8k|0", "lighteval|gsm8k|5", "leaderboard|gsm8k|5", "all"]
    result = land(config_general={"model_name": "m", "max_samples": 8}, results={task: {"em": 1} for task in tasks})
    names = ["gsm8k", "gsm8k_5shot", "leaderboard:gsm8k_5shot"]
    assert result.keys() == {f"{name}/em" for name in [*names, "all:" + "+".join(names)]}
    assert (result.logs[0]["started_at"], "max_samples = 8" in result.issues[0]["cause"]) == (86401, True)
    many = [{f"{prefix}{number}|0": {"em": 1} for number in range(40)} | {"all": {"em": 1}} for prefix in "ab"]
    first, second = (land(config_general={}, results=results).keys() for results in many)
    assert len(first) == 41 and not first & second


def test_a_cut_report_is_refused(tmp_path):
    result = Landed(write(tmp_path / "results.json", '{"results": {"t": {"acc,none": 0.5'))
    assert (result.status, "cut" in result.cause) == ("failed", True)


@needs_data
def test_real_reports():
    harness = Landed(next((DATA / "public/evals/lm-eval").rglob("*.json")))
    assert harness.points("gsm8k_cot_llama_5shot/exact_match/strict-match") == [(None, 0.7725549658832449)]
    assert harness.logs[0]["evaluated_model"] == "meta-llama/Meta-Llama-3-8B-Instruct"
    for folder in (DATA / "public/evals/lighteval").iterdir():
        reports = [Landed(path) for path in folder.rglob("*.json")]
        keys = [key for report in reports for key, is_higher in directions(report).items() if is_higher]
        assert len(set(keys)) == 3 and "aime24/extractive_match" in keys
        assert {report.logs[0]["evaluated_model"] for report in reports} == {"quyanh/OpenRS-GRPO"}
