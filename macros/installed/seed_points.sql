{# Where each member's curve is read. seed_members.sql explains members and cohorts. #}
{% macro install_seed_points() %}

-- The points that `at_step` picks. `slot` tells a cohort's output rows apart: only `all` gives more than one.
create or replace macro _picked_points(curves, members, at_step, direction, may_read_ends := false) as table
with points as (from query_table(curves)),

cohorts as (
    select
        cohort_id,
        count(*) filter (is_read) as n_read,
        min(stored_metric) as metric,
        min(last_step) filter (is_read) as first_end,
        max(last_step) filter (is_read) as last_end
    from query_table(members)
    group by cohort_id
),

signs as (
    select cohort_id, _direction_sign(direction, higher_is_better, metric) as sign
    from cohorts
    left join metric_roles using (metric)
),

-- Seeds that end at 10,013 and 10,016 may share only step 0. Their ends then say more than the step that they share.
last_shared as (
    select
        cohort_id,
        arg_max(x, (lateness, x)) filter (n_logged = n_read) as shared_x,
        may_read_ends and min(first_end) >= 0.95 * min(last_end) and coalesce(shared_x < min(first_end) / 2, true)
            as reads_ends
    from (select cohort_id, x, count(*) as n_logged, min(lateness) as lateness from points group by cohort_id, x)
    inner join cohorts using (cohort_id)
    group by cohort_id
),

best_shared as (
    select distinct on (cohort_id) cohort_id, x
    from (select cohort_id, x, list(value) as logged from points group by cohort_id, x)
    inner join cohorts using (cohort_id)
    inner join signs using (cohort_id)
    where len(logged) = n_read
    order by cohort_id, sign * list_avg(finite_values(logged)) desc nulls last, x
),

at_common as (
    select cohort_id, member_id, max(points.x) as x, arg_max(points.value, points.x) as value, 0 as slot
    from points
    inner join last_shared using (cohort_id)
    where points.x = shared_x or (reads_ends and isfinite(points.x))
    group by cohort_id, member_id
),

at_best as (select *, 0 as slot from points semi join best_shared using (cohort_id, x)),

at_last as (
    select cohort_id, member_id, arg_max(x, lateness) as x, arg_max(value, lateness) as value, 0 as slot
    from points
    group by cohort_id, member_id
),

at_peak as (
    select distinct on (member_id) points.*, 0 as slot
    from points
    inner join signs using (cohort_id)
    order by member_id, isfinite(value) desc, sign * value desc, x
),

at_all as (select *, x as slot from points),

at_number as (select *, 0 as slot from points where x = at_step::double)

from query_table(
    case when at_step in ('common', 'best', 'last', 'peak', 'all') then 'at_' || at_step else 'at_number' end
);

-- Each member's curve is smoothed, put on the axis, interpolated and read, in that order.
create or replace macro _read_curves(cohort_table, at_step, last_points, smoothing, x_axis, interpolating, direction)
as table
with read_members as (
    select cohort_id, member_id, run_id, stored_metric, first_needed_step from query_table(cohort_table) where is_read
),

logged as (
    select cohort_id, member_id, coalesce(step::double, 'infinity') as x, value
    from _member_points('read_members')
    where coalesce(step >= first_needed_step, true)
),

windowed as (from _curves_smoothed('logged', greatest(last_points, 1), 1)),

sparse as (from _sparse_cohorts(cohort_table, smoothing)),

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

by_other_axis as (from _curves_on_axis('by_step', cohort_table, x_axis)),

exact as (from query_table(case when x_axis = 'step' then 'by_step' else 'by_other_axis' end)),

interpolated as (from _curves_interpolated('exact', try_cast(at_step as double)))

from _picked_points(
    case when interpolating then 'interpolated' else 'exact' end, cohort_table, at_step, direction,
    may_read_ends := x_axis = 'step'
);

-- The members, with what their cohort's lengths mean for each.
create or replace macro _cohorts_of(member_table, at_step, needs_whole_curves) as table
select
    *,
    stored_metric is not null and not (is_short and at_step in ('common', 'best')) as is_read,
    min(last_step) filter (not is_short) over cohort as first_end,
    max(last_step) filter (not is_short) over cohort as last_end,
    min(run_length) filter (not is_short and stored_metric is not null) over cohort as shortest_run,
    max(run_length) filter (status = 'finished') over cohort as longest_finished,
    -- Where the step is known already, as when all seeds end together, the points before it need not be kept.
    case
        when not needs_whole_curves and (at_step = 'last' or (at_step = 'common' and first_end = last_end))
            then last_step
    end as first_needed_step
from query_table(member_table)
window cohort as (partition by cohort_id);

{% endmacro %}
