{#
    The lake's files of points that meet a condition on `lake.files`. They also hold loads that no longer stand, so join
    them to pieces. DuckDB plans a join by the size of the first file, so that is the largest.
#}
{% macro point_files(condition) -%}
    {%- set _ = source('lake', 'points') -%}
    {%- set reading -%}
        read_parquet(list_transform([<files>], lambda file: lake.path('') || file), hive_partitioning = false)
    {%- endset -%}
    {%- set query -%}
        select coalesce(
            replace({{ sql_text(reading) }}, '<files>', string_agg({{ quoted('path') }}, ', ' order by size desc, path)),
            {{ sql_text(no_rows('points')) }}
        )
        from (select distinct path, size from lake.files where table_name = 'points' and ({{ condition }}))
    {%- endset -%}
    {{ store_sql('lake.points', query) }}
{%- endmacro %}

{#
    The points of the curves in the CTE `curves`, which has `run_key` and `metric_key`. Each has its curve's columns,
    and `step`, `value` and `n_logged`. Only those curves' keys are read, so pick the curves before this, and not after.

    | `is_view`   | For a view, in which DuckDB 1.4.0 finds no CTE but the outermost. |
    | `is_picked` | False if it is the view's reader who picks the curves.            |
    | `schema`    | For an installed macro, which has no `ref`.                       |
#}
{% macro curve_points(curves, is_view=false, is_picked=true, schema=none) -%}
    {%- set models = [] -%}
    {%- for name in ['int_pieces', 'int_sorted_points', 'int_copied_points'] -%}
        {%- do models.append(schema ~ '.' ~ name if schema else ref(name)) -%}
    {%- endfor -%}
    {%- set pieces, sorted_points, copied_points = models -%}
    {%- set feeds -%}
        select
            wanted.*, pieces.load_id as _load_id, pieces.series_number as _series_number, pieces.key_code as _key_code,
            coalesce(pieces.superseded_from_step, {{ 2 ** 63 - 1 }}) as _until_step
        from {{ pieces }} as pieces
        inner join {{ curves }} as wanted on pieces.run_key = wanted.run_key and pieces.metric_key = wanted.metric_key
        where not pieces.is_copied and not pieces.is_set_aside
    {%- endset -%}
    {%- set found = '(' ~ feeds ~ ') as feeds' if is_view else 'feeds' -%}
    (
        {%- if not is_view %}
        {#- DuckDB overrates a join's rows, and would look the pieces up among the points. It takes a list as short. #}
        with feeds as materialized (select unnest(list(piece), max_depth := 2) from ({{ feeds }}) as piece)
        {%- endif %}
        select feeds.* exclude (_load_id, _series_number, _key_code, _until_step), step, value, 1 as n_logged
        {#- A join skips only what is outside its lowest and highest code. A list skips what is between too. #}
        from (
            from {{ sorted_points }}
            {% if is_picked %}where key_code in (select distinct _key_code from {{ found }}){% endif %}
        ) as points
        inner join {{ found }}
            on points.load_id = _load_id and points.series_number = _series_number and points.step < _until_step
            {{ 'and points.key_code = _key_code' if not is_picked }}
    )
    union all
    select wanted.*, points.step, points.value, points.n_logged
    from {{ copied_points }} as points
    inner join {{ curves }} as wanted on points.run_key = wanted.run_key and points.metric_key = wanted.metric_key
{%- endmacro %}

{# The points as they landed, of the changed runs' pieces that meet a condition. Only their files are opened. #}
{% macro points_of(condition) -%}
    {%- set pieces -%}
        select * from {{ ref('int_pieces') }} where ({{ condition }}) and run_key in ({{ changed_runs() }})
    {%- endset -%}
    select pieces.*, points.line, coalesce(points.step + pieces.step_offset, pieces.given_step) as step, points.value
    from {{ point_files('load_id in (select load_id from (' ~ pieces ~ '))') }} as points
    inner join ({{ pieces }}) as pieces
        on points.load_id = pieces.load_id and points.series_number = pieces.series_number
    -- One expression, so that the join stays a plain hash join.
    where case when pieces.is_whole_series then true else points.line >= pieces.from_line and points.line < pieces.until_line end
{%- endmacro %}

{% macro is_superseded() -%}
    (is_set_aside or coalesce(step >= superseded_from_step, false))
{%- endmacro %}

{#
    For curves that several values compete for: one candidate for each piece and step. Repeats inside a piece are
    averaged if they are a timer's, a micro-batch's or an evaluation's; otherwise the last one is the candidate.
    The files that one list of examples was split into count by their numbers of questions.
#}
{% macro candidate_points() -%}
    select
        run_key,
        metric_key,
        step,
        piece_rank,
        case
            when any_value(averages_repeats) and min(value) != max(value) then weighted_avg(value, coalesce(n_questions, 1))
            else arg_max(value, line)
        end as value,
        case when any_value(averages_repeats) then count(*) else 1 end as n_logged,
        case when not any_value(averages_repeats) and min(value) != max(value) then
            case when arg_max(value, line) = max(value) then min(value) else max(value) end
        end as differing_repeat,
        max(line) as line
    from ({{ points_of('is_contested') }}) as points
    left join (
        select load_id as set_load_id, step as set_step, unnest(aggregate_keys) as set_key, max(n_questions) as n_questions
        from {{ source('lake', 'sample_sets') }}
        group by load_id, step, aggregate_keys
    ) on is_repeat and load_id = set_load_id and key = set_key and coalesce(step = set_step, true)
    where not {{ is_superseded() }}
    group by run_key, metric_key, step, piece_rank
{%- endmacro %}

{% macro is_rounding_of(a, b) -%}
    isfinite({{ a }}) and isfinite({{ b }}) and (
        abs({{ a }} - {{ b }}) <= 5e-4 * greatest(abs({{ a }}), abs({{ b }}))
        {%- for decimals in [3, 4, 5, 6] %}
        or round({{ a }}, {{ decimals }}) = {{ b }} or round({{ b }}, {{ decimals }}) = {{ a }}
        {%- endfor %}
    )
{%- endmacro %}

{# The shared names that are columns of `steps`. #}
{% macro step_columns() %}
    {{ return([
        'reward', 'reward_std', 'loss', 'entropy', 'kl', 'grad_norm', 'learning_rate', 'response_length',
        'clip_fraction', 'truncated_fraction', 'zero_std_fraction', 'step_time_s', 'num_tokens', 'step_tokens', 'epoch',
        'eval_loss', 'eval_reward', 'logprob_abs_diff', 'logprob_k1', 'logprob_k3',
    ]) }}
{% endmacro %}
