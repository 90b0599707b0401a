-- question: What does each arm spend to reach a target, and what is the area under its curve?
-- grain: one row per project, metric and arm
-- param: metric metric required  A shared name, a logged name or a glob.
-- param: target double  The value to reach. Without it, only the area is given.
-- param: project project  Only this project.
-- param: arm arm[]  Only this arm.
-- param: window integer = 1  Judge arrival by the mean of K logged values in a row, so that one lucky step does not
--     count.
-- param: until integer  Ignore later steps, to give every arm the same budget.
-- param: direction higher|lower  Which way is better. Default: what is known of the metric.
-- example: --metric reward --target 0.5 --window 5
-- empty: No run here logged that. `warehouse query metrics` lists what was logged.
-- table: project, metric, arm, n_seeds, n_reached, steps, tokens, hours, auc, note
-- optional: n_reached, steps, tokens, hours, note
with members as materialized (
    from _seed_members([$metric], $project, $arm, null, null)
    where if($window >= 1, true, error('--window must be at least 1.'))
),

points as materialized (
    select members.cohort_id, members.member_id, metrics.step as x, metrics.value
    from metrics
    inner join members on metrics.run_id = members.run_id and metrics.metric = members.stored_metric
    where metrics.step <= coalesce($until, metrics.step)
),

smoothed as (from _curves_smoothed('points', greatest($window, 1), 1)),  -- noqa: ST03

numbered as (
    select *, row_number() over (partition by member_id order by x) as place
    from query_table(if($window > 1, 'smoothed', 'points'))
),

goals as materialized (
    select member_id, _direction_sign($direction, higher_is_better, members.metric) as sign
    from members
    left join metric_catalog on members.stored_metric = metric_catalog.metric
    where $target is not null and members.stored_metric is not null
),

arrivals as (
    select member_id, min(x) as step
    from numbered
    inner join goals using (member_id)
    where place >= $window and isfinite(value) and sign * value >= sign * $target
    group by member_id
),

-- Tokens and time are often logged on other steps than an evaluation, and are not guessed between them.
costs as (
    select arrivals.*, steps.total_tokens, steps.elapsed_s
    from arrivals
    inner join members using (member_id)
    left join steps on members.run_id = steps.run_id and arrivals.step = steps.step
),

spans as (
    select cohort_id, max(first_x) as from_step, min(last_x) as to_step
    from (
        select member_id, min(x) as first_x, max(x) as last_x from points
        group by member_id
    ) as extents
    inner join members using (member_id)
    where not is_short
    group by cohort_id
),

-- Trapezoids, each cut to the span that all of the arm's seeds cover.
pieces as (
    select
        member_id,
        greatest(x, from_step) as left_x,
        least(next_x, to_step) as right_x,
        (value + (next_value - value) * ((left_x + right_x) / 2 - x) / (next_x - x))
        * (right_x - left_x) / (to_step - from_step) as area
    from (
        select *, lead(x) over along as next_x, lead(value) over along as next_value
        from points
        window along as (partition by member_id order by x)
    ) as segments
    inner join spans using (cohort_id)
    where next_x > from_step and x < to_step and to_step > from_step
),

areas as (
    select member_id, sum(area order by left_x) as auc from pieces
    group by member_id
),

each_seed as (
    select
        members.*,
        costs.* exclude (member_id),
        case when not is_short then areas.auc end as auc,
        member_id in (select member_id from points) as has_curve
    from members
    left join costs using (member_id)
    left join areas using (member_id)
),

arms as (
    select
        cohort_id,
        project,
        cohort_arm as arm,
        metric,
        count(*) filter (has_curve) as n_seeds,
        count(step) as n_reached,
        finite_values(list(step)) as arrival_steps,
        finite_values(list(total_tokens)) as arrival_tokens,
        finite_values(list(elapsed_s / 3600)) as arrival_hours,
        finite_values(list(auc)) as aucs,
        string_agg(label || ' ' || nullif(concat_ws(
            ', ',
            case when not has_curve then 'has no curve of this metric' end,
            case
                when has_curve and $target is not null and step is null
                    then 'never arrived by step ' || least(last_step, $until)
            end,
            case when has_curve and is_short then 'is short, left out of the area' end,
            case when not isfinite(auc) then 'is non-finite, left out of the area' end,
            'diverged at step ' || diverged_at_step,
            case when n_restarts > 0 then 'restarted' end
        ), ''), '; ' order by member_id) as seed_notes
    from each_seed
    group by cohort_id, project, cohort_arm, metric
)

select
    project,
    arm,
    metric,
    n_seeds,
    case when $target is not null then n_reached end as n_reached,
    case when $target is not null then n_seeds - n_reached end as n_never,
    list_avg(arrival_steps) as steps,
    list_std(arrival_steps) as steps_std,
    -- Seeds that never arrive rank last, so the median is known only if more than half did.
    (arrival_steps[(n_seeds + 1) // 2] + arrival_steps[n_seeds // 2 + 1]) / 2 as median_steps,
    case when len(arrival_tokens) = n_reached then list_avg(arrival_tokens) end as tokens,
    case when len(arrival_hours) = n_reached then list_avg(arrival_hours) end as hours,
    list_avg(aucs) as auc,
    list_std(aucs) as auc_std,
    from_step as auc_from_step,
    to_step as auc_to_step,
    nullif(concat_ws(
        '; ',
        case
            when n_reached between 1 and n_seeds - 1
                then 'costs are of the ' || n_reached || ' that arrived, so too low'
        end,
        case
            when to_step < max(to_step) over same_metric or from_step > min(from_step) over same_metric
                then 'area over steps ' || from_step || ' to ' || to_step || ', unlike other arms'
        end,
        seed_notes
    ), '') as note
from arms
left join spans using (cohort_id)
window same_metric as (partition by project, metric)
order by project, metric, arm
