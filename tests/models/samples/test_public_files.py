"""The public files of generations give the answers that were worked out from them with plain Python."""

import pytest

from helpers import needs_data
from sample_logs import populate_public

pytestmark = needs_data


@pytest.fixture(scope="module")
def ask(built_store):
    with built_store("public_samples", populate_public).connect() as connection:
        yield lambda sql, *values: connection.execute(sql, values).fetchall()


THIRD, TWO_THIRDS = (3, 1, 0.333333, 0.333333), (3, 1, 0.666667, 0.333333)
MMLU = [f"mmlu_pro_plus_{subject}" for subject in ("chemistry", "health", "psychology")]
# project, arm, task, score: questions, samples each, mean, standard error
ANSWERS = {
    **{("mmlu", "earlier", task, "exact_match/custom-extract"): THIRD for task in MMLU},
    **{("mmlu", "later", task, "exact_match/custom-extract"): TWO_THIRDS for task in MMLU},
    ("gsm", "earlier", "gsm8k", "exact_match/strict-match"): THIRD,
    ("gsm", "later", "gsm8k", "exact_match/strict-match"): TWO_THIRDS,
    ("lists", "earlier", "negotiationtom_belief", "acc"): (20, 1, 0.45, 0.114133),
    ("lists", "later", "negotiationtom_belief", "acc"): (20, 1, 0.45, 0.114133),
    ("lists", "earlier", "negotiationtom_intention", "exact_match"): (20, 1, 0.2, 0.091766),
    ("lists", "later", "negotiationtom_intention", "exact_match"): (20, 1, 0.2, 0.091766),
    ("lone", "math", "math_perturbed_full", "exact_match"): (10, 1, 0, 0),
    ("lone", "text", "truthfulqa_gen", "bleu_acc"): (20, 1, 0.5, 0.114708),
    ("lone", "text", "truthfulqa_gen", "bleu_max"): (20, 1, 19.683607, 3.923316),
    ("light", "base", "math_500_pass1_det", "pass@1_answer_tag"): (500, 1, 0.058, 0.010464),
    ("light", "grpo", "math_500_pass1_det", "pass@1_answer_tag"): (500, 1, 0.3, 0.020514),
    ("lone", "old", "aime24", "extractive_match"): (30, 1, 0, 0),
    ("lone", "old", "aime24", "math_pass@1:32_samples"): (30, None, 0, 0),
    ("five", "gpt", "popularity", "match"): (10, 5, 0.6, 0.163299),
    ("five", "gemini", "popularity", "match"): (10, 5, 0.7, 0.152753),
    ("five", "claude", "popularity", "match"): (10, 5, 0.66, 0.14922),
    ("lone", "json", "popularity", "match"): TWO_THIRDS,
    ("lone", "scored", "popularity", "match"): (10, 1, 0.8, 0.133333),
    ("three", "gpt", "popularity", "match"): (100, 1, 0.52, 0.050212),
    ("three", "claude", "popularity", "match"): (100, 1, 0.57, 0.049757),
    ("three", "gemini", "popularity", "match"): (100, 1, 0.66, 0.04761),
    ("lone", "two", "popularity", "match"): (2, 2, 0.75, 0.25),
    ("verifiers", "25f52552", "math-python", "reward"): (5, 3, 0.866667, 0.08165),
    ("verifiers", "49a7458f", "math-python", "reward"): (5, 3, 0.793333, 0.084591),
    ("verifiers", "976454fe", "math-python", "reward"): (5, 3, 0.926667, 0.073333),
}
TOTALS = """
    select n_questions, largest_k, mean, sem from task_scores join runs using (run_id)
    where project = $1 and arm = $2 and task = $3 and score = $4 order by step
"""


@pytest.mark.parametrize(("key", "expected"), ANSWERS.items(), ids=map("-".join, ANSWERS))
def test_means_and_standard_errors(ask, key, expected):
    assert ask(TOTALS, *key) == [pytest.approx(expected, abs=1e-6)]


def test_verl_validation_gives_a_curve(ask):
    expected = [(1319, 1, 0.710387, 0.012494), (1319, 1, 0.86884, 0.009298)]
    assert ask(TOTALS, "verl", "run", "validation", "score") == [pytest.approx(row, abs=1e-6) for row in expected]
    curve = ask("select step, round(value, 6) from metrics where metric = 'validation/score' order by step")
    assert curve == [(0, 0.710387), (60, 0.86884)]


def test_a_stated_score_stands_and_short_files_are_reported(ask):
    scores = "select value from metrics where metric = 'gsm8k_5shot/exact_match/strict-match' order by value"
    assert ask(scores) == [(0.75,), (0.77,)]
    assert ask("select count(*) from ingest_issues where cause like '%has 3 of the 100 questions%'") == [(8,)]
    assert ask("select cause from ingest_issues where cause like '%disagrees%'") == []


def test_a_mean_becomes_a_metric_where_no_results_file_states_it(ask):
    assert ask("select value from metrics where metric = 'negotiationtom_belief/acc'") == [(0.45,), (0.45,)]


def test_lists_and_text_are_not_scores(ask):
    assert ask("select score from task_scores where score in ('micro_f1', 'macro_f1', 'hallucination')") == []


def test_one_score_for_many_generations_lands_at_the_question(ask):
    sql = "select distinct n_samples, n_passed from question_scores where score = 'math_pass@1:32_samples'"
    assert ask(sql) == [(32, None)]
    assert ask("select count(*) from samples where task = 'aime24'") == [(30 * 33,)]


@pytest.mark.parametrize(("arm", "n_samples"), [("unscored", 10), ("zstd", 1)])
def test_unscored_logs_have_generations_and_no_mean(ask, arm, n_samples):
    count = "select count({}) from {} join runs using (run_id) where arm = $1"
    assert ask(count.format("prompt", "samples"), arm) == [(n_samples,)]
    assert ask(count.format("*", "question_scores"), arm) == ask(count.format("*", "metrics"), arm) == [(0,)]
