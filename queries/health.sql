-- question: Which runs look broken, from which step, and on what evidence?
-- grain: one row per run, rule and metric
-- flags: project, arm, runs, run
-- example: --arm no_kl
-- empty_sql: from _health_summary($project, $arm, $run, $runs)
-- table: project, arm, run, rule, step, evidence
with chosen as (from chosen_runs($project, $arm, $runs, in_run := $run)),

curves as materialized (
    select
        run_id,
        metric,
        list_sort(list(struct_pack(step, value))) as points,
        list_transform(points, lambda point: point.step) as steps,
        list_transform(points, lambda point: point.value) as curve,
        len(points) as n,
        list_median(list_slice(curve, 1, least(5, n // 3))) as early,
        list_median(curve[-10:]) as late
    from metrics
    semi join chosen using (run_id)
    where _has_health_rule(metric) and step is not null and isfinite(value)
    group by run_id, metric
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
    where n_non_finite > 0
    group by run_id
),

rewards as (
    select *, len(curve) - coalesce(list_max(list_filter(range(1, n), lambda i: curve[i] != curve[-1])), 0) as n_flat
    from curves
    where metric in ('reward', 'rewards')
),

flat_rewards as (
    select
        run_id,
        if(curve[-1] = 0, 'zero_reward', 'constant_reward') as rule,
        metric,
        steps[-n_flat] as step,
        curve[-1] as value,
        printf('%s is %.4g at ', metric, curve[-1]) || case
            when n = 1 then 'its only logged step'
            else concat(if(n_flat = n, 'all ', 'the last '), n_flat, ' logged steps')
        end as evidence
    from rewards
    where n_flat >= 20 or (n_flat = n and (n >= 5 or curve[-1] = 0))
),

-- Rules on where a curve ends up. `sign` is 1 where high values are the trouble, and -1 where low ones are.
limits as (
    select *, 'entropy_collapse' as rule, -1 as sign, 0.1 * early as threshold
    from curves
    where metric = 'entropy' and n >= 10 and early > 0
    union all
    select *, 'truncated_completions' as rule, 1 as sign, 0.9 as threshold from curves
    where metric = 'truncated_fraction'
    union all
    select *, 'no_reward_variance' as rule, 1 as sign, 0.9 as threshold from curves
    where metric = 'zero_std_fraction'
    union all
    select *, 'no_reward_variance' as rule, -1 as sign, 0 as threshold
    from curves
    where
        metric = 'reward_std' and run_id not in (
            select run_id from run_metrics
            where metric = 'zero_std_fraction'
        )
    union all
    select
        *,
        'growing_mismatch' as rule,
        1 as sign,
        greatest(2 * early, if(metric = 'logprob_k3', 0.002, 0.02)) as threshold
    from curves
    where starts_with(metric, 'logprob') and n >= 3
),

-- A trend is judged on the last few points alone, since a collapse is often the last thing that a run logs.
levels as (
    select
        *,
        rule in ('entropy_collapse', 'growing_mismatch') as is_trend,
        if(is_trend, list_median(curve[-least(3, n // 3):]), late) as level
    from limits
),

past_limits as (
    select
        run_id,
        rule,
        metric,
        steps[list_position(list_transform(
            range(1, n + 1),
            lambda i: sign * curve[i] >= sign * threshold and sign * list_median(curve[i:i + 4]) >= sign * threshold
        ), true)] as step,
        level as value,
        case
            when is_trend then printf('%s went from %.3g to %.3g', metric, early, level)
            when n = 1 then printf('%s is %.3g at its only logged step', metric, level)
            else printf('%s has a median of %.3g over the last %d logged steps', metric, level, least(n, 10))
        end as evidence
    from levels
    where sign * level >= sign * threshold
),

-- Steps with no gradient, as when a whole batch has no advantage, say nothing of its usual size.
gradients as (
    select
        run_id,
        step,
        value,
        median(value) over recent as usual,
        count(*) over recent as n_before
    from (
        select run_id, unnest(steps) as step, unnest(curve) as value from curves
        where metric = 'grad_norm'
    ) as norms
    where value > 0
    window recent as (partition by run_id order by step rows between 50 preceding and 1 preceding)
),

spikes as (
    select
        run_id,
        'gradient_spike' as rule,
        'grad_norm' as metric,
        min(step) as step,
        arg_min(value, step) as value,
        concat(
            printf('grad_norm is %.3g against a recent median of %.3g', arg_min(value, step), arg_min(usual, step)),
            case when count(*) > 1 then printf('; %d spikes in all, up to %.3g', count(*), max(value)) end
        ) as evidence
    from gradients
    where n_before >= 5 and value >= 20 * usual
    group by run_id
),

findings as (
    select * from flat_rewards
    union all by name
    select * rename (first_metric as metric) from non_finite
    union all by name
    select * from past_limits
    union all by name
    select * from spikes
)

select project, arm, seed, run_id, label as run, rule, step, metric, value, evidence
from findings
inner join chosen using (run_id)
order by project, arm_order(arm, $arm), seed, run_id, step, rule, metric
