-- question: Which runs look broken, from which step, and on what evidence?
-- grain: one row per run, rule and metric
-- flags: project, arm, runs, run
-- example: --arm no_kl
-- empty_sql: from _health_summary($project, $arm, $run, $runs)
-- table: project, arm, run, rule, step, evidence
with chosen as (from chosen_runs($project, $arm, $runs, in_run := $run)),

watched as (  -- noqa: ST03
    select run_id, metric as stored_metric, is_reward, is_length
    from run_metrics
    inner join _health_metrics() using (metric)
    semi join chosen using (run_id)
),

listed as materialized (  -- noqa: ST03
    select
        run_id,
        stored_metric as metric,
        is_reward,
        is_length,
        list_sort(list(struct_pack(step, value))) as points,
        list_transform(points, lambda point: point.step) as steps,
        list_transform(points, lambda point: point.value) as curve,
        len(points) as n
    from _member_points('watched')
    where step is not null and isfinite(value)
    group by run_id, stored_metric, is_reward, is_length
),

non_finite as (
    select
        run_id,
        'non_finite' as rule,
        first(metric order by first_non_finite_step, metric) as first_metric,
        min(first_non_finite_step) as step,
        sum(n_non_finite)::double as value,
        concat(
            sum(n_non_finite), ' NaN or infinite, first in ', first_metric,
            case when count(*) > 1 then ' (' || count(*) || ' metrics in all)' end
        ) as evidence
    from run_metrics
    semi join chosen using (run_id)
    -- A derived metric that divides by zero says nothing of the run, and would hide its first real NaN.
    where n_non_finite > 0 and log_kinds != ['derived']
    group by run_id
),

flat_rewards as materialized (from _flat_rewards('listed')),

collapses as materialized (from _collapses('listed')),

-- A policy that learns grows sure of its answers, so falling entropy is no fault while the reward rises.
learning as (
    select run_id from _improving_runs('listed')
    except
    select run_id from collapses
    where rule = 'reward_collapse'
),

findings as (
    select * from flat_rewards
    union all by name
    select * rename (first_metric as metric) from non_finite
    union all by name
    select * from collapses
    anti join flat_rewards using (run_id, metric)
    union all by name
    select * from _past_limits('listed')
    where rule != 'entropy_collapse' or run_id not in (select learning.run_id from learning)
    union all by name
    select * from _gradient_spikes('listed')
)

select project, arm, seed, run_id, label as run, rule, step, metric, value, evidence
from findings
inner join chosen using (run_id)
order by project, arm_order(arm, $arm), seed, run_id, step, rule, metric
