-- question: What was logged, under which names, and by how many runs?
-- grain: one row per project and metric
-- param: metric metric[]  A shared name, a logged name or a glob.
-- param: project project  Only this project.
-- param: arm arm[]  Only this arm.
-- param: run run  Only this run, by its id or the start of it.
-- example: --metric reward
-- example: --metric "*loss*"
-- table: project, metric, n_runs, first_step, last_step, n_points, n_non_finite, renamed_from
-- optional: renamed_from
-- empty: These runs logged no metrics. An inventory lists runs, but holds no curves: ingest their logs too.
with chosen as (
    select runs.project, runs.arm, run_metrics.*
    from run_metrics
    inner join runs on run_metrics.run_id = runs.run_id
    where
        ($project is null or runs.project = $project)
        and ($arm is null or list_contains($arm, runs.arm))
        and ($run is null or runs.run_id = $run)
        and ($metric is null or exists (
            select 1
            from unnest($metric::text[]) as wanted (pattern)
            cross join unnest(list_append(run_metrics.logged_keys, run_metrics.metric)) as spellings (spelling)
            where spellings.spelling = wanted.pattern or spellings.spelling glob wanted.pattern
        ))
)

select
    chosen.project,
    chosen.metric,
    count(distinct chosen.arm) as n_arms,
    count(distinct chosen.run_id) as n_runs,
    min(chosen.first_step) as first_step,
    max(chosen.last_step) as last_step,
    sum(chosen.n_points)::bigint as n_points,
    sum(chosen.n_non_finite)::bigint as n_non_finite,
    list_sort(list_distinct(flatten(list(chosen.logged_keys)))) as logged_as,
    nullif(list_sort(list_distinct(flatten(list(chosen.logged_keys)))), [chosen.metric]) as renamed_from,
    list_sort(list_distinct(flatten(list(chosen.log_kinds)))) as log_kinds,
    any_value(metric_catalog.higher_is_better) as higher_is_better
from chosen
left join metric_catalog on chosen.metric = metric_catalog.metric
group by chosen.project, chosen.metric
order by chosen.project, min(metric_catalog.headline_rank), chosen.metric
