{{ config(materialized='by_run') }}

with points as ({{ points_of('has_superseded and not is_clock') }})

select
    run_key,
    run_id,
    attempt_id,
    step,
    metric,
    logged_as,
    value,
    line
from points
where {{ is_superseded() }}
