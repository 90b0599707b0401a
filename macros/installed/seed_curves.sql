{#
What can be done to each seed's curve before it is read. Each macro takes the names of tables or CTEs. A curve has the
columns cohort_id, member_id, x and value; a final score, which has no step, stands at x = infinity. To be read,
it also needs `lateness`, which orders its points in time: an axis such as the learning rate can fall.
#}
{% macro install_seed_curves() %}

-- The axis is `tokens`, `time` or a metric. Where it takes one value at several steps, the last of them stands.
-- A metric on a second clock, such as a count of rollouts, meets the others at its training step.
create or replace macro _curves_on_axis(curves, members, axis) as table
with from_steps as (
    select
        run_id, null as stored_metric, step,
        case when axis = 'tokens' then total_tokens else elapsed_s end::double as place
    from "{{ target.database }}".intermediate.int_step_totals
),

axis_series as (select run_id, metric as stored_metric from _chosen_series([axis]) where is_exact),

from_metric as (select run_id, stored_metric, step, value as place from _member_points('axis_series')),

places as (
    select
        own.run_id, place,
        moved.step as moved_step,
        case when moved.step is null then coalesce(own.step::double, 'infinity') else training_step end as met_at
    from query_table(case when axis in ('tokens', 'time') then 'from_steps' else 'from_metric' end) as own
    left join metric_steps as moved
        on own.run_id = moved.run_id and stored_metric = moved.metric and own.step = moved.step
    where isfinite(place)
),

points as (
    select
        own.*, owners.run_id, moved.step as moved_step,
        case when moved.step is null then x else training_step end as met_at
    from query_table(curves) as own
    inner join query_table(members) as owners using (member_id)
    left join metric_steps as moved
        on owners.run_id = moved.run_id and stored_metric = moved.metric and own.x = moved.step
)

select cohort_id, member_id, place as x, arg_max(value, points.x) as value, least(max(points.x), 1e18) as lateness
from points
inner join places on points.run_id = places.run_id and points.met_at is not distinct from places.met_at
where coalesce(points.moved_step = places.moved_step, points.met_at is not null)
group by cohort_id, member_id, place;

-- The cohorts whose curves have too few points to smooth: a moving average would end far from their last value. It
-- remembers about 1 / (1 - weight) points. A curve needs more than that, and five times as many if it is logged less
-- than half as often as its run's other metrics, as an evaluation is.
create or replace macro _sparse_cohorts(cohort_table, weight) as table
with counted as (
    select run_id, metric, n_points, max(n_points) over (partition by run_id) as most_points from run_metrics
)

select cohort_id, 'not smoothed: it has only ' || max(n_points) || ' points' as why
from query_table(cohort_table) as owners
inner join counted on owners.run_id = counted.run_id and owners.stored_metric = counted.metric
group by cohort_id
having
    max(n_points) > 1
    and round(max(n_points) * (1 - weight), 9) <= case when max(n_points) < max(most_points) / 2 then 5 else 1 end;

-- A trailing mean in which each older point counts `decay` times as much. A non-finite point stays as it is, so that
-- smoothing never hides it, and a final score is no part of the curve. Summing a list fixes the order of the sum.
create or replace macro _curves_smoothed(curves, n_recent, decay) as table
with trails as (
    select
        *,
        list(value) filter (isfinite(value)) over (
            partition by member_id, isfinite(x) order by x rows n_recent - 1 preceding
        ) as trail
    from query_table(curves)
)

select
    cohort_id,
    member_id,
    x,
    case
        when not isfinite(value) then value
        when decay = 1 then list_avg(trail)
        else list_inner_product(
            trail,
            list_transform(range(n_recent * (decay < 1)::integer - 1, -1, -1), lambda _age: pow(decay, _age))
            [-len(trail):]
        ) * (1 - decay) / (1 - pow(decay, len(trail)))
    end as value
from trails;

-- Each seed at `extra_x` and at every x that its cohort logged, between its own first and last points only. With
-- `at_ends`, only at the cohort's lowest and highest end.
create or replace macro _curves_interpolated(curves, extra_x, at_ends) as table
with points as (from query_table(curves)),

segments as (
    select
        *, lead(x) over along as next_x, lead(value) over along as next_value,
        lead(lateness) over along as next_lateness
    from points
    window along as (partition by member_id order by x)
),

grid as (
    select cohort_id, x from points where not at_ends
    union
    select cohort_id, unnest([min(x), max(x), extra_x])
    from (select cohort_id, arg_max(x, lateness) as x from points group by cohort_id, member_id)
    group by cohort_id
),

wanted as (from (select distinct cohort_id, member_id from points) inner join grid using (cohort_id))

select
    wanted.cohort_id,
    wanted.member_id,
    wanted.x,
    case
        when wanted.x = segments.x then value
        else value + (next_value - value) * (wanted.x - segments.x) / (next_x - segments.x)
    end as value,
    case
        when wanted.x = segments.x then lateness
        else lateness + (next_lateness - lateness) * (wanted.x - segments.x) / (next_x - segments.x)
    end as lateness
from wanted
asof join segments on wanted.member_id = segments.member_id and wanted.x >= segments.x
where wanted.x = segments.x or isfinite(next_x);

-- A stretch is the steps at which the same members of a cohort have a value, and the same ones a non-finite value.
-- All that is said of one such step holds for the others, so only the first need be read in full. An evaluation may
-- have settings of its own, and so stands alone.
create or replace macro _stretches(curves, member_table) as table
with evaluated as (
    select distinct cohort_id, true as is_evaluated
    from query_table(member_table) as owners
    semi join evaluations on owners.run_id = evaluations.run_id and stored_metric = evaluations.metric
),

each_step as (
    select cohort_id, x, list(member_id) as present, list(value) as scores from query_table(curves) group by cohort_id, x
),

alike as (
    select cohort_id, present, list_grade_up(present) as ordering, list(struct_pack(x, scores)) as points
    from each_step
    left join evaluated using (cohort_id)
    group by
        cohort_id, present, list_transform(scores, lambda _score: case when not isfinite(_score) then _score end),
        case when is_evaluated or isinf(x) then x end
)

select
    cohort_id,
    list_select(present, ordering) as member_ids,
    list_transform(points, lambda _at: struct_pack(x := _at.x, scores := list_select(_at.scores, ordering))) as stretch
from alike;

{% endmacro %}
