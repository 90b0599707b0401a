-- question: How many seeds does an arm need to detect a difference, given the spread of the seeds so far?
-- grain: one row per project and metric
-- param: metric metric[] required  A shared name, a logged name or a glob.
-- param: delta double required  The smallest difference worth detecting, in the metric's units.
-- param: project project  Only this project.
-- param: arm arm[]  Take the spread from this arm. Default: pool all of a project's arms.
-- param: step common|last|integer = common  Where to read each arm: the last step that all its seeds logged, each
--     seed's own last, or a given step.
-- param: window integer = 1  Average each seed's last K logged values, up to the step.
-- param: alpha double = 0.05  The two-sided significance level.
-- param: power double = 0.8  The chance of detecting the difference.
-- example: --metric reward --delta 0.02
-- empty: No run here logged that. `warehouse query metrics` lists what was logged.
-- table: project, metric, delta, sd, seeds_per_arm, note
-- optional: note
with each_seed as (  -- noqa: ST03
    from seed_values($metric, in_project := $project, in_arm := $arm, at_step := $step, last_points := $window)
    where _is_valid_plan($delta, $alpha, $power)
),

pooled as materialized (
    select
        project,
        metric,
        sum(greatest(n_seeds - 1, 0))::bigint as df,
        sqrt(sum((n_seeds - 1) * std * std order by arm) / nullif(df, 0)) as sd,
        string_agg(arm || ': ' || note, '; ' order by arm) as arm_notes
    from summarise_seeds('each_seed')
    group by project, metric
)

select
    project,
    metric,
    $delta::double as delta,
    sd,
    $alpha::double as alpha,
    $power::double as power,
    seeds_needed($delta, sd, alpha := $alpha, power := $power) as seeds_per_arm,
    df,
    nullif(concat_ws(
        '; ',
        case
            when sd is null then 'no arm has two seeds to give a spread: use warehouse power --sd'
            when sd = 0 then 'zero variance between seeds gives no estimate: use warehouse power --sd'
            when df < 10 then 'rough: sd has only ' || df || if(df = 1, ' degree', ' degrees') || ' of freedom'
        end,
        arm_notes
    ), '') as note
from pooled
order by project, metric
