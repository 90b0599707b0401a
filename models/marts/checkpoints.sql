{{ config(materialized='table') }}
{{ empty_without(source('lake', 'checkpoints')) }}

with log_runs as (select * from {{ ref('int_log_runs') }} where not is_excluded),

-- The folder itself knows better than any list of folders what is in it now.
sightings as (
    select
        log_runs.run_id,
        checkpoints.*,
        (parts.log_kind != 'checkpoint', checkpoints.has_weights is not true, parts.path, checkpoints.line)
            as preference
    from {{ source('lake', 'checkpoints') }} as checkpoints
    inner join {{ ref('stg_logs') }} as parts
        on checkpoints.load_id = parts.load_id and checkpoints.log_number = parts.log_number
    inner join log_runs on parts.log_id = log_runs.log_id
    where checkpoints.step is not null
)

select
    run_id,
    step,
    arg_min(path, preference) as path,
    coalesce(arg_min(has_hf_weights, preference), false) as has_hf_weights,
    arg_min(has_weights, preference) as has_weights,
    step = max(step) over (partition by run_id) as is_final,
    arg_min(size_bytes, preference) as size_bytes
from sightings
group by run_id, step
order by run_id, step
