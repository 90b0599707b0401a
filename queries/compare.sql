-- question: Did each arm beat the baseline, and how sure is that?
-- grain: one row per project, metric and arm other than the baseline
-- flags: metric, baseline, reference, project, arm, runs, step, window, direction, average
-- required: metric, baseline or reference
-- param: paired boolean  Pair runs that have the same seed. Only for seeds that fix the same data order or start.
-- example: --metric reward --baseline grpo
-- example: --metric reward --baseline grpo --paired --window 5
-- example: --metric reward --reference no_kl --arm "d*"
-- empty: The baseline's project has no other arm, or no arm there logged that metric.
-- table: project, metric, arm, step, n_seeds, mean, diff, ci_low, ci_high, p_holm, verdict, versus, holm_family, note
-- optional: note
with readings as materialized (
    from
        seed_readings(
            $metric,
            in_project := $project,
            in_arm := $arm,
            in_runs := $runs,
            at_step := $step,
            last_points := $window,
            versus := $baseline,
            reference_arm := $reference,
            averaging := $average,
            results_only := true
        )
    where if($paired and $reference is not null, error('--paired needs --baseline: a reference has no seeds.'), true)
),

with_reference as (from _against_reference('readings')),  -- noqa: ST03

with_pairs as (from _paired_readings('readings')),  -- noqa: ST03

compared as materialized (  -- noqa: ST03
    from query_table(
        case when $reference is not null then 'with_reference' when $paired then 'with_pairs' else 'readings' end
    )
),

design as (
    select
        coalesce($baseline, $reference)::varchar as baseline,
        case when $reference is not null then 'one_sample' when $paired then 'paired' else 'welch' end as test
),

project_metrics as (
    select project, metric, min(metric_place) as metric_place
    from (
        select project, shown_metric as metric, metric_place
        from _chosen_results($metric)
        inner join chosen_runs($project, $arm, $runs, also_arm := $baseline) using (run_id)
        union all
        select project, metric, metric_place from readings
    ) as logged
    where project in (select project from runs where arm = coalesce($baseline, $reference))
    group by project, metric
),

-- An arm that never logged the metric still gets its row.
questions as (
    select distinct project, arm, metric, if($average and metric = 'average', null, metric_place) as metric_place
    from chosen_runs($project, $arm, $runs)
    inner join project_metrics using (project)
    where arm != coalesce($baseline, $reference)
),

differences as (  -- noqa: ST03
    from questions
    left join
        _differences(
            'compared', case when $reference is not null then 'one_sample' when $paired then 'paired' else 'welch' end
        )
        using (project, arm, metric)
    left join _unlike_sides('compared', $window) using (project, arm, metric)
),

judged as materialized (from _verdicts('differences', $direction) cross join design),  -- noqa: ST03

noted as (
    select
        *,
        comparison_notes || coalesce(own.notes, [])
        || _notes_about(if(test = 'one_sample', 'reference', 'baseline'), coalesce(
            list_filter(base.group_notes, lambda said: not list_contains(own.group_notes, said)) || base.run_notes, []
        )) as notes
    from _with_comparison_notes('judged')
)

select
    project,
    arm,
    baseline,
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
        if(test = 'one_sample', 'reference ', 'baseline '), baseline,
        ', mean ' || if(abs(base.mean) < 1, printf('%.4g', base.mean), printf('%.6g', base.mean)),
        ' over ' || nullif(base.n_seeds, 0) || if(base.n_seeds = 1, ' seed', ' seeds')
    ) as versus,
    n_tests || if(n_tests = 1, ' test', ' tests') || ' in this project' as holm_family,
    note_text(notes) as note,
    test,
    notes
from noted
order by project, metric_place, metric, arm_order(arm, $arm)
