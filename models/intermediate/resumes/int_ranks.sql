{{ config(materialized='view') }}

-- Where every rank of a job opens a log, those logs cover the same steps at the same time. A restart cannot do that.
with segments as (
    select
        *,
        -- A file's name may give its rank. Otherwise the one that started first is taken for rank 0.
        row_number() over (
            partition by run_id, log_kind
            order by
                try_cast(regexp_extract(path_from_run, '(?i)rank[-_]?([0-9]{1,6})[^0-9]*$', 1) as integer),
                started_at, path, attempt_id
        ) as place
    from {{ ref('int_distinct_segments') }}
    where is_attempt and started_at < ended_at and first_training_step is not null
)

select distinct on (other.attempt_id)
    other.run_id,
    other.attempt_id,
    other.wandb_id,
    other.path,
    lead.attempt_id as lead_id,
    lead.wandb_id as lead_wandb_id,
    lead.path as lead_path
from segments as other
inner join segments as lead on other.run_id = lead.run_id and other.log_kind = lead.log_kind
where
    lead.place < other.place and lead.path != other.path and lead.task is not distinct from other.task
    -- A log that starts at the very same moment is a copy.
    and lead.started_at != other.started_at and lead.started_at < other.ended_at and other.started_at < lead.ended_at
    and lead.training_keys = other.training_keys and lead.first_training_step = other.first_training_step
    and other.last_training_step <= lead.last_training_step + coalesce(lead.logging_interval, 0)
order by other.attempt_id, lead.place
