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


{# The token files that meet a condition on `lake.files`, with the columns of their folders.
   One string binds much faster than a list of 100,000, and the newest file goes first because binding opens it. #}
{% macro token_files(condition) -%}
    {%- set paths_sql -%}
        select string_agg(path, ' ' order by load_id desc, path)
        from lake.files
        where table_name = 'tokens' and ({{ condition }})
    {%- endset -%}
    {%- set paths = run_query(paths_sql)[0][0] if execute -%}
    {%- if paths -%}
        read_parquet(
            list_transform(string_split({{ sql_text(paths) }}, ' '), lambda file: lake.path('') || file),
            hive_partitioning = true, hive_types = {'token_origin': 'varchar', 'token_step': 'bigint'}
        )
    {%- elif execute -%}
        (select *, null::varchar as token_origin, null::bigint as token_step from {{ no_rows('tokens') }})
    {%- else -%}
        tokens_not_yet_listed
    {%- endif -%}
{%- endmacro %}


{# A sorted list of whole numbers as text, such as `1-3, 7`. #}
{% macro as_ranges(numbers) -%}
    array_to_string(list_transform(
        list_zip(
            {%- for side in [-1, 1] %}
                list_filter(
                    range(1, len({{ numbers }}) + 1),
                    lambda i: {{ numbers }}[i + ({{ side }})] is distinct from {{ numbers }}[i] + ({{ side }})
                ){{ ',' if loop.first }}
            {%- endfor %}
        ),
        lambda span: concat_ws('-', {{ numbers }}[span[1]], nullif({{ numbers }}[span[2]], {{ numbers }}[span[1]]))
    ), ', ')
{%- endmacro %}
