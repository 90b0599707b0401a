-- question: Which seeds does each arm lack, and which runs stopped short?
-- grain: one row per project and arm
-- param: seeds integer = 3  The number of seeds that an arm should have.
-- param: project project  Only this project.
-- example: --seeds 5
-- table: project, arm, n_seeds, n_usable, runs_needed, missing_seeds, note
-- optional: missing_seeds, note
with measured as (
    select
        *,
        max(last_step) over (partition by project, arm) as longest_run,
        coalesce(
            status in ('partial', 'failed')
            or (status != 'finished' and last_step < planned_steps)
            or last_step < longest_run / 2,
            false
        ) as is_short
    from _grouped_runs($project, null, null, null)
    where if($seeds >= 1, true, error('--seeds must be at least 1.'))
),

project_seeds as (
    select project, list(distinct seed order by seed) as used from measured
    where seed is not null
    group by project
),

arms as (
    select
        project,
        arm,
        count(*) as n_seeds,
        coalesce(list(seed order by seed) filter (seed is not null), []) as seeds,
        count(*) filter (not is_short and diverged_at_step is null) as n_usable,
        count(*) filter (is_short) as n_short,
        count(diverged_at_step) as n_diverged,
        string_agg(label || ' ' || nullif(concat_ws(
            ', ',
            case when is_short then concat(
                case status when 'running' then 'is still running' when 'failed' then 'failed' else 'stopped short' end,
                ' at step ' || last_step,
                ' of ' || coalesce(planned_steps, nullif(longest_run, last_step))
            ) end,
            'diverged at step ' || diverged_at_step,
            case when seed is null then 'has no known seed' end
        ), ''), '; ' order by seed, label) as seed_notes
    from measured
    group by project, arm
)

select
    project,
    arm,
    n_seeds,
    n_usable,
    greatest($seeds - n_seeds, 0) as runs_needed,
    seeds,
    list_filter(coalesce(used, []), lambda used_seed: not list_contains(seeds, used_seed)) as missing_seeds,
    n_short,
    n_diverged,
    nullif(concat_ws(
        '; ',
        case
            when n_usable < least(n_seeds, $seeds)
                then printf('%d usable, %d fewer than the %d wanted', n_usable, $seeds - n_usable, $seeds)
        end,
        seed_notes
    ), '') as note
from arms
left join project_seeds using (project)
order by project, arm
