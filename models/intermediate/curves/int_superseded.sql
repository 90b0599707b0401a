{{ config(materialized='by_run') }}
{{ empty_without(ref('int_pieces') ~ ' where has_superseded') }}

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
