{#
What can be done to each seed's curve before it is read. Each macro takes the names of tables or CTEs. A curve has the
columns cohort_id, member_id, x and value; a final score, which has no step, stands at x = infinity.
#}
{% macro install_seed_curves() %}

create or replace macro _curves_on_axis(curves, members, axis) as table
select
    points.cohort_id,
    points.member_id,
    case when axis = 'tokens' then steps.total_tokens else steps.elapsed_s end::double as x,
    arg_max(points.value, points.x) as value
from query_table(curves) as points
inner join query_table(members) as owners using (member_id)
inner join steps on owners.run_id = steps.run_id and points.x = steps.step
where isfinite(case when axis = 'tokens' then steps.total_tokens else steps.elapsed_s end::double)
group by all;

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

-- Each seed at every x that its cohort logged, and at `extra_x`, between its own first and last points only.
create or replace macro _curves_interpolated(curves, extra_x) as table
with points as materialized (from query_table(curves)),

segments as (
    select *, lead(x) over along as next_x, lead(value) over along as next_value
    from points
    window along as (partition by member_id order by x)
),

grid as (select cohort_id, x from points union select cohort_id, extra_x from points where extra_x is not null),

wanted as (from (select distinct cohort_id, member_id from points) inner join grid using (cohort_id))

select
    wanted.cohort_id,
    wanted.member_id,
    wanted.x,
    case
        when wanted.x = segments.x then value
        else value + (next_value - value) * (wanted.x - segments.x) / (next_x - segments.x)
    end as value
from wanted
asof join segments on wanted.member_id = segments.member_id and wanted.x >= segments.x
where wanted.x = segments.x or isfinite(next_x);

{% endmacro %}
