{{ config(materialized='by_run') }}

-- Most curves have one value a step, and stream through. Only the rest pay for a grouping.
with plain as ({{ points_of('not is_contested') }}),

candidates as ({{ candidate_points() }}),

points as (
    select run_key, metric_key, step, value, 1 as n_logged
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
)

-- Most questions are about one metric of many runs, and in order of metric they skip the rest. The sort's key is
-- kept to one integer, as a wider one takes twice the time and spills to disk sooner. It holds 24 bits of the metric,
-- 16 of the run and 24 of the step. No answer depends on the order, so bits that happen to agree do no harm.
select * from points
order by (metric_key >> 40 << 40) | (run_key >> 48 << 24) | (step & 16777215)::ubigint
