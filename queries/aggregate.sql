-- question: How does each arm do across many tasks?
-- grain: one row per project, arm and statistic
-- param: metric metric[] required  A glob, or several names, that give one score a task. Scores must share a scale.
-- param: project project  Only this project.
-- param: arm arm[]  Only this arm.
-- param: step common|last|integer = common  Where to read each task: the last step that all seeds logged, each seed's
--     own last, or a given step.
-- param: window integer = 1  Average each seed's last K logged values, up to the step.
-- param: target double = 1  The score from which the optimality gap is measured.
-- param: resamples integer = 2000  The number of bootstrap resamples.
-- example: --metric '*reward'
-- empty: No run here logged that. `warehouse query metrics` lists what was logged.
-- table: project, arm, statistic, value, ci_low, ci_high, n_tasks, n_seeds, note
-- optional: note
-- warn: warning
with each_seed as materialized (
    from seed_values($metric, in_project := $project, in_arm := $arm, at_step := $step, last_points := $window)
    where if($resamples between 100 and 1000000, true, error('--resamples must be from 100 to 1000000.'))
),

all_tasks as materialized (
    select project, arm, metric, finite_values(list(value)) as scores from each_seed
    group by project, arm, metric
),

tasks as materialized (
    select *, len(scores) as n_scores, row_number() over (partition by project, arm order by metric) as task_number
    from all_tasks
    where len(scores) > 0
),

-- A draw depends on its own numbers alone: not on threads, run ids, other arms or DuckDB's own hash function.
-- Resample 0 is the data as it stands.
draws as (
    select
        task_number,
        n_scores,
        resample,
        list_transform(range(n_scores), lambda place: 1 + if(
            resample = 0,
            place,
            (md5_number_lower(concat_ws(' ', task_number, resample, place)) % n_scores::ubigint)::bigint
        )) as places
    from (select distinct task_number, n_scores from tasks) as shapes, range($resamples + 1) as resamples (resample)
),

resampled as (
    select
        project,
        arm,
        resample,
        list_sort(list(list_avg(drawn))) as task_means,
        list_sort(list(list_avg(list_transform(drawn, lambda score: greatest($target - score, 0))))) as task_gaps,
        flatten(list(drawn)) as pooled
    from (
        select project, arm, resample, list_select(scores, places) as drawn
        from tasks
        inner join draws using (task_number, n_scores)
    ) as drawn_tasks
    group by project, arm, resample
),

estimates as (
    select
        project,
        arm,
        resample,
        unnest([1, 2, 3, 4]) as place,
        unnest([list_avg(task_means), list_median(task_means), list_iqm(pooled), list_avg(task_gaps)]) as estimate
    from resampled
),

intervals as (
    select
        project,
        arm,
        place,
        min(estimate) filter (resample = 0) as value,
        quantile_cont(estimate, [0.025, 0.975]) filter (resample > 0) as bounds
    from estimates
    group by project, arm, place
),

task_steps as (
    select
        project,
        arm,
        metric,
        max(own_step) as read_at,
        max(max(own_step)) over (partition by project, metric) as in_other_arms,
        max(max(own_step)) over (partition by project, arm) as in_other_tasks,
        'read at step ' || read_at || case
            when read_at < in_other_arms then ', other arms at up to ' || in_other_arms
            when read_at < in_other_tasks then ', other tasks at up to ' || in_other_tasks
        end as step_note
    from each_seed
    group by project, arm, metric
),

remarks as (
    select project, arm, string_agg(remark, '; ' order by remark) as remarks
    from (
        select
            project, arm, concat(
                note, ' [', if(count(distinct metric) = 1, min(metric), count(distinct metric) || ' tasks'), ']'
            ) as remark
        from (
            select project, arm, metric, unnest([arm_note, note]) as note from each_seed
            union all
            select project, arm, metric, step_note from task_steps
            union all
            select project, arm, metric, window_note from _window_notes('each_seed', $window)
        ) as notes
        where note is not null
        group by project, arm, note
    ) as distinct_notes
    group by project, arm
),

project_tasks as (
    select project, list(distinct shown_metric) as task_names, bool_or(not higher_is_better) as has_lower_is_better
    from _wanted_series($metric)
    inner join runs using (run_id)
    left join metric_catalog using (metric)
    group by project
),

arms as (
    select
        project,
        arm,
        count(*) filter (len(scores) > 0) as n_tasks,
        coalesce(list(metric) filter (len(scores) > 0), []) as own_tasks,
        coalesce(min(len(scores)) filter (len(scores) > 0), 0) as n_seeds,
        max(len(scores)) as most_seeds
    from all_tasks
    group by project, arm
),

described as (
    select
        *,
        list_sort(list_filter(task_names, lambda task: not list_contains(own_tasks, task))) as lacking,
        statistic = 'optimality_gap' and coalesce(has_lower_is_better, false) as is_undefined
    from arms
    cross join unnest(['mean', 'median', 'iqm', 'optimality_gap']) with ordinality as statistics (statistic, place)
    inner join project_tasks using (project)
    left join intervals using (project, arm, place)
    left join remarks using (project, arm)
)

select
    project,
    arm,
    statistic,
    case when not is_undefined then value end as value,
    case when not is_undefined and most_seeds > 1 then bounds[1] end as ci_low,
    case when not is_undefined and most_seeds > 1 then bounds[2] end as ci_high,
    n_tasks,
    n_seeds,
    nullif(concat_ws(
        '; ',
        case when is_undefined then 'no optimality gap where lower is better' end,
        case when len(lacking) > 0 then concat(
            'not comparable with other arms: lacks ', array_to_string(lacking[:5], ', '),
            case when len(lacking) > 5 then ' and ' || len(lacking) - 5 || ' more' end
        ) end,
        remarks
    ), '') as note,
    case
        when most_seeds = 1 then 'An arm with one seed has no interval.'
        when n_seeds between 1 and 9 then 'With few seeds (under 10 on a task), bootstrap intervals are too narrow.'
    end as warning
from described
order by project, arm, place
