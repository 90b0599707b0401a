-- question: Which config keys differ between arms, or between the seeds of one?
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

settings as (
    select settings.*, coalesce(run_config.is_hyperparameter, true) as is_hyperparameter
    from _run_settings() as settings
    left join run_config using (run_id, key)
    where run_config.run_id is not null or key in ('algorithm', 'base_model')
),

-- A side is an arm, or one run of the only arm. One that has no config at all differs from nothing.
stated as (
    select
        project,
        arm,
        case when is_within_arm then label end as run,
        case when is_within_arm then run_id end as run_id,
        case when is_within_arm then seed end as seed,
        key,
        string_agg(distinct value, ' | ' order by value) as value,
        bool_or(is_hyperparameter or is_within_arm or $all) as is_wanted
    from chosen
    inner join settings using (run_id)
    group by all
),

sides as (select distinct project, arm, run, run_id, seed from stated),

differing as (
    select project, key
    from stated
    inner join (
        select project, count(*) as n_sides from sides
        group by project
    ) as totals
        using (project)
    group by project, key, n_sides
    having bool_or(is_wanted) and (count(distinct value) > 1 or count(*) < n_sides)
)

select sides.project, differing.key, sides.arm, sides.run, stated.value, sides.run_id
from sides
inner join differing on sides.project = differing.project
left join stated
    on
        sides.project = stated.project and differing.key = stated.key and sides.arm = stated.arm
        and sides.run_id is not distinct from stated.run_id
order by sides.project, differing.key, arm_order(sides.arm, $arm), sides.seed, sides.run
