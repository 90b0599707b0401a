with logs as (select * from {{ ref('int_logs') }}),

paths as (select * from {{ ref('int_paths') }}),

patterns as (select * from {{ source('lake', 'settings') }} where kind = 'pattern'),

pattern_subjects as (
    select
        logs.log_id,
        patterns.name as pattern,
        patterns.value as regex,
        patterns.template,
        patterns.rank,
        -- The log's own name is tried first. A checkpoint's folder must not pass for an arm and a seed.
        unnest([
            replace(rtrim(logs.name_as_path, '/'), '∕', '/'),
            case
                when contains(patterns.name, '{step}') then logs.path
                else regexp_replace(
                    logs.path, '/(?:(?:checkpoint|global_step|step)[-_][0-9]+|(?:offline-)?run-[0-9]{8}_)(?:[0-9/].*)?$', ''
                )
            end,
            logs.evaluated_model
        ]) as subject,
        unnest([1, 2, 3]) as subject_number
    from logs
    inner join patterns on regexp_matches(logs.path, patterns.regex)
),

pattern_matches as (
    select distinct on (log_id)
        log_id,
        pattern,
        subject_number = 2 as is_in_path,
        string_split(regexp_replace(subject, regex, template), chr(31)) as found,
        nullif(found[3], '') as project,
        nullif(found[4], '') as arm,
        try_cast(found[5] as bigint) as seed,
        nullif(found[6], '') as task,
        try_cast(found[7] as bigint) as step,
        -- Matches that differ only in task or step are one run.
        found[1] || case when task is null and step is null then found[2] else concat(project, '/', arm) end as folder
    from pattern_subjects
    where regexp_matches(subject, regex)
    order by log_id asc, rank desc, subject_number asc
),

-- The folder that checkpoints are saved in is a run's, whatever the other files in it are called.
output_folders as (
    select distinct regexp_replace(path, '/(?:checkpoint|global_step|step)[-_][0-9]+(?:/[^/]*)?$', '/') as folder
    from logs
    where log_kind in ('checkpoint', 'trainer_state') and path != folder
),

located as (
    select
        logs.*,
        own.folder as own_folder,
        named.arm as name_arm,
        named.seed as name_seed,
        named.run_name as own_name,
        named.is_weak_seed as name_has_weak_seed,
        case
            when logs.log_kind = 'evaluation' and stated.seed is not null and own.seed is null then stated
            when own.is_named_by_file and own.seed is null and not logs.is_table_row and beside.arm is not null
                then beside
            else own
        end as place,
        own.parts,
        stated.run_parts as stated_parts,
        stated.folder as stated_folder,
        case when logs.log_kind = 'evaluation' then coalesce(stated.step, own.step) else own.step end as path_step
    from logs
    inner join paths as own on logs.naming_path = own.path
    left join paths as named on logs.name_as_path = named.path
    left join paths as stated on logs.stated_path = stated.path
    left join paths as beside
        on logs.folder_path = beside.path and beside.path in (select output_folders.folder from output_folders)
),

judged as (
    select
        *,
        -- Where each row of a table has a name of its own, such as an id, its algorithm is the arm.
        is_table_row and algorithm is not null and (
            name_arm is null or (
                log_kind = 'table' and name_seed is null and seed is not null
                and count(*) over (partition by path, name_arm) = 1
                and count(*) over (partition by path, project, algorithm, seed) = 1
            )
        ) as is_armed_by_algorithm,
        -- `run3` is no seed if it holds the runs of several.
        case
            when not place.is_weak_seed or count(distinct config_seed) over (partition by place.folder) < 2
                then place.seed
        end as path_seed,
        place.seed is not null or place.arm = name_arm
        or place.folder || '/' in (select output_folders.folder from output_folders) as is_in_own_folder
    from located
),

named as (
    select
        judged.log_id,
        judged.log_kind,
        judged.path,
        judged.generation,
        judged.hash,
        judged.key,
        judged.wandb_id,
        judged.parts,
        judged.place.run_parts,
        judged.stated_parts,
        judged.place.folder,
        judged.config_seed,
        coalesce(judged.is_in_own_folder, false) as is_in_own_folder,
        matched.pattern,
        matched.task,
        coalesce(matched.step, judged.path_step) as stated_step,
        coalesce(judged.own_name, judged.place.run_name) as run_name,
        coalesce(judged.user_project, matched.project) as user_project,
        coalesce(judged.user_arm, matched.arm) as user_arm,
        coalesce(judged.user_seed, matched.seed) as user_seed,
        coalesce(judged.arm, case when judged.is_armed_by_algorithm then judged.algorithm end, judged.name_arm)
            as own_arm,
        judged.has_generated_name and judged.place.seed is null as is_unnamed,
        judged.project is not null as states_project,
        own_arm is not null or is_unnamed as is_self_named,
        coalesce(
            judged.project,
            case when matched.is_in_path and matched.arm is not null then nullif(parse_filename(rtrim(matched.found[1], '/')), '') end,
            case
                when judged.is_in_own_folder and (judged.place.seed is not null or not judged.is_table_row)
                    then judged.place.project
                when is_self_named or judged.is_table_row then judged.place.container
                else judged.place.project
            end,
            'default'
        ) as project,
        case when is_unnamed then coalesce(own_arm, '') else coalesce(own_arm, judged.place.arm, 'default') end as arm,
        coalesce(judged.seed, judged.name_seed, judged.path_seed, judged.config_seed) as seed,
        case when judged.project is not null then 'the file itself' else 'the path' end as project_from,
        case when own_arm is not null then 'the file itself' when is_unnamed then 'the config' else 'the path' end
            as arm_from,
        case
            when judged.seed is not null then 'the file itself'
            when judged.name_seed is not null then 'the run''s name'
            when judged.path_seed is not null then 'the path'
            when judged.config_seed is not null then 'the config'
        end as seed_from,
        -- What tells this run from another of its name, where no seed does.
        coalesce(
            case when matched.is_in_path and matched.arm is not null and own_arm is null then matched.folder end,
            case when judged.log_kind != 'evaluation' and len(judged.stated_parts) > 0 then judged.stated_folder end,
            case when judged.is_in_own_folder and not judged.is_table_row then judged.place.folder end,
            judged.wandb_id,
            case when judged.log_kind = 'mlflow' then judged.key end,
            case
                when judged.log_kind = 'wandb_chart' or (judged.log_kind = 'table' and is_self_named)
                    then concat(parse_dirpath(judged.path), '#', judged.own_name, '#', case when judged.log_kind = 'table' then judged.key end)
                when judged.is_table_row then concat(judged.path, '#', judged.key)
            end,
            judged.place.folder
        ) as home,
        substr(judged.path, judged.place.prefix_length + 1) as path_from_run
    from judged
    left join pattern_matches as matched on judged.log_id = matched.log_id
),

-- Equal bytes at an equal path from the run's folder down are a copy, unless they were given other names.
copies as (
    select
        *,
        hash is not null and row_number() over (
            partition by hash, path_from_run, log_kind, key, user_project, user_arm, user_seed
            order by len(path), path, generation desc, log_id
        ) > 1 as has_twin
    from named
)

select * exclude (hash, key, generation, path_from_run, has_twin, own_arm)
from copies
-- Two runs' checkpoint listings or configs can be equal, so those are copies only beside a log that is.
qualify not case
    when log_kind in ('checkpoint', 'config', 'wandb_summary') and not (has_twin and log_kind = 'wandb_summary')
        then has_twin and bool_or(has_twin and log_kind not in ('checkpoint', 'config')) over (partition by folder)
    else has_twin
end
