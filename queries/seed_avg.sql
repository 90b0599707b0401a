-- question: What is each arm's mean over its seeds, and how sure is it?
-- grain: one row per project, arm and metric, and with --step all per step
-- param: metric metric[]  A shared name, a logged name or a glob. Default: the headline metrics.
-- param: project project  Only this project.
-- param: arm arm[]  Only this arm.
-- param: step common|last|all|best|peak|integer = common  Where to read each seed: the last step that all logged, its
--     own last, every step, the best shared step, its own best, or a given step.
-- param: window integer = 1  Average each seed's last K logged values, up to the step.
-- param: smooth double = 0  Smooth each seed with an exponential moving average of this weight, such as 0.9.
-- param: by text  Group runs by this config key or column of runs, in place of the arm.
-- param: x step|tokens|time = step  Line seeds up by step, cumulative tokens or elapsed seconds. --step is then a place
--     on that axis.
-- param: interpolate boolean  Read a seed between two of its points along a straight line. Never extrapolates.
-- param: direction higher|lower  Which way is better, for --step best and peak on a metric that is not known.
-- example: --metric reward
-- example: --metric reward --step all --window 5
-- example: --metric reward --x tokens --interpolate
-- empty: No run here logged that. `warehouse query metrics` lists what was logged.
-- table: project, arm, metric, step, x, n_seeds, mean, std, ci_low, ci_high, seeds, note
-- optional: step, x, note
with each_seed as (  -- noqa: ST03
    from seed_values(
        $metric,
        in_project := $project,
        in_arm := $arm,
        at_step := $step,
        last_points := $window,
        smoothing := $smooth,
        by_keys := case when $by is not null then [$by] end,
        x_axis := $x,
        interpolating := $interpolate,
        direction := $direction
    )
),

averages as (
    select
        project, arm, metric, step, n_seeds, mean, std, ci_low, ci_high, seeds, note, min, max, n_non_finite, x,
        min_step, max_step
    from summarise_seeds('each_seed')
),

with_curveless_arms as (  -- noqa: ST03
    select * from averages
    union all by name
    select project, group_name as arm, count(*) as n_seeds, 'no curves: no metrics were ingested for these runs' as note
    from _grouped_runs($project, $arm, case when $by is not null then [$by] end, null)
    group by project, group_name
    having not bool_or(run_id in (select run_metrics.run_id from run_metrics))
)

select results.*
from query_table(if($metric is null, 'with_curveless_arms', 'averages')) as results
left join metric_catalog on results.metric = metric_catalog.metric
order by results.project, metric_catalog.headline_rank, results.metric, results.arm, results.step, results.x
