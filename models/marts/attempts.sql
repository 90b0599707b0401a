with superseded as (
    select
        attempt_id,
        count(*) as n_points
    from {{ ref('int_superseded') }}
    group by attempt_id
),

excluded as (select name from {{ source('lake', 'settings') }} where kind = 'excluded_attempt'),

logged as (select * from {{ ref('int_attempts') }} where is_attempt),

-- An inventory knows of attempts whose logs were never ingested.
listed as (
    select distinct on (run_id, wandb_id) *
    from (
        select
            attempts.run_id,
            attempts.log_kind,
            attempts.path,
            unnest(logs.wandb_ids) as wandb_id,
            generate_subscripts(logs.wandb_ids, 1) as attempt_number
        from {{ ref('int_attempts') }} as attempts
        inner join {{ ref('int_logs') }} as logs on attempts.log_id = logs.log_id
        where not attempts.is_attempt
    ) as ids
    where
        not exists (select 1 from logged where logged.run_id = ids.run_id and logged.wandb_id = ids.wandb_id)
        and wandb_id not in (select excluded.name from excluded)
    order by run_id, wandb_id, path
),

-- A run that only a config or a checkpoint tells of was still started once.
implied as (
    select distinct on (run_id) *
    from {{ ref('int_attempts') }}
    where
        run_id not in (
            select logged.run_id from logged
            union all
            select listed.run_id from listed
        )
    order by run_id, precedence, attempt_number
),

together as (
    select * from logged
    union all by name
    select * from implied
    union all by name
    select
        *,
        left(md5(run_id || wandb_id), 12) as attempt_id
    from listed
)

select
    together.run_id,
    together.attempt_id,
    together.attempt_number,
    together.log_kind,
    together.wandb_id,
    together.status,
    {{ utc_timestamp('together.started_at') }} as started_at,
    together.first_step,
    together.last_step,
    together.first_training_step,
    together.superseded_from_step,
    together.superseded_by,
    coalesce(together.is_set_aside, false) as is_set_aside,
    coalesce(superseded.n_points, 0) as n_superseded_points,
    together.path
from together
left join superseded on together.attempt_id = superseded.attempt_id
order by together.run_id, together.log_kind, together.attempt_number
