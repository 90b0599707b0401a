-- question: Which surviving checkpoint of each run is best by one metric, and how does it score on another?
-- grain: one row per run that logged the metric
-- param: metric metric required  The metric to choose by, such as a validation score.
-- param: report metric  The metric to report, such as a test score. Default: the same one, which is optimistic.
-- param: project project  Only this project.
-- param: arm arm[]  Only this arm.
-- param: direction higher|lower  Which way the choosing metric is better. Default: what is known of it.
-- param: hf_only boolean  Only checkpoints that have Hugging Face weights.
-- example: --metric eval_reward --report reward
-- empty: No run here logged that. `warehouse query metrics` lists what was logged.
-- table: project, shared_folder, arm, seed, step, chosen_value, reported_value, arm_mean, n_seeds, checkpoint, note
-- optional: shared_folder, checkpoint, seed, note
with candidates as (
    select
        runs.*, choosing.shown_metric as chosen_by, coalesce(reporting.shown_metric, $report) as reported,
        choosing.metric = reporting.metric as is_optimistic
    from runs
    inner join _wanted_series([$metric]) as choosing using (run_id)
    left join _wanted_series([coalesce($report, $metric)]) as reporting using (run_id)
    where
        ($project is null or project = $project) and ($arm is null or list_contains($arm, arm))
        and _is_one_metric($metric) and _is_one_metric($report)
),

surviving as (
    select run_id, step from checkpoints
    where has_hf_weights or (has_weights and not $hf_only)
),

best as (
    select distinct on (run_id) run_id, step, path, has_hf_weights, value
    from _checkpoint_scores([$metric])
    semi join surviving using (run_id, step)
    semi join candidates using (run_id)
    order by run_id asc, _direction_sign($direction, higher_is_better, metric) * value desc, step
),

chosen as (
    select
        candidates.*,
        best.* exclude (run_id, value),
        best.value as chosen_value,
        reports.value as reported_value,
        finite_values(list(reports.value) over (partition by project, arm)) as arm_values
    from candidates
    left join best on candidates.run_id = best.run_id
    left join _checkpoint_scores([coalesce($report, $metric)]) as reports
        on best.run_id = reports.run_id and best.step = reports.step
),

-- The folder that a project's first and last paths share is shared by all.
folders as (
    select
        project,
        left(low, list_max(list_filter(range(2, len(low)), lambda i: low[i] = '/' and low[:i] = high[:i])))
            as shared_folder
    from (
        select project, min(path) as low, max(path) as high from chosen
        group by project
    ) as ends
)

select
    project,
    arm,
    seed,
    run_id,
    step,
    chosen_by,
    chosen_value,
    reported,
    reported_value,
    len(arm_values) as n_seeds,
    list_avg(arm_values) as arm_mean,
    list_std(arm_values) as arm_std,
    coalesce(is_optimistic, false) as is_optimistic,
    has_hf_weights,
    path,
    shared_folder,
    path[coalesce(len(shared_folder), 0) + 1:] as checkpoint,
    nullif(concat_ws(
        '; ',
        case
            when run_id not in (select run_id from checkpoints) then 'no checkpoints are known'
            when run_id not in (select run_id from surviving)
                then concat('no checkpoint has ', case when $hf_only then 'Hugging Face ' end, 'weights')
            when step is null then 'no checkpoint with weights has a finite ' || chosen_by || ' at its step'
            when reported_value is null then 'no finite ' || reported || ' at this step'
            when is_optimistic then 'optimistic: chosen and reported on the same metric'
        end,
        'the run''s training diverged at step ' || diverged_at_step
    ), '') as note
from chosen
inner join folders using (project)
order by project, arm, seed, run_id
