-- A corrected value belongs to the curve that its key now feeds.
with curves as (
    select distinct on (logs.load_id, logs.key, series.key)
        logs.key as log_key,
        series.key,
        pieces.*
    from {{ ref('int_pieces') }} as pieces
    inner join {{ source('lake', 'series') }} as series using (load_id, series_number)
    inner join {{ source('lake', 'logs') }} as logs using (load_id, log_number)
    where not pieces.is_clock
    order by logs.load_id, logs.key, series.key, series.series_number, pieces.attempt_id
)

select * exclude (run_key) from {{ ref('int_superseded') }}
union all by name
select
    curves.run_id,
    curves.attempt_id,
    coalesce(corrections.step + curves.step_offset, curves.given_step) as step,
    curves.metric,
    curves.logged_as,
    corrections.value
from {{ source('lake', 'corrections') }} as corrections
inner join curves using (load_id, log_key, key)
