{#
The detector of lasting shifts. It knows nothing of rewards or gradients: `_health_watches` says how each metric is read.
docs/health.md gives the method in words, and the rates that tests/query/statistics/test_health_rates.py measures.
#}
{% macro install_health_shifts() %}

-- Each watched curve as at most 65 blocks, which get shorter toward its end, where trouble is newest. A block's `level`
-- is turned so that higher is worse. All but scores are read in logarithms, less the growth that is normal for them.
create or replace macro _block_sums(watched_curves) as table
with wanted as (
    select
        curve, run_id, stored_metric, last_step, negligible, normal_growth,
        greatest(last_step - first_step, 1)::double as span,
        -- A step with no gradient, as when a whole batch has no advantage, says nothing of its usual size.
        case when kind = 'grad_norm' then 0 else -1e100 end as too_low,
        case when direction = 'fell' then -1 else 1 end as sign
    from query_table(watched_curves)
)

select
    curve,
    -floor(64 * sqrt((last_step - step) / span)) as block,
    count(*) as n,
    min(step) as from_step,
    sum(value) / n as mean,
    max(value) as top,
    arg_max(step, value) as top_step,
    avg(sign * ln(greatest(value, 0) + negligible)) - min(normal_growth) * ln(greatest(avg(step), 0) + 1) as level
from _member_points('wanted')
where step is not null and case when value < 1e100 then value > too_low end
group by curve, block;

-- Scores are by far the most curves, and are spared the sums that they do not need.
create or replace macro _blocks(watched_curves) as table
with scores as (from query_table(watched_curves) where is_score),

others as (from query_table(watched_curves) where not is_score)

select * replace (null as top_step, -mean as level) from _block_sums('scores')
union all
from _block_sums('others');

-- The standard deviation of one value, from how far each block lies from the middle of its neighbours, `reach` blocks
-- away. The largest distances are left out, because a shift itself makes some.
create or replace macro _noise_at(levels, ns, reach) as list_transform(
    [list_transform(
        range(1 + reach, len(levels) + 1 - reach),
        lambda _at: abs(levels[_at] - levels[_at - reach] / 2 - levels[_at + reach] / 2)
        / sqrt(1 / ns[_at] + 0.25 / ns[_at - reach] + 0.25 / ns[_at + reach])
    )],
    lambda _all: case
        when len(_all) <= 2 * reach then 0
        else 1.5 * abs(list_aggregate(_all, 'sum') - list_aggregate(list_aggregate(_all, 'max', 2 * reach), 'sum'))
            / (len(_all) - 2 * reach)
    end
)[1];

-- Neighbours further off are tried too, since a curve that wanders slowly looks smooth from close by.
create or replace macro _curve_noise(watched_curves, curve_blocks) as table
with listed as (
    select
        curve,
        list_grade_up(list(block)) as ordering,
        list_select(list(level), ordering) as levels,
        list_select(list(n::double), ordering) as ns,
        sum(n)::bigint as n_values
    from query_table(curve_blocks)
    group by curve
),

own as (
    select
        curve,
        n_values,
        greatest(_noise_at(levels, ns, 1), case when len(levels) >= 30 then _noise_at(levels, ns, 4) end) as own_noise
    from listed
),

-- Sibling seeds count for up to 20 values, so they matter to a short curve alone.
pooled as (
    select
        *,
        least(sum(n_values) over siblings - n_values, 20) as n_borrowed,
        sqrt(avg(own_noise ^ 2) over siblings) as arm_noise,
        -- Of a run's many scores, one will look bad by chance.
        sqrt(20 + 2 * ln(n_alike)) as least_z
    from own
    inner join query_table(watched_curves) using (curve)
    window siblings as (partition by project, arm, stored_metric, direction)
)

select
    curve,
    n_values,
    -- To last is to hold for a twentieth of the values, or for ten. Gradients and KL have lone spikes, and need three.
    greatest(least(n_values / 20, 10), case when not is_score then least(n_values // 3, 3) end) as n_lasting,
    n_values + n_borrowed as n_known,
    sqrt((n_values * own_noise ^ 2 + n_borrowed * arm_noise ^ 2) / n_known) as noise,
    least_z,
    levels,
    ns
from pooled
inner join listed using (curve, n_values);

-- The numbers of blocks that a stretch may have.
create or replace macro _stretch_sizes() as [1, 2, 3, 5, 8, 12, 18, 27];

-- The curves that could have a shift, which are few, so that the stretches of the others need not be compared.
-- Two stretches are z standard errors apart only if some bar lies z / sqrt(2) of its own errors from each. No stretch is
-- further below the highest such bar, in squared errors, than all the blocks below it together.
create or replace macro _suspects(curve_noise) as table
select * exclude (levels, ns, reach)
from (select *, least_z / sqrt(2) * noise as reach from query_table(curve_noise))
where reach * reach <= list_transform(
    [list_max(list_transform(
        _stretch_sizes(),
        lambda _size: list_inner_product(levels[-_size:], ns[-_size:]) / list_sum(ns[-_size:])
        - reach / sqrt(list_sum(ns[-_size:]))
    ))],
    lambda _bar: list_inner_product(
        ns, list_transform(levels, lambda _level: greatest(_bar - _level, 0) * (_bar - _level))
    )
)[1];

-- Scores that are all thirtieths come from 30 questions, and vary at least as much as 30 coin tosses do.
create or replace macro _counting_noise(scores, typical) as (
    select whole * sqrt(greatest(typical / whole * (1 - typical / whole), 0) / min(n_questions))
    from (select case when list_max(scores) > 1 then 100 else 1 end as whole)
    cross join range(16, 201) as sizes (n_questions)
    where list_max(list_transform(
        scores, lambda _score: abs(_score / whole - round(_score / whole * n_questions) / n_questions)
    )) < 0.0006
    group by whole
);

-- For each curve: its best stretch, and the worst stretch after that one that runs to the end. Both are chosen with
-- a margin for noise, so a long stretch is preferred to a lucky value.
create or replace macro _best_and_end(curve_blocks, curve_noise) as table
with summed as (
    select
        *,
        row_number() over so_far as place,
        (sum(n) over so_far)::bigint as n_so_far,
        sum(n * level) over so_far as level_so_far,
        sum(n * mean) over so_far as mean_so_far,
        min(mean) over so_far as lowest
    from query_table(curve_blocks)
    inner join query_table(curve_noise) using (curve)
    window so_far as (partition by curve order by block rows unbounded preceding)
),

stretches as (
    select
        opening.curve,
        opening.from_step as first_step,
        closing.from_step as last_step,
        closing.n_so_far - opening.n_so_far + opening.n as n_in,
        (closing.level_so_far - opening.level_so_far + opening.n * opening.level) / n_in as level,
        (closing.mean_so_far - opening.mean_so_far + opening.n * opening.mean) / n_in as mean,
        3 * closing.noise / sqrt(n_in) as margin,
        -- Of equal stretches, the later wins, and then the longer.
        1e-12 * (closing.place + (closing.place - opening.place) / 32) as tie_break,
        closing.lowest, closing.noise, closing.n_known, closing.least_z,
        closing.n_so_far = closing.n_values as is_ending
    from (select *, place + 1 - unnest(_stretch_sizes()) as first_place from summed) as closing
    inner join summed as opening on closing.curve = opening.curve and closing.first_place = opening.place
    where n_in >= closing.n_lasting
),

best as (
    select
        curve,
        arg_min(struct_pack(n := n_in, level, mean, first_step, last_step, lowest), level + margin - tie_break) as best
    from stretches
    where not is_ending
    group by curve
)

select
    curve, best, noise, n_known, least_z,
    arg_max(struct_pack(n := n_in, level, mean), level - margin + tie_break) as ending,
    arg_min(level, n_in) as latest_level
from stretches
inner join best using (curve)
where is_ending and first_step > best.last_step
group by all;

-- The curves that end worse than they once were, beyond their noise. `change` is the share that a score lost, and
-- for the rest a factor.
create or replace macro _lasting_shifts(watched_curves, curve_blocks) as table
with all_noises as (from _curve_noise(watched_curves, curve_blocks)),

noises as (from _suspects('all_noises')),

measured as (
    select
        *,
        ending.level - best.level as shift,
        greatest(abs(best.mean), best.mean - best.lowest) as height,
        case when is_score then shift / height else exp(shift) end as change
    from _best_and_end(curve_blocks, 'noises')
    inner join query_table(watched_curves) using (curve)
),

large as (
    select * from measured
    where change >= least(alarm_at, 2) and latest_level - best.level > shift / 2
),

tops as (
    select curve, list(distinct top) as scores
    from query_table(curve_blocks)
    semi join (from large where is_score) using (curve)
    group by curve
),

shifts as (
    select large.*
    from large
    left join tops using (curve)
    where shift > least_z * sqrt(1 / best.n + 1 / ending.n) * greatest(
        noise,
        -- A few values can look quiet by chance, above all near zero.
        case when is_score then greatest(height, 0.2) else 1 end * 0.5 / n_known,
        _counting_noise(scores, (best.mean + ending.mean) / 2)
    )
),

-- Where the curve passes each of these shares of its shift for good.
passing as (
    select
        curve, share, from_step,
        sum(n * (level - best.level - share * shift)) over (partition by curve, share order by block desc) as excess
    from query_table(curve_blocks)
    inner join shifts using (curve)
    cross join (values (0.05), (0.3), (0.6)) as shares (share)
    where from_step > best.first_step
),

-- The line through 60% and 30% leads back to where the shift began, though no further than to 5%.
onsets as (
    select
        curve,
        list(from_step order by from_step) filter (share = 0.3) as steps,
        arg_max(from_step, (excess, from_step)) filter (share = 0.05) as stirring,
        arg_max(from_step, (excess, from_step)) filter (share = 0.3) as early,
        arg_max(from_step, (excess, from_step)) filter (share = 0.6) as late
    from passing
    group by curve
)

select shifts.*, list_filter(steps, lambda _step: _step >= greatest(2 * early - late, stirring))[1] as onset
from shifts
inner join onsets using (curve);

{% endmacro %}
