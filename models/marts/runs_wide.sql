{#- A name goes to a column of `runs` first, then to a config key, and last to a metric. The others get a prefix. -#}
{%- set own = "['run_id', 'project', 'arm', 'seed', 'run_name', 'status', 'last_step', 'fate']" %}

{%- set config_columns %}
    select coalesce(string_agg(format(
        ', any_value(case when is_config and key = {1} then {0} end){2} as "{3}"',
        case when is_number then 'number' else 'text' end,
        {{ quoted('key') }},
        case when is_whole then '::bigint' else '' end,
        replace(case when lower(key) in {{ own }} then 'config.' || key else key end, '"', '""')
    ), '' order by key), '')
    from (
        select
            key,
            bool_and(value_num is not null or coalesce(value, 'null') = 'null') and count(value_num) > 0 as is_number,
            is_number and bool_and(value_num % 1 = 0 and abs(value_num) < 1e15) as is_whole
        from {{ ref('run_config') }}
        where key != ''
        group by key
        order by count(distinct value) > 1 desc, bool_or(is_hyperparameter) desc, key
        limit 500
    )
{%- endset %}

{%- set metric_columns %}
    select coalesce(string_agg(format(
        ', any_value(case when not is_config and key = {} then number end) as "{}"',
        {{ quoted('metric') }},
        replace(case when is_taken then 'final.' || metric else metric end, '"', '""')
    ), '' order by metric), '')
    from (
        select
            metric,
            lower(metric) in {{ own }} or lower(metric) in (select lower(key) from {{ ref('run_config') }}) as is_taken
        from {{ ref('int_metrics') }}
        where is_common
    )
{%- endset %}

-- A curve's summary has its last value, unless it has a final score, which has no step and comes after the rest.
with curves as (select * from {{ ref('int_curves') }} where not is_clock),

scored as (select run_key, metric_key, run_id, metric from curves where last_value is null),

points as (
    select run_id, metric, last_step as step, last_value as value from curves where last_value is not null
    union all
    select run_id, metric, step, value from ({{ curve_points('scored', is_view=true) }})
    union all
    select run_id, metric, step, value from {{ ref('int_token_metrics') }}
    union all
    select run_id, metric, step, value from {{ ref('int_derived_points') }}
),

cells as (
    select run_id, true as is_config, key, nullif(value, 'null') as text, value_num as number
    from {{ ref('run_config') }}
    union all by name
    select run_id, false as is_config, metric as key, arg_max(value, (step is null, step)) as number
    from points
    group by run_id, metric
)

select
    runs.run_id,
    runs.project,
    runs.arm,
    runs.seed,
    runs.run_name,
    runs.status,
    runs.last_step,
    fates.fate
    {{ store_sql('main.run_config', config_columns) }}
    {{ store_sql('intermediate.int_metrics', metric_columns) }}  -- noqa: PRS
from {{ ref('runs') }} as runs
left join {{ ref('run_fates') }} as fates on runs.run_id = fates.run_id
left join cells on runs.run_id = cells.run_id
group by all
order by runs.project, runs.arm, runs.seed, runs.run_id
