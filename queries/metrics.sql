-- question: What was logged, under which names, and by how many runs?
-- grain: one row per project and metric
-- param: metric metric[]  A shared name, a logged name or a glob.
-- flags: project, arm, runs, run
-- example: --metric reward
-- example: --metric "*loss*"
-- table: project, metric, n_runs, first_step, last_step, n_points, n_non_finite, renamed_from
-- optional: renamed_from
-- empty: These runs logged no metrics. An inventory lists runs, but holds no curves: ingest their logs too.
with chosen as (
    select runs.project, runs.arm, run_metrics.*
    from run_metrics
    inner join chosen_runs($project, $arm, $runs, in_run := $run) as runs on run_metrics.run_id = runs.run_id
    where
        $metric is null
        or len(list_filter($metric::text[], lambda pattern: metric_matches(pattern, metric, logged_keys))) > 0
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
