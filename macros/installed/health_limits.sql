{# The findings of `health` that are no lasting shift: a curve that is stuck at a useless value, and a lone spike. #}
{% macro install_health_limits() %}

create or replace macro _flat_rewards(some_runs) as table
with wanted as (
    select run_id, metric as stored_metric
    from run_metrics
    semi join query_table(some_runs) using (run_id)
    where metric in ('reward', 'rewards')
),

points as (from _member_points('wanted') where step is not null and isfinite(value)),

ends as (select run_id, stored_metric, arg_max(value, step) as last_value from points group by all),

changes as (
    select
        run_id, stored_metric, last_value,
        max(step) filter (value != last_value) as changed_at,
        count(*) filter (value != last_value) as n_other,
        count(*) as n
    from points
    inner join ends using (run_id, stored_metric)
    group by all
)

select
    run_id,
    case when last_value = 0 then 'zero_reward' else 'constant_reward' end as rule,
    stored_metric as metric,
    min(step) as step,
    last_value as value,
    printf('%s is %.4g at ', stored_metric, last_value) || case
        when n = 1 then 'its only logged step'
        else concat(case when n_other = 0 then 'all ' else 'the last ' end, count(*), ' logged steps')
    end as evidence
from points
inner join changes using (run_id, stored_metric)
where changed_at is null or points.step > changed_at
group by run_id, stored_metric, last_value, n, n_other
having case
    when n_other = 0 then n >= 5 or last_value = 0
    -- A sparse reward is often 0, so the stretch must be one in which ten other values were to be expected.
    else count(*) >= 20 and count(*) * n_other / (n - count(*)) >= 10
end;

-- Nearly every response is cut off, or nearly every group has one reward.
create or replace macro _saturated(some_runs) as table
with wanted as (
    select run_id, metric as stored_metric
    from run_metrics
    semi join query_table(some_runs) using (run_id)
    where metric in ('truncated_fraction', 'zero_std_fraction', 'reward_std')
    qualify metric != 'reward_std' or not bool_or(metric = 'zero_std_fraction') over (partition by run_id)
),

points as (
    select *, case when stored_metric = 'reward_std' then value <= 0 else value >= 0.9 end as is_bad
    from _member_points('wanted')
    where step is not null and isfinite(value)
),

saturated as (
    select run_id, stored_metric, list_median(arg_max(value, step, 10)) as level, least(count(*), 10) as n
    from points
    group by all
    having case when stored_metric = 'reward_std' then level <= 0 else level >= 0.9 end
),

balances as (
    select *, sum(is_bad::int - 0.5) over (partition by run_id, stored_metric order by step desc) as bad_from_here
    from points
    inner join saturated using (run_id, stored_metric)
)

select
    run_id,
    case when stored_metric = 'truncated_fraction' then 'truncated_completions' else 'no_reward_variance' end as rule,
    stored_metric as metric,
    arg_max(step, (bad_from_here, step)) as step,
    level as value,
    case
        when n = 1 then printf('%s is %.3g at its only logged step', stored_metric, level)
        else printf('%s has a median of %.3g over the last %d logged steps', stored_metric, level, n)
    end as evidence
from balances
group by run_id, stored_metric, level, n;

-- A gradient that stands far above the run's own tail. Heights are logarithms, over the blocks just before.
create or replace macro _gradient_spikes(watched_curves, curve_blocks) as table
with heights as (
    select
        curve, run_id, top, top_step, n,
        exp(median(level) over recent) as usual,
        ln(top / usual) as height,
        abs(level - median(level) over recent) * sqrt(n) as distance,
        sum(n) over recent as n_before
    from query_table(curve_blocks)
    inner join query_table(watched_curves) using (curve)
    where kind = 'grad_norm'
    window recent as (partition by curve order by block rows between 8 preceding and 1 preceding)
),

tallest as (
    select
        run_id,
        arg_max({ 'step': top_step, 'value': top, 'usual': usual }, (height, -top_step)) as spike,
        max(height, 2) as two_heights,
        -- Were the tail as heavy as a power law, about one run in a thousand would reach this.
        1.5 * median(distance) * (ln(sum(n)) + 7) as tail_height
    from heights
    where n_before >= 5
    group by run_id
)

select
    run_id,
    case
        when two_heights[1] >= greatest(ln(20), least(2 * two_heights[2], ln(1000))) then 'gradient_spike'
    end as rule,
    'grad_norm' as metric,
    spike.step,
    spike.value,
    printf('grad_norm is %.3g, %.0f times its recent median', spike.value, spike.value / spike.usual) as evidence
from tallest
where two_heights[1] >= greatest(ln(5), tail_height);

{% endmacro %}
