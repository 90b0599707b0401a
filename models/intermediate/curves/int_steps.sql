{{ config(materialized='by_run') }}

{% set columns = step_columns() + ['_timestamp', '_runtime'] %}

with points as not materialized (
    select * from {{ ref('int_points') }} where run_key in ({{ changed_runs() }}) and step is not null
),

curves as (select * from {{ ref('int_curves') }} where run_key in ({{ changed_runs() }})),

versions as (select * from {{ ref('int_run_versions') }}),

resumes as (
    select distinct
        run_id,
        first_training_step as step
    from {{ ref('int_attempts') }}
    where is_restart and is_standing
),

-- A run has a row for each step at which it logged anything. To list those steps quickly, metrics that were logged at
-- the very same steps are grouped, and only one of each group is read.
distinct_curves as (
    select
        run_key,
        min(metric_key) as metric_key
    from curves
    where clock is null
    group by run_key, n_points, steps_digest
),

all_steps as (select distinct run_key, step from points semi join distinct_curves using (run_key, metric_key)),

-- A metric on a second clock goes in the row of the training step that came next: with four updates to a rollout,
-- the reward of rollout 2 stands beside the loss of update 8.
moved_metrics as (select run_key, list(metric) as metrics from curves where clock is not null group by run_key),

moved_values as (
    select
        run_key,
        training_step as step,
        map(list(metric), list(value)) as by_metric
    from (
        select distinct on (run_key, training_step, metric) * from {{ ref('int_clock_steps') }}
        where run_key in ({{ changed_runs() }})
        order by run_key asc, training_step asc, metric asc, step desc
    )
    group by run_key, training_step
),

-- Each shared metric becomes a column. Points are stored in order of metric, so one join for each column reads only
-- that metric's points, which takes half as long as a pivot.
wide as (
    select
        {% for metric in columns %}
            case
                when list_contains(moved_metrics.metrics, '{{ metric }}') then moved_values.by_metric['{{ metric }}']
                else of_{{ metric }}.value
            end as {{ metric }},
        {% endfor %}
        all_steps.run_key,
        versions.run_id,
        all_steps.step,
        resumes.step is not null as starts_resume
    from all_steps
    {% for metric in columns %}
        left join points as of_{{ metric }}
            on
                all_steps.run_key = of_{{ metric }}.run_key and all_steps.step = of_{{ metric }}.step
                and of_{{ metric }}.metric_key = hash('{{ metric }}')
    {% endfor %}
    inner join versions on all_steps.run_key = versions.run_key
    left join resumes on versions.run_id = resumes.run_id and all_steps.step = resumes.step
    left join moved_metrics on all_steps.run_key = moved_metrics.run_key
    left join moved_values on all_steps.run_key = moved_values.run_key and all_steps.step = moved_values.step
),

timed as ({{ with_seconds('wide') }}),

tokens as ({{ tokens_so_far('wide') }})

select
    run_key,
    timed.run_id,
    step,
    {{ utc_timestamp('timed._timestamp') }} as logged_at,
    -- Decimals give the same sum in any order. With floats, the last digit would depend on the other runs in the build.
    case when timed.seconds is not null then sum(try_cast(timed.seconds as decimal(18, 6))) over by_step end::double
        as elapsed_s,
    coalesce(
        tokens.tokens_so_far,
        -- The tokens of each step add up to the total only if every step's were logged.
        case
            when timed.step_tokens is not null and count(timed.step_tokens) over by_step >= step
                then sum(timed.step_tokens) over by_step
        end
    ) as total_tokens,
    {{ step_columns() | join(', ') }}
from timed
left join tokens using (run_key, step)
window by_step as (partition by run_key order by step rows unbounded preceding)
