{#
Each run reduced to one number, and those numbers to an average. seed_members.sql explains cohorts and `query_table`.
#}
{% macro install_seed_values() %}

-- The points that `at_step` picks. `slot` tells a cohort's output rows apart: only `all` gives more than one.
create or replace macro _picked_points(curves, members, at_step, direction) as table
with points as (from query_table(curves)),

cohorts as (
    select cohort_id, count(*) filter (is_read) as n_read, min(stored_metric) as metric
    from query_table(members)
    group by cohort_id
),

signs as (
    select cohort_id, _direction_sign(direction, higher_is_better, metric) as sign
    from cohorts
    left join metric_catalog using (metric)
),

last_shared as (
    select cohort_id, max(x) as x
    from (select cohort_id, x, count(*) as n_logged from points group by cohort_id, x)
    inner join cohorts using (cohort_id)
    where n_logged = n_read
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

at_common as (select *, 0 as slot from points semi join last_shared using (cohort_id, x)),

at_best as (select *, 0 as slot from points semi join best_shared using (cohort_id, x)),

at_last as (select cohort_id, member_id, max(x) as x, arg_max(value, x) as value, 0 as slot from points group by all),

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

create or replace macro seed_values(
    metric_names, in_project := null, in_arm := null, at_step := 'common', last_points := 1, by_keys := null,
    versus := null, smoothing := 0, x_axis := 'step', interpolating := false, direction := null
) as table
with members as materialized (
    select
        *,
        stored_metric is not null and not (is_short and at_step::varchar in ('common', 'best')) as is_read,
        min(last_step) filter (not is_short) over cohort as first_end,
        max(last_step) filter (not is_short) over cohort as last_end,
        min(run_length) filter (not is_short and stored_metric is not null) over cohort as shortest_run,
        -- Time-capped runs all fall short of their plan. One that did so where another finished has crashed.
        status = 'partial' and run_length < max(run_length) filter (status = 'finished') over cohort as has_crashed,
        -- Where the step is known already, as when all seeds end together, the points before it need not be kept.
        case
            when last_points > 1 or smoothing > 0 or x_axis != 'step' or interpolating then null
            when at_step::varchar = 'last' or (at_step::varchar = 'common' and first_end = last_end) then last_step
        end as first_needed_step
    from _seed_members(metric_names, in_project, in_arm, by_keys, versus)
    where case
        when last_points < 1 then error('--window must be at least 1.')
        when not (smoothing between 0 and 0.999) then error('--smooth must be from 0 to 0.999.')
        when last_points > 1 and smoothing > 0
            then error('--window and --smooth both average along the curve. Give one.')
        else true
    end
    window cohort as (partition by cohort_id)
),

read_members as (select cohort_id, member_id, run_id, stored_metric, first_needed_step from members where is_read),

logged as (
    select cohort_id, member_id, coalesce(step::double, 'infinity') as x, value
    from _member_points('read_members')
    where coalesce(step >= first_needed_step, true)
),

-- Points whose weight would be under 1e-12 are too old to matter.
smoothed as (
    from _curves_smoothed(
        'logged',
        case
            when smoothing > 0 and smoothing <= 0.999 then ceil(ln(1e-12) / ln(smoothing))::bigint
            else greatest(last_points, 1)
        end,
        case when smoothing > 0 then smoothing::double else 1 end
    )
),

by_step as (from query_table(case when last_points > 1 or smoothing > 0 then 'smoothed' else 'logged' end)),

by_other_axis as (from _curves_on_axis('by_step', 'members', x_axis)),

exact as (from query_table(case when x_axis = 'step' then 'by_step' else 'by_other_axis' end)),

interpolated as (from _curves_interpolated('exact', try_cast(at_step as double))),

picked as materialized (
    from _picked_points(
        case when interpolating then 'interpolated' else 'exact' end, 'members', at_step::varchar, direction
    )
),

slots as (select cohort_id, slot, min(x) as first_x, max(x) as last_x from picked group by cohort_id, slot)

select
    project,
    cohort_arm as arm,
    metric,
    case when x_axis = 'step' then try_cast(case when first_x = last_x then last_x end as bigint) end as step,
    case when x_axis != 'step' and first_x = last_x then last_x end as x,
    run_id,
    stored_metric,
    seed,
    label,
    is_baseline,
    case when x_axis = 'step' then try_cast(picked.x as bigint) end as own_step,
    run_length,
    status,
    value,
    is_short,
    coalesce(
        status = 'failed' or diverged_at_step is not null or not isfinite(value) or has_crashed
        -- A seed that stops decides where it is read, unless it reached a step that was asked for by number.
        or (status != 'running' and (stopped_logging or is_behind and status != 'finished')
            and (value is null or try_cast(at_step as double) is null))
        or (status not in ('running', 'finished') and (ended_early or run_length < last_x and isfinite(last_x)
            and x_axis = 'step' and value is null)),
        false
    ) as is_lost,
    label || ' ' || nullif(concat_ws(
        ', ',
        case
            when stored_metric is null then 'is missing this metric'
            when ended_early then 'is short (ends at step ' || run_length || ')'
            when fell_silent then 'is short (last logged this at step ' || last_step || ')'
            when stopped_logging then 'stopped logging this at step ' || last_step
            when is_behind and status = 'running' then 'is still running (at step ' || run_length || ')'
            when is_behind or has_crashed then 'stopped early (at step ' || run_length || ')'
            when value is null and last_x is not null then 'is missing here'
        end,
        case
            when not isfinite(value) then 'is non-finite (' || value || ')'
            when n_non_finite > 0 and first_non_finite_step is distinct from diverged_at_step
                then concat('was non-finite', ' at step ' || first_non_finite_step)
        end,
        'diverged at step ' || diverged_at_step,
        case when status = 'failed' then 'failed' end,
        case when n_restarts > 0 then 'restarted' end,
        case when stored_metric is not null and not is_read then 'left out' end
    ), '') as note,
    nullif(concat_ws(
        '; ',
        case
            when last_x is not null then null
            when at_step::varchar not in ('common', 'best', 'last', 'peak', 'all')
                then 'no seed has a value at ' || at_step
            when x_axis != 'step' and (interpolating or at_step::varchar not in ('common', 'best'))
                then 'the logs do not give ' || x_axis || ' for every seed over a shared range'
            when x_axis != 'step' then 'seeds share no logged value of ' || x_axis || ': try --interpolate'
            else 'seeds share no step: try --step last'
        end,
        case at_step::varchar
            when 'best' then 'optimistic: the step was chosen on this metric'
            when 'peak' then 'optimistic: each seed at its own best step'
        end,
        case
            when at_step::varchar = 'common' and x_axis = 'step' and last_x < least(last_end, shortest_run) / 2
                then 'the last shared step, ' || last_x::bigint || ', lies far before the runs'' ends: try --step last'
        end,
        case
            when first_end < last_end and at_step::varchar in ('common', 'last')
                then 'seeds end at different steps (' || first_end || ' to ' || last_end || ')'
        end,
        case when n_arms > 1 then 'pools ' || n_arms || ' arms' end
    ), '') as arm_note,
    member_id as place
from members
left join slots using (cohort_id)
left join picked using (cohort_id, member_id, slot);

-- The steps that each side's windows cover, from rows of `seed_values`. A window counts values, so it reaches further
-- back where they are logged less often. Without a window, no points are read.
create or replace macro _window_spans(seed_rows, last_points) as table
with windowed as (
    select project, arm, metric, is_baseline, place, run_id, stored_metric, own_step
    from query_table(seed_rows)
    where last_points > 1 and own_step is not null and isfinite(value)
),

covered as (
    select * from _member_points('windowed')
    where last_points > 1 and step <= own_step
    qualify row_number() over (partition by place order by step desc) <= last_points
)

select
    project, arm, metric, is_baseline,
    avg(to_step - from_step) as width,
    max(to_step) as end_step,
    'steps ' || min(from_step) || ' to ' || end_step as steps
from (
    select project, arm, metric, is_baseline, place, min(step) as from_step, max(step) as to_step from covered group by all
)
group by project, arm, metric, is_baseline;

-- A difference of under a hundredth of the run moves no mean.
create or replace macro _is_wider_window(width, other_width, end_step) as
width > 1.25 * other_width and width - other_width > 0.01 * end_step;

-- For arms that are shown side by side: a note on those whose window is wider than another's.
create or replace macro _window_notes(seed_rows, last_points) as table
select project, arm, metric, '--window covers ' || steps || ', more than in other arms' as window_note
from _window_spans(seed_rows, last_points)
qualify _is_wider_window(width, min(width) over (partition by project, metric), end_step);

create or replace macro summarise_seeds(source_table) as table
with gathered as materialized (
    select
        project, arm, metric, step, x, is_baseline,
        finite_values(list(value)) as finite,
        len(finite) as n_seeds,
        count(value) - n_seeds as n_non_finite,
        count(*) as n_runs,
        count(*) filter (is_lost) as n_lost,
        min(own_step) as min_step,
        max(own_step) as max_step,
        list_sort(list(struct_pack(place, label, value)) filter (value is not null)) as each_seed,
        min(arm_note) as arm_note,
        string_agg(note, '; ' order by place) filter (note is not null) as seed_notes
    from query_table(source_table)
    group by project, arm, metric, step, x, is_baseline
),

margins as (select n_seeds, t_margin(1, n_seeds) as margin_per_std from (select distinct n_seeds from gathered))

select
    project, arm, metric, step, x, is_baseline, n_seeds,
    list_avg(finite) as mean,
    list_std(finite) as std,
    mean - margin_per_std * std as ci_low,
    mean + margin_per_std * std as ci_high,
    finite[1] as min,
    finite[-1] as max,
    n_non_finite, n_runs, n_lost, min_step, max_step, finite,
    map_from_entries(list_transform(each_seed, lambda _seed: (_short_label(_seed.label), _seed.value))) as seeds,
    arm_note,
    seed_notes,
    nullif(concat_ws('; ', arm_note, seed_notes), '') as note
from gathered
inner join margins using (n_seeds);

{% endmacro %}
