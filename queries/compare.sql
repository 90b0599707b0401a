-- question: Did each arm beat the baseline, and how sure is that?
-- grain: one row per project, metric and arm other than the baseline
-- param: metric metric[] required  A shared name, a logged name or a glob. Holm's method adjusts over all of a
--     project's rows.
-- param: baseline arm required  The arm to compare the others with.
-- param: project project  Only this project.
-- param: step common|last|integer = common  Where to read each pair of arms: their last shared step, each seed's own
--     last, or a given step.
-- param: window integer = 1  Average each seed's last K logged values, up to the step.
-- param: paired boolean  Pair runs that have the same seed. Only for seeds that fix the same data order or start.
-- param: direction higher|lower  Which way is better. Default: what is known of the metric.
-- example: --metric reward --baseline grpo
-- example: --metric reward --baseline grpo --paired --window 5
-- empty: The baseline's project has no other arm, or no arm there logged that metric.
-- table: project, metric, arm, step, n_seeds, mean, diff, ci_low, ci_high, p_holm, verdict, versus, holm_family, note
-- optional: note
with each_seed as materialized (
    from seed_values($metric, in_project := $project, at_step := $step, last_points := $window, versus := $baseline)
),

matched as (
    select
        *,
        seed is not null and count(distinct is_baseline) filter (isfinite(value)) over same_seed = 2 as has_partner,
        $paired and isfinite(value) and not has_partner as is_unpaired
    from each_seed
    window same_seed as (partition by project, arm, metric, seed)
),

compared_seeds as (  -- noqa: ST03
    select
        * replace (
            if(is_unpaired, null, value) as value,
            if(is_unpaired, concat_ws(', ', coalesce(note, label), 'unpaired, left out'), note) as note
        )
    from matched
),

sides as materialized (from summarise_seeds('compared_seeds')),

pairs as (
    select project, arm, metric, list_sort(list(gap)) as gaps
    from (
        select project, arm, metric, sum(if(is_baseline, -value, value)) as gap
        from matched
        where has_partner and isfinite(value)
        group by project, arm, metric, seed
    ) as each_pair
    group by project, arm, metric
),

lengths as (
    select
        project, arm, metric,
        max(run_length) filter (not is_baseline) as arm_length,
        max(run_length) filter (is_baseline) as baseline_length,
        arm_length < baseline_length / 2 and not bool_and(status = 'finished') filter (not is_baseline) as died_early,
        baseline_length < arm_length / 2 and not bool_and(status = 'finished') filter (is_baseline)
            as baseline_died_early
    from each_seed
    group by project, arm, metric
),

spans as materialized (from _window_spans('each_seed', $window)),

unlike_windows as (
    select
        project, arm, metric,
        '--window covers ' || own.steps || ', but ' || base.steps || ' in the baseline' as window_note
    from spans as own
    inner join spans as base using (project, arm, metric)
    where
        base.is_baseline and not own.is_baseline
        and _is_wider_window(greatest(own.width, base.width), least(own.width, base.width), own.end_step)
),

baseline_runs as (
    select * from runs
    where arm = $baseline
),

project_metrics as (select distinct project, shown_metric from _wanted_series($metric) inner join runs using (run_id)),

-- An arm that never logged the metric still gets its row.
questions as (
    select distinct runs.project, runs.arm, project_metrics.shown_metric as metric
    from runs
    inner join project_metrics using (project)
    where
        runs.arm != $baseline
        and ($project is null or runs.project = $project)
        and runs.project in (select project from baseline_runs)
),

spreads as (
    select
        questions.*,
        own,
        base,
        lengths.* exclude (project, arm, metric),
        window_note,
        case $direction when 'higher' then true when 'lower' then false else higher_is_better end as wants_higher,
        if($paired, list_std(gaps) / sqrt(len(gaps)), welch_std_error(own.std, own.n_seeds, base.std, base.n_seeds))
            as raw_error,
        -- Rounding leaves a trace of spread where there is none, which would make any difference certain.
        1e-13 * greatest(abs(own.mean), abs(base.mean)) as rounding,
        case when raw_error > rounding then raw_error end as std_error,
        if(abs(own.mean - base.mean) < rounding, 0, own.mean - base.mean) as gap,
        if($paired, len(gaps) - 1, welch_df(own.std, own.n_seeds, base.std, base.n_seeds)) as df
    from questions
    left join (
        from sides
        where not is_baseline
    ) as own
        using (project, arm, metric)
    left join (
        from sides
        where is_baseline
    ) as base
        using (project, arm, metric)
    left join pairs using (project, arm, metric)
    left join lengths using (project, arm, metric)
    left join unlike_windows using (project, arm, metric)
    left join metric_catalog using (metric)
),

tested as materialized (
    select
        * exclude (std_error, df),
        unnest(t_test(gap, std_error, case when std_error is not null then df end))  -- noqa: AL03
    from spreads
),

adjusted as (
    select
        *,
        holm(p_value, list(p_value) over (partition by project)) as p_holm,
        count(p_value) over (partition by project) as n_tests
    from tested
),

judged as materialized (
    select
        *,
        case
            when p_holm is null or p_holm >= 0.05 then 'inconclusive'
            when wants_higher is null then 'differs'
            when (diff > 0) = wants_higher then 'better'
            else 'worse'
        end as by_test,
        -- The seeds that survive are not a fair sample, so the side that lost some never wins.
        case
            when by_test = 'better' and own.n_lost > 0 then 'not called better: it lost seeds'
            when by_test = 'better' and died_early then 'not called better: it stopped early'
            when by_test = 'worse' and base.n_lost > 0 then 'not called worse: the baseline lost seeds'
            when by_test = 'worse' and baseline_died_early then 'not called worse: the baseline stopped early'
            when by_test = 'inconclusive' then null
            -- On a curve that still moves, reading the sides at unlike steps is enough to make a difference.
            when window_note is not null then 'no verdict: the windows differ'
            when
                (own.max_step < base.max_step / 2 and (died_early or own.max_step < arm_length / 2))
                or (base.max_step < own.max_step / 2 and (baseline_died_early or base.max_step < baseline_length / 2))
                then 'no verdict: read at step ' || own.max_step || ', the baseline at ' || base.max_step
        end as withheld,
        probability_greater(own.finite, base.finite) as prob_higher,
        detectable_difference(std_error, df) as detectable_diff
    from adjusted
)

select
    project,
    arm,
    $baseline::varchar as baseline,
    metric,
    own.step,
    coalesce(own.n_seeds, 0) as n_seeds,
    own.mean,
    case when own.arm is not null then coalesce(base.n_seeds, 0) end as baseline_n_seeds,
    base.mean as baseline_mean,
    diff,
    ci_low,
    ci_high,
    p_value,
    p_holm,
    case when wants_higher then prob_higher when not wants_higher then 1 - prob_higher end as prob_improvement,
    if(withheld is null, by_test, 'inconclusive') as verdict,
    detectable_diff,
    -- As text, the baseline's side can move above the table or under a row, where three more columns would not fit.
    concat(
        'baseline ', $baseline,
        ', mean ' || if(abs(base.mean) < 1, printf('%.4g', base.mean), printf('%.6g', base.mean)),
        ' over ' || nullif(base.n_seeds, 0) || if(base.n_seeds = 1, ' seed', ' seeds')
    ) as versus,
    n_tests || if(n_tests = 1, ' test', ' tests') || ' in this project' as holm_family,
    nullif(concat_ws(
        '; ',
        withheld,
        window_note,
        case
            when own.arm is null then 'this arm did not log the metric'
            when base.arm is null then 'the baseline did not log the metric'
            when least(own.n_seeds, base.n_seeds) < 2
                then 'no test: it takes two ' || if($paired, 'pairs', 'seeds on each side')
            when p_value is null then 'no test: zero variance between seeds'
            when by_test = 'inconclusive'
                then printf('these seeds could detect a difference of %.3g (80%% power)', detectable_diff)
        end,
        case when wants_higher is null then 'which way is better is not known: add --direction higher or lower' end,
        case
            when arm_length < baseline_length / 2 or baseline_length < arm_length / 2
                then 'ends at step ' || arm_length || ', the baseline at ' || baseline_length
        end,
        own.note,
        'baseline: ' || base.seed_notes
    ), '') as note
from judged
order by project, metric, arm
