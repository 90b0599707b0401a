-- Sets what each log's path says beside what the log says of itself, and decides whether its folder is the run's own.
with logs as (select * from {{ ref('int_logs') }}),

paths as (select * from {{ ref('int_paths') }}),

located as (
    select
        logs.*,
        own.folders[-1] as own_container,
        coalesce(own.parts, []) as parts,
        coalesce(stated.run_parts, []) as stated_parts,
        stated.folder as stated_folder,
        named.arm as name_arm,
        named.seed as name_seed,
        named.seed_reason as name_seed_reason,
        named.run_name as own_name,
        -- An evaluation that lies apart from its run is named by the path of its model.
        case when logs.log_kind = 'evaluation' and stated.seed is not null and own.seed is null then stated else own end
            as place,
        logs.path in (select all_logs.path from logs as all_logs group by all having count(distinct all_logs.arm) > 1)
            as file_has_several_arms
    from logs
    left join paths as own on logs.naming_path = own.path and own.scope = ''
    left join paths as stated on logs.stated_path = stated.path and stated.scope = ''
    left join paths as named on logs.name_as_path = named.path and coalesce(logs.project, '') = named.scope
),

compared as (
    select
        log_id,
        -- Where each row of a table has a name of its own, such as an id, its algorithm is the arm.
        is_table_row and algorithm is not null and (
            name_arm is null or (
                log_kind = 'table' and name_seed is null and seed is not null
                and count(*) over (partition by path, name_arm) = 1
                and count(*) over (partition by path, project, algorithm, seed) = 1
            )
        ) as is_armed_by_algorithm,
        -- Folders side by side that each hold a file of this name, and of one arm, are the folders of runs or arms.
        not place.is_named_by_file and not ends_with(naming_path, '/') and log_kind != 'wandb_chart'
        and count(distinct place.folder) over same_files > 1 and not bool_or(file_has_several_arms) over same_files
            as is_one_to_a_folder,
        bool_or(log_kind in ('checkpoint', 'trainer_state')) over (partition by place.folder) as is_with_checkpoints,
        count(distinct place.arm) over (partition by place.above_arm, coalesce(arm, name_arm)) as n_path_arms,
        count(distinct coalesce(seed, name_seed, place.seed, config_seed))
            over (partition by place.above_arm, coalesce(arm, name_arm)) as n_seeds
    from located
    window same_files as (partition by place.run_parts[:-2], substr(naming_path, len(place.folder) + 1))
)

select
    * exclude (is_one_to_a_folder, is_with_checkpoints, n_path_arms, n_seeds),
    coalesce(
        place.seed is not null or (not is_table_row and (place.arm = name_arm or is_with_checkpoints))
        or is_one_to_a_folder,
        false
    ) as is_in_own_folder,
    -- `method: grpo` in both grpo_lr1_seed1/ and grpo_lr2_seed1/ tells no arms apart, and the folders do. Folders that
    -- differ with every seed tell none apart either.
    project is null and not file_has_several_arms and not place.is_arm_wordless
    and (
        place.seed is not null or is_one_to_a_folder
        or (place.is_named_by_file and log_kind != 'wandb_chart' and not is_table_row)
    )
    and log_kind not in ('wandb', 'wandb_server', 'wandb_summary', 'mlflow', 'trackio', 'swanlab', 'tokens')
    and n_path_arms > 1 and (n_seeds != n_path_arms or place.seed is not null) as is_name_shared,
    -- A folder named for the time or for a job's number, as Hydra's are, is as good as a made-up name.
    coalesce(place.seed is null and (has_generated_name or (config_seed is not null and place.is_arm_wordless)), false)
        as is_unnamed
from located
inner join compared using (log_id)
