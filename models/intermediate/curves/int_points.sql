{{ config(materialized='by_run') }}

-- Most curves have one value a step, and stream through. Only the rest pay for a grouping.
with plain as ({{ points_of('not is_contested') }}),

candidates as ({{ candidate_points() }})

select
    run_key,
    metric_key,
    step,
    value,
    1 as n_logged
from plain
where not {{ is_superseded() }}
union all
select
    run_key,
    metric_key,
    step,
    arg_min(value, piece_rank) as value,
    arg_min(n_logged, piece_rank)::integer as n_logged
from candidates
group by run_key, metric_key, step
-- Most questions are about one metric of many runs, and in this order they skip the rest.
order by metric_key, run_key, step
