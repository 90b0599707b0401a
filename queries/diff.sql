-- question: Which config keys and evaluation settings differ between arms, or between the seeds of one?
-- grain: one row per project, differing key and arm, or per run where one arm is given
-- param: arm arm[]  Give one arm to compare its seeds, or several to compare them. Default: all of a project's arms.
-- flags: project, runs
-- param: all boolean  Between arms, also show keys that are not hyperparameters, such as paths and logging.
-- example: --all
-- example: --arm grpo --arm dapo
-- empty: No config key differs, or these runs have no config.
-- table: project, key, arm, run, value
-- optional: run
with chosen as (
    select *, coalesce(len($arm) = 1, false) as is_within_arm
    from _grouped_runs($project, $arm, null, null, $runs)
),

-- A setting that is the same for all of each run's tasks is shown once, without the task.
evaluated as (
    select *, max(n_values) over (partition by project, setting) > 1 as is_by_task
    from (
        select *, count(distinct value) over (partition by run_id, setting) as n_values
        from (
            select project, run_id, task, setting, string_agg(coalesce(value, 'none'), ' | ' order by value) as value
            from evaluation_settings
            inner join chosen using (run_id)
            group by project, run_id, task, setting
        ) as each_task
    ) as counted
),

-- Sides are compared within a topic. One that has no config, or was not evaluated, differs from nothing there.
settings as (
    select run_id, 'config' as topic, key, settings.value, coalesce(is_hyperparameter, true) as is_hyperparameter
    from _run_settings() as settings
    left join run_config using (run_id, key)
    where run_config.run_id is not null or key in ('algorithm', 'base_model')
    union all
    select
        run_id,
        concat('evaluation.', case when is_by_task then task || '.' end) as topic,
        topic || setting as key,
        value,
        true as is_hyperparameter
    from evaluated
),

-- A side is an arm, or one run of the only arm.
stated as (
    select
        project,
        arm,
        case when is_within_arm then label end as run,
        case when is_within_arm then run_id end as run_id,
        case when is_within_arm then seed end as seed,
        topic,
        key,
        string_agg(distinct value, ' | ' order by value) as value,
        bool_or(is_hyperparameter or is_within_arm or $all) as is_wanted
    from chosen
    inner join settings using (run_id)
    group by all
),

sides as (select distinct project, topic, arm, run, run_id, seed from stated),

differing as (
    select project, topic, key
    from stated
    inner join (select project, topic, count(*) as n_sides from sides group by all) as totals using (project, topic)
    group by project, topic, key, n_sides
    having bool_or(is_wanted) and (count(distinct value) > 1 or count(*) < n_sides)
)

select sides.project, differing.key, sides.arm, sides.run, stated.value, sides.run_id
from sides
inner join differing on sides.project = differing.project and sides.topic = differing.topic
left join stated
    on
        sides.project = stated.project and differing.key = stated.key and sides.arm = stated.arm
        and sides.run_id is not distinct from stated.run_id
order by sides.project, differing.key, arm_order(sides.arm, $arm), sides.seed, sides.run
