{#
The rules of `health`. Each takes the name of a table with one row per run and metric: its finite values in the list
`curve`, their `steps`, and their number `n`. docs/statistics.md gives the thresholds in words.
No lambda takes a slice of `curve`: DuckDB would copy the whole list for each value.
#}
{% macro install_health_rules() %}

create or replace macro _flat_rewards(curve_table) as table
with rewards as (
    select *, n - coalesce(list_max(list_filter(range(1, n), lambda _at: curve[_at] != curve[-1])), 0) as n_flat
    from query_table(curve_table)
    where metric in ('reward', 'rewards')
)

select
    run_id,
    case when curve[-1] = 0 then 'zero_reward' else 'constant_reward' end as rule,
    metric,
    steps[-n_flat] as step,
    curve[-1] as value,
    printf('%s is %.4g at ', metric, curve[-1]) || case
        when n = 1 then 'its only logged step'
        else concat(case when n_flat = n then 'all ' else 'the last ' end, n_flat, ' logged steps')
    end as evidence
from rewards
where n_flat >= 20 or (n_flat = n and (n >= 5 or curve[-1] = 0));

-- How far a value lies from the middle of its neighbours, on average. Under ten values that would count the trend
-- too, so their noise is all movement beyond one rise to the peak and one fall from it.
create or replace macro _noise(curve) as case
    when len(curve) < 10 then (
        list_sum(list_transform(range(1, len(curve)), lambda _at: abs(curve[_at + 1] - curve[_at])))
        - (2 * list_max(curve) - curve[1] - curve[-1])
    ) / len(curve)
    else list_avg(list_transform(
        range(2, len(curve)), lambda _at: abs(curve[_at] - curve[_at - 1] / 2 - curve[_at + 1] / 2)
    ))
end;

-- A reward or a length that has lost nearly all of its peak. Both are taken from means of a few values in a row. A
-- curve with few values, such as an evaluation's, is also read value by value, since only its last may show the fall.
create or replace macro _collapses(curve_table) as table
with widths as (
    select *, unnest(list_distinct([least(10, greatest(n // 10, 1)), case when n <= 50 then 1 end])) as width
    from query_table(curve_table)
    where (is_reward or is_length) and n >= 3
),

moving_means as (
    select run_id, metric, width, list(mean order by place) as means
    from (
        select *, avg(value) over (partition by run_id, metric, width order by place rows width - 1 preceding) as mean
        from (select run_id, metric, width, unnest(curve) as value, unnest(range(1, n + 1)) as place from widths)
    )
    where place >= width
    group by run_id, metric, width
),

smoothed as (
    select
        *,
        list_max(means) as peak,
        list_position(means, peak) as peak_at,
        least(0, list_min(means[:peak_at])) as bottom,
        case when is_reward then bottom + (peak - bottom) / 4 else peak / 10 end as threshold
    from widths
    inner join moving_means using (run_id, metric, width)
)

select
    run_id,
    case when is_reward then 'reward_collapse' else 'length_collapse' end as rule,
    metric,
    steps[width + list_max(list_filter(range(1, len(means) + 1), lambda _at: means[_at] > threshold))] as step,
    means[-1] as value,
    printf('%s fell from %.3g at step %d to %.3g', metric, peak, steps[peak_at + width - 1], means[-1]) as evidence
from smoothed
where
    peak > bottom and means[-1] <= threshold
    and peak - means[-1] > greatest(abs(peak) / 2, 6 * _noise(curve) / sqrt(width))
    -- A few scores near zero, such as 2 of 30 and then 0, are chance.
    and (n >= 10 or peak - means[-1] > 0.1)
qualify width = max(width) over (partition by run_id, metric);

-- The runs with a reward whose last fifth is well above its first, and close to the best fifth.
create or replace macro _improving_runs(curve_table) as table
with fifths as (
    select
        *,
        greatest(n // 5, 1) as width,
        list_transform(range(5), lambda _part: list_avg(curve[1 + _part * (n - width) // 4:][:width])) as means,
        means[5] - means[1] as gain
    from query_table(curve_table)
    where is_reward and n >= 3
)

select run_id from fifths where gain > 4 * _noise(curve) / sqrt(width) and gain >= 0.8 * (list_max(means) - means[1]);

-- Rules on where a curve ends up. `sign` is 1 where high values are the trouble, and -1 where low ones are.
create or replace macro _past_limits(curve_table) as table
with started as (select *, list_median(curve[1:least(5, n // 3)]) as early from query_table(curve_table)),

limits as (
    select
        *,
        case
            when metric = 'entropy' and n >= 10 and early > 0 then 'entropy_collapse'
            when metric = 'truncated_fraction' then 'truncated_completions'
            when metric = 'zero_std_fraction' then 'no_reward_variance'
            when metric = 'reward_std' and not bool_or(metric = 'zero_std_fraction') over (partition by run_id)
                then 'no_reward_variance'
            when starts_with(metric, 'logprob') and n >= 3 then 'growing_mismatch'
        end as rule,
        case when metric in ('entropy', 'reward_std') then -1 else 1 end as sign,
        case
            when metric = 'entropy' then 0.1 * early
            when metric = 'reward_std' then 0
            when starts_with(metric, 'logprob')
                then greatest(2 * early, case when metric = 'logprob_k3' then 0.002 else 0.02 end)
            else 0.9
        end as threshold,
        -- A trend is judged on the last few points alone, since a collapse is often the last thing that a run logs.
        metric = 'entropy' or starts_with(metric, 'logprob') as is_trend,
        list_median(curve[-case when is_trend then least(3, n // 3) else 10 end:]) as level
    from started
)

select
    run_id,
    rule,
    metric,
    steps[list_position(list_transform(
        range(1, n + 1),
        lambda _at: sign * curve[_at] >= sign * threshold and sign * threshold
            <= sign * list_median([curve[_at], curve[_at + 1], curve[_at + 2], curve[_at + 3], curve[_at + 4]])
    ), true)] as step,
    level as value,
    case
        when is_trend then printf('%s went from %.3g to %.3g', metric, early, level)
        when n = 1 then printf('%s is %.3g at its only logged step', metric, level)
        else printf('%s has a median of %.3g over the last %d logged steps', metric, level, least(n, 10))
    end as evidence
from limits
where rule is not null and sign * level >= sign * threshold;

-- Steps with no gradient, as when a whole batch has no advantage, say nothing of its usual size.
create or replace macro _gradient_spikes(curve_table) as table
with gradients as (
    select run_id, step, value, median(value) over recent as usual, count(*) over recent as n_before
    from (
        select run_id, unnest(steps) as step, unnest(curve) as value
        from query_table(curve_table) where metric = 'grad_norm'
    )
    where value > 0
    window recent as (partition by run_id order by step rows between 50 preceding and 1 preceding)
)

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
group by run_id;

{% endmacro %}
