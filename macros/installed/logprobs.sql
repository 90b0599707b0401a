{# Leaves the mismatch formulas in the database. docs/tokens.md gives each, with its name in verl and TRL. #}
{% macro install_logprobs() %}
-- An aggregate over rows of `logprob_sums`, all of one dimension.
create or replace macro logprob_stats(sums) as {
    'n_tokens': coalesce(sum(sums.n_tokens), 0)::bigint,
    'n_rollouts': coalesce(sum(sums.n_rollouts), 0)::bigint,
    'mean_abs_diff': sum(sums.sum_abs_diff) / sum(sums.n_tokens),
    'max_abs_diff': max(sums.max_abs_diff),
    'k1': 0 - sum(sums.sum_diff) / sum(sums.n_tokens),
    'k3': sum(sums.sum_k3) / sum(sums.n_tokens),
    'chi2': sum(sums.sum_squared_ratio) / sum(sums.n_tokens) - 1,
    'ess': pow(sum(sums.sum_weight), 2) / sum(sums.n_tokens) / sum(sums.sum_squared_weight),
    'ppl_ratio': sum(sums.sum_ppl_ratio) / sum(sums.n_rollouts),
    'clip_fraction': sum(sums.n_outside_clip) / sum(sums.n_tokens)
};

create or replace macro logprob_position_bucket(place) as {{ position_bucket('place') }};

create or replace macro logprob_probability_bucket(logprob) as {{ probability_bucket('logprob') }};
{% endmacro %}
