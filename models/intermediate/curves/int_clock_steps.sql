{{ config(materialized='by_run') }}
{{ empty_without(ref('int_curves') ~ ' where clock is not null') }}

with points as not materialized (select * from {{ ref('int_points') }}),

curves as (
    select * from {{ ref('int_curves') }}
    where run_key in ({{ changed_runs() }}) and clock is not null and not is_clock
)

select
    curves.run_key,
    curves.run_id,
    curves.metric,
    own.step,
    training_steps.value::bigint as training_step,
    own.value
from curves
inner join points as own on curves.run_key = own.run_key and curves.metric_key = own.metric_key
left join (
    select * from points
    where metric_key in (select hash('_step/' || curves.clock) from curves)
) as training_steps
    on
        own.run_key = training_steps.run_key and own.step = training_steps.step
        and training_steps.metric_key = hash('_step/' || curves.clock)
where own.step is not null
