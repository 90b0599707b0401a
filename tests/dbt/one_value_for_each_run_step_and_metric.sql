-- Only the runs that this build wrote are checked: the others passed when they were written.
with pieces as (
    select
        run_key,
        metric_key,
        sum(n_steps) as n_steps,
        count(*) > 1 or bool_or(is_contested) as is_merged
    from {{ ref('int_pieces') }}
    where run_key in ({{ rebuilt_runs(ref('int_points')) }})
    group by run_key, metric_key
)

select
    points.run_key,
    points.metric_key
from {{ ref('int_points') }} as points
inner join pieces on points.run_key = pieces.run_key and points.metric_key = pieces.metric_key
where pieces.is_merged
group by points.run_key, points.metric_key, points.step
having count(*) > 1
union all
-- A curve that is one series landed with no step twice, so a count shows that none was doubled since.
select
    curves.run_key,
    curves.metric_key
from {{ ref('int_curves') }} as curves
inner join pieces on curves.run_key = pieces.run_key and curves.metric_key = pieces.metric_key
where curves.n_points > pieces.n_steps
