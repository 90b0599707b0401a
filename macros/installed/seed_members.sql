{#
Who takes part in an average. A member is one run for one metric. A cohort is the members that are read at one step:
an arm's seeds, and in a comparison the baseline's seeds too.
#}
{% macro install_seed_members() %}

-- The arguments name tables with rows of `_grouped_runs` and of `_chosen_series`.
create or replace macro _members_of(runs_table, series_table, versus) as table
with arm_metrics as (
    select project, group_name, shown_metric, min(metric_place) as metric_place
    from query_table(series_table)
    inner join query_table(runs_table) using (run_id)
    group by project, group_name, shown_metric
),

measured as (
    select
        grouped.project,
        grouped.group_name,
        grouped.arm as run_arm,
        arm_metrics.shown_metric as metric,
        logged.metric as stored_metric,
        grouped.run_id, seed, label, status, n_arms, n_restarts, diverged_at_step,
        logged.last_step, logged.n_non_finite, logged.first_non_finite_step,
        greatest(grouped.last_step, logged.last_step) as run_length,
        max(case when logged.metric is not null then run_length end) over arm_metric as longest_run,
        max(logged.last_step) over arm_metric as furthest_step,
        run_length - logged.last_step as silent_steps,
        max(coalesce((logged.last_step - logged.first_step) / nullif(logged.n_points - 1, 0), logged.last_step))
            filter (logged.last_step > 0) over arm_metric as logging_interval,
        count(*) over arm_metric as n_peers,
        arm_metrics.metric_place
    from query_table(runs_table) as grouped
    inner join arm_metrics using (project, group_name)
    left join query_table(series_table) as logged
        on grouped.run_id = logged.run_id and arm_metrics.shown_metric = logged.shown_metric
    window arm_metric as (partition by grouped.project, grouped.group_name, arm_metrics.shown_metric)
),

-- A run's length is taken over all its metrics, since one that is rarely logged says little about it. But a metric
-- can also stop while its run goes on, as when a logger drops NaN. That must not drag the other seeds back either.
alone as (
    select
        *,
        _is_short(run_length, longest_run) as ended_early,
        _is_short(last_step, furthest_step) and coalesce(silent_steps >= logging_interval, false) as fell_silent,
        ended_early or fell_silent as is_short,
        _is_behind(run_length, longest_run) as is_behind,
        coalesce(
            last_step < furthest_step
            and silent_steps >= logging_interval * case when last_step <= 0.9 * furthest_step then 1 else 5 end,
            false
        ) as stopped_logging,
        group_name as cohort_arm,
        false as is_baseline
    from measured
),

with_baseline as (
    select * from alone where group_name != versus
    union all
    select alone.* replace (arm_metrics.group_name as cohort_arm, true as is_baseline)
    from alone
    inner join arm_metrics on alone.project = arm_metrics.project and alone.metric = arm_metrics.shown_metric
    where alone.group_name = versus and arm_metrics.group_name != versus
)

select
    *,
    dense_rank() over (order by project, cohort_arm, metric)::integer as cohort_id,
    row_number() over (order by project, cohort_arm, metric, is_baseline, run_arm, seed, label)::integer as member_id
from query_table(case when versus is null then 'alone' else 'with_baseline' end);

create or replace macro _seed_members(metric_names, in_project, in_arm, by_keys, versus, in_runs := null) as table
with member_runs as materialized (from _grouped_runs(in_project, in_arm, by_keys, versus, in_runs)),

member_series as materialized (from _chosen_series(metric_names))

select * exclude (n_peers, metric_place) from _members_of('member_runs', 'member_series', versus);

{% endmacro %}
