with placed as (select * from {{ ref('int_log_places') }}),

pattern_matches as (select * from {{ ref('int_pattern_matches') }}),

named as (
    select
        placed.log_id,
        placed.log_kind,
        placed.path,
        placed.generation,
        placed.hash,
        placed.key,
        placed.wandb_ids,
        placed.wandb_id,
        placed.precedence,
        placed.started_at,
        placed.is_table_row,
        placed.parts,
        placed.place.run_parts,
        placed.stated_parts,
        placed.place.folder,
        placed.place.project as path_project,
        placed.place.container,
        placed.config_seed,
        coalesce(placed.is_in_own_folder, false) as is_in_own_folder,
        matched.pattern,
        matched.task,
        coalesce(matched.step, placed.path_step) as stated_step,
        coalesce(placed.own_name, placed.place.run_name) as run_name,
        coalesce(placed.user_project, matched.project) as user_project,
        coalesce(placed.user_arm, matched.arm) as user_arm,
        coalesce(placed.user_seed, matched.seed) as user_seed,
        coalesce(
            placed.arm,
            case when placed.is_armed_by_algorithm then placed.algorithm end,
            placed.name_arm,
            -- A tracker's group may be one arm or a whole study, so it counts only where nothing else names the run.
            case when placed.place.seed is null then placed.group_name end
        ) as own_arm,
        -- A folder named for the time or for a job's number, as Hydra's are, is as good as a generated name.
        placed.place.seed is null and (
            placed.has_generated_name
            or (placed.config_seed is not null and placed.is_in_numbered_folder)
        ) as is_unnamed,
        placed.project is not null as states_project,
        own_arm is not null or is_unnamed as is_self_named,
        coalesce(
            placed.project,
            case
                when
                    matched.is_in_path and matched.arm is not null
                    then nullif(parse_filename(rtrim(matched.found[1], '/')), '')
            end,
            case
                -- In math/results_seed1.csv, `math` would be the arm, if the rows did not name several.
                when
                    placed.place.arm = placed.place.container
                    and count(distinct placed.arm) over (partition by placed.path) > 1
                    then placed.place.container
                when placed.is_in_own_folder and (placed.place.seed is not null or not placed.is_table_row)
                    then placed.place.project
                when placed.is_in_numbered_folder and is_unnamed and own_arm is null then placed.place.project
                when is_self_named or placed.is_table_row then placed.place.container
                else placed.place.project
            end,
            case when placed.log_kind = 'evaluation' then placed.own_container end,
            'default'
        ) as project,
        case when is_unnamed then coalesce(own_arm, '') else coalesce(own_arm, placed.place.arm, 'default') end as arm,
        coalesce(placed.seed, placed.name_seed, placed.path_seed, placed.config_seed) as seed,
        case when placed.project is not null then 'the file itself' else 'the path' end as project_from,
        case when own_arm is not null then 'the file itself' when is_unnamed then 'the config' else 'the path' end
            as arm_from,
        case
            when placed.seed is not null then 'the file itself'
            when placed.name_seed is not null then 'the run''s name'
            when placed.path_seed is not null then 'the path'
            when placed.config_seed is not null then 'the config'
        end as seed_from,
        -- What tells this run from another of its name, where no seed does.
        coalesce(
            case when matched.is_in_path and matched.arm is not null and own_arm is null then matched.folder end,
            case when placed.log_kind != 'evaluation' and len(placed.stated_parts) > 0 then placed.stated_folder end,
            case when placed.is_in_own_folder and not placed.is_table_row then placed.place.folder end,
            placed.wandb_id,
            case when placed.log_kind = 'mlflow' then placed.key end,
            case
                when placed.log_kind = 'wandb_chart' or (placed.log_kind = 'table' and is_self_named)
                    then
                        concat(
                            parse_dirpath(placed.path),
                            '#',
                            placed.own_name,
                            '#',
                            case when placed.log_kind = 'table' then placed.key end
                        )
                when placed.is_table_row then concat(placed.path, '#', placed.key)
            end,
            {{ less_compression('placed.place.folder') }}
        ) as home,
        {{ less_compression('substr(placed.path, placed.place.prefix_length + 1)') }} as path_from_run
    from placed
    left join pattern_matches as matched on placed.log_id = matched.log_id
),

-- Equal bytes at an equal path from the run's folder down are a copy, unless they were given other names.
copies as (
    select
        *,
        hash is not null and row_number() over (
            partition by hash, path_from_run, log_kind, key, user_project, user_arm, user_seed
            order by len(path), path asc, generation desc, log_id asc
        ) > 1 as has_twin
    from named
)

select
    * exclude (hash, key, generation, has_twin, own_arm),
    -- Logs with equal identities are already one run.
    to_json([
        coalesce(user_project, project),
        coalesce(user_arm, arm),
        coalesce(user_seed::varchar, seed::varchar, '@' || home)
    ])::varchar as identity
from copies
-- Two runs' checkpoint listings or configs can be equal, so those are copies only beside a log that is.
qualify not case
    when log_kind in ('checkpoint', 'config', 'wandb_summary') and not (has_twin and log_kind = 'wandb_summary')
        then has_twin and bool_or(has_twin and log_kind not in ('checkpoint', 'config')) over (partition by folder)
    else has_twin
end
