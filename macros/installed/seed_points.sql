{#
Where each member's curve is read. seed_members.sql explains members, sides and cohorts. To add a way of reading, add
a CTE named `at_NAME` to `_picked_points`, and its name to the list at the end.
#}
{% macro install_seed_points() %}

-- The points that `at_step` picks. `slot` tells a side's output rows apart: only `all` gives more than one.
create or replace macro _picked_points(curves, member_table, at_step, x_axis, direction) as table
with points as (from query_table(curves)),

owners as (select member_id, side_id, final_step from query_table(member_table)),

signs as (
    select cohort_id, _direction_sign(direction, arg_min(higher_is_better, stored_metric), min(stored_metric)) as sign
    from query_table(member_table)
    group by cohort_id
),

shared as (
    select cohort_id, x, min(lateness) as lateness, list(value) as logged
    from points
    inner join (select cohort_id, count(distinct member_id) as n_read from points group by cohort_id) using (cohort_id)
    group by cohort_id, x
    -- That all began with no tokens and no time is no budget to compare at.
    having count(*) = min(n_read) and (x_axis = 'step' or at_step != 'final' or max(lateness) > 0)
),

-- A seed is read at its last step, or as near as it logged to where the others are read. Final scores, which have no
-- step, are used where the whole side has them.
ends as (
    select
        member_id, side_id, final_step,
        arg_min((x, value), coalesce(abs(x - final_step), -x) + x * 1e-9) filter (isfinite(x)) as stepped,
        any_value((x, value)) filter (isinf(x)) as final
    from points
    inner join owners using (member_id)
    group by all
),

at_final as (
    select member_id, chosen[1] as x, chosen[2] as value, 0 as slot
    from (
        select
            member_id,
            case
                when bool_and(final is not null and final_step is null) over (partition by side_id) then final
                else coalesce(stepped, final)
            end as chosen
        from ends
    )
),

-- Seeds that end at 10,013 and 10,016 may share only step 0. Their ends then say more than the step that they share.
last_shared as (
    select
        cohort_id,
        arg_max(x, (lateness, x)) as shared_x,
        x_axis = 'step' and min(first_end) >= 0.95 * max(last_end) and coalesce(shared_x < min(first_end) / 2, true)
            as reads_ends
    from (select distinct cohort_id, first_end, last_end from query_table(member_table))
    left join shared using (cohort_id)
    group by cohort_id
),

at_common as (
    select member_id, max(points.x) as x, arg_max(points.value, points.x) as value, 0 as slot
    from points
    inner join last_shared using (cohort_id)
    where points.x = shared_x or (reads_ends and isfinite(points.x))
    group by member_id
),

best_shared as (
    select distinct on (cohort_id) cohort_id, x
    from shared
    inner join signs using (cohort_id)
    order by cohort_id, sign * list_avg(finite_values(logged)) desc nulls last, x
),

at_best as (select member_id, x, value, 0 as slot from points semi join best_shared using (cohort_id, x)),

at_last as (
    select member_id, arg_max(x, lateness) as x, arg_max(value, lateness) as value, 0 as slot
    from points
    group by member_id
),

at_peak as (
    select distinct on (member_id) member_id, x, value, 0 as slot
    from points
    inner join signs using (cohort_id)
    order by member_id, isfinite(value) desc, sign * value desc, x
),

-- A selecting score with no step is of the end.
at_selected as (
    select member_id, max(x) as x, arg_max(value, x) as value, 0 as slot
    from points
    inner join (select member_id, selected_x from query_table(member_table)) using (member_id)
    where x = selected_x or isinf(selected_x)
    group by member_id
),

at_all as (select member_id, x, value, x as slot from points),

at_number as (select member_id, x, value, 0 as slot from points where x = at_step::double)

from query_table(case
    when at_step = 'final' and x_axis != 'step' then 'at_common'
    when at_step in ('final', 'common', 'best', 'last', 'peak', 'selected', 'all') then 'at_' || at_step
    else 'at_number'
end);

-- Each member's curve is smoothed, put on the axis and interpolated, in that order.
create or replace macro _shaped_curves(member_table, at_step, last_points, smoothing, x_axis, interpolating) as table
with read_members as (
    select cohort_id, member_id, run_id, stored_metric, final_step from query_table(member_table) where is_read
),

read_at_end as (
    from read_members
    where
        not (last_points > 1 or smoothing > 0 or x_axis != 'step' or interpolating)
        and (at_step = 'last' or (at_step = 'final' and final_step is null))
),

ends as (from _last_points('read_at_end')),

read_in_full as (from read_members anti join ends using (member_id)),

logged as (
    select cohort_id, member_id, coalesce(step::double, 'infinity') as x, value
    from (from ends union all from _member_points('read_in_full'))
),

windowed as (from _curves_smoothed('logged', greatest(last_points, 1), 1)),

sparse as (from _sparse_cohorts(member_table, smoothing)),

dense as (from logged anti join sparse using (cohort_id)),

-- Points whose weight would be under 1e-12 are too old to matter.
smoothed as (
    from _curves_smoothed('dense', ceil(ln(1e-12) / ln(least(smoothing, 0.999)))::bigint, smoothing::double)
    union all
    from logged semi join sparse using (cohort_id)
),

by_step as (
    select *, x as lateness
    from query_table(case when last_points > 1 then 'windowed' when smoothing > 0 then 'smoothed' else 'logged' end)
),

by_other_axis as (from _curves_on_axis('by_step', member_table, x_axis)),

exact as (from query_table(case when x_axis = 'step' then 'by_step' else 'by_other_axis' end)),

interpolated as (
    from _curves_interpolated('exact', try_cast(at_step as double), at_step = 'final' and x_axis != 'step')
)

from query_table(case when interpolating then 'interpolated' else 'exact' end);

{% endmacro %}
