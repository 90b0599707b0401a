{{ config(materialized='ephemeral') }}

with attempts as (select * from {{ ref('int_attempts') }}),

logs as (select * from {{ ref('int_logs') }}),

links as (select * from {{ ref('int_log_links') }}),

labels as (
    select
        name as run_id,
        arg_max(project, rank) as project,
        arg_max(arm, rank) as arm,
        arg_max(seed, rank) as seed
    from {{ ref('stg_settings') }}
    where kind = 'run_label'
    group by name
),

named as (
    select
        attempts.run_id,
        any_value(coalesce(labels.project, links.project)) as project,
        any_value(coalesce(labels.arm, links.arm)) as name,
        any_value(coalesce(labels.seed, links.seed)) as seed,
        any_value(labels.arm is not null) as is_labelled,
        bool_and(labels.project is null and links.project_from = 'the path') as has_path_project,
        bool_or(links.project_from = 'the file itself') as has_stated_project,
        bool_or(labels.arm is not null or links.arm_from = 'your settings' or logs.arm is not null) as has_given_arm,
        min(links.path_project) as path_project,
        min(links.above_project) as above_project,
        arg_min(links.run_name, (logs.config_precedence, attempts.attempt_number)) as run_name,
        arg_min(logs.algorithm, (logs.config_precedence, attempts.attempt_number)) as algorithm,
        arg_min(
            coalesce(logs.base_model, logs.config_base_model),
            (logs.config_precedence, not attempts.is_standing, attempts.attempt_number)
        ) as base_model,
        coalesce(min(links.folder), min(logs.output_dir)) as folder,
        arg_min(logs.path, (logs.precedence, attempts.attempt_number)) as path
    from attempts
    inner join logs on attempts.log_id = logs.log_id
    inner join links on attempts.log_id = links.log_id
    left join labels on attempts.run_id = labels.run_id
    group by attempts.run_id
),

-- In grpo/1/ and grpo/2/ the numbers are no guess, if every one is its run's seed.
lifted as (
    select
        * exclude (above_project, is_seed_folder) replace (
            case when is_seed_folder then coalesce(above_project, 'default') else project end as project,
            case when is_seed_folder then project else name end as name
        )
    from (
        select
            *,
            bool_and(coalesce(name = seed::varchar, false) and has_path_project and not has_given_arm) over siblings
            and count(*) over siblings > 1 as is_seed_folder
        from named
        window siblings as (partition by project, regexp_full_match(name, '[0-9]+'))
    )
),

-- Names that differ only in when the job started are one arm's, unless a seed would then count twice.
unstamped as (
    select
        * replace (
            case
                when
                    not bool_or(has_given_arm) over namesakes
                    and count(distinct name) over namesakes > 1
                    and count(distinct seed) over namesakes = count(*) over namesakes
                    then {{ less_start_time('name') }}
                else name
            end as name
        )
    from lifted
    window namesakes as (partition by project, {{ less_start_time('name') }})
),

-- In grpo-1 and grpo-2 the number is no guess, if those are their seeds and no namesake has another.
stems as (
    select
        *,
        case
            when not has_given_arm and count(distinct seed) over (partition by project, name) = 1
                then nullif(regexp_extract(name, '^(.+?)[-_]s?([0-9]+)$', 1), '')
        end as stem,
        try_cast(regexp_extract(name, '([0-9]+)$', 1) as bigint) = seed as ends_in_seed
    from unstamped
),

trimmed as (
    select
        * exclude (stem, ends_in_seed, has_given_arm) replace (
            case
                when
                    stem is not null
                    and bool_and(coalesce(ends_in_seed, false)) over by_stem
                    and count(distinct seed) over by_stem > 1
                    then stem
                else name
            end as name
        )
    from stems
    window by_stem as (partition by project, stem)
),

-- A seed that lacks the log which names the project must not fall out of the arm that lies beside it.
adopted as (
    select
        own.run_id,
        any_value(siblings.project) as project
    from trimmed as own
    inner join trimmed as siblings on own.project = siblings.path_project and own.name = siblings.name
    where own.has_path_project and siblings.has_stated_project
    group by own.run_id, own.name, own.seed
    having count(distinct siblings.project) = 1 and bool_and(coalesce(siblings.seed != own.seed, false))
)

select
    trimmed.* exclude (has_path_project, has_stated_project, path_project)
    replace (coalesce(adopted.project, trimmed.project) as project)
from trimmed
left join adopted on trimmed.run_id = adopted.run_id
