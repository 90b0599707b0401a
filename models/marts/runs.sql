{{ config(materialized='table') }}

-- Each kind of log sees the same attempts, so the kind that saw most of them gives the count.
with by_kind as (
    select
        run_id,
        case when bool_or(is_one_process) then count(*) else 1 + count(*) filter (where is_restart) end as n_attempts,
        count(*) filter (where is_restart and not is_set_aside) as n_restarts,
        any_value(precedence) as precedence,
        arg_max_null(status, attempt_number) filter (where not is_set_aside and first_training_step is not null)
            as last_status,
        arg_max(status, attempt_number) as any_status,
        count(first_training_step) > 0 as has_training
    from {{ ref('int_attempts') }}
    where is_attempt
    group by run_id, log_kind
),

counted as (
    select
        run_id,
        max(n_attempts) as n_attempts,
        max(n_restarts) as n_restarts,
        bool_or(last_status = 'finished') as is_finished,
        arg_min(case when has_training then last_status else any_status end, precedence) as status
    from by_kind
    group by run_id
),

excluded as (select list(name) as ids from {{ source('lake', 'settings') }} where kind = 'excluded_attempt'),

growing as (
    select log_runs.run_id
    from {{ source('lake', 'loads') }} as loads
    inner join {{ ref('stg_logs') }} as parts on loads.load_id = parts.load_id
    inner join {{ ref('int_log_runs') }} as log_runs on parts.log_id = log_runs.log_id
    where list_contains(loads.growing, { 'key': parts.key })
),

stated as (
    select
        attempts.run_id,
        arg_min(logs.status, logs.precedence) filter (where not logs.is_attempt) as status,
        max(logs.last_step) filter (where not logs.is_attempt) as last_step,
        max(logs.planned_steps) as planned_steps,
        max(logs.size_bytes) as size_bytes,
        -- An inventory knows of attempts whose logs were never ingested.
        list_distinct(flatten(list(case when logs.is_attempt then [logs.wandb_id] else logs.wandb_ids end))) as known,
        len(known) - coalesce(len(list_intersect(known, any_value(excluded.ids))), 0) as n_wandb_ids
    from {{ ref('int_attempts') }} as attempts
    inner join {{ ref('int_logs') }} as logs on attempts.log_id = logs.log_id
    cross join excluded
    group by attempts.run_id
),

-- A run's steps are those of its own clock, and not a monitor's seconds.
extents as (
    select
        run_id,
        min(first_step) filter (where clock is null) as first_step,
        max(last_step) filter (where clock is null) as last_step,
        min(diverged_at_step) as diverged_at_step
    from (
        select * from {{ ref('int_curves') }} where not is_clock
        union all by name
        select * from {{ ref('int_computed_curves') }}
    )
    group by run_id
),

saved as (
    select
        run_id,
        max(step) as last_step,
        sum(size_bytes)::bigint as size_bytes
    from {{ ref('checkpoints') }}
    group by run_id
)

select
    runs.run_id,
    runs.project,
    runs.arm,
    runs.seed,
    runs.run_name,
    runs.algorithm,
    runs.base_model,
    case
        when stated.status = 'finished' or (counted.is_finished and stated.status is null) then 'finished'
        when runs.run_id in (select growing.run_id from growing) then 'running'
        when coalesce(stated.status, counted.status) is not null then coalesce(stated.status, counted.status)
        when coalesce(extents.last_step, saved.last_step) < stated.planned_steps then 'partial'
        else 'unknown'
    end as status,
    extents.first_step,
    coalesce(extents.last_step, stated.last_step, saved.last_step) as last_step,
    stated.planned_steps,
    greatest(counted.n_attempts, stated.n_wandb_ids, 1) as n_attempts,
    greatest(counted.n_restarts, stated.n_wandb_ids - 1, 0) as n_restarts,
    extents.diverged_at_step,
    coalesce(stated.size_bytes, saved.size_bytes) as size_bytes,
    runs.folder
from {{ ref('int_runs') }} as runs
left join counted on runs.run_id = counted.run_id
left join stated on runs.run_id = stated.run_id
left join extents on runs.run_id = extents.run_id
left join saved on runs.run_id = saved.run_id
order by runs.project, runs.arm, runs.seed, runs.run_id
