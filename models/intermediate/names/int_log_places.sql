{{ config(materialized='ephemeral') }}

with logs as (select * from {{ ref('int_logs') }}),

paths as (select * from {{ ref('int_paths') }}),

-- The folder that checkpoints are saved in is a run's, whatever the other files in it are called.
output_folders as (
    select distinct regexp_replace(path, '/(?:checkpoint|global_step|step)[-_][0-9]+(?:/[^/]*)?$', '/') as folder
    from logs
    where log_kind in ('checkpoint', 'trainer_state') and path != folder
),

located as (
    select
        logs.*,
        own.container as own_container,
        -- A tracker's run that is named for its output folder, grpo/1, and whose seed is 1.
        case
            when logs.project is not null and named.arm = logs.config_seed::varchar
                then coalesce(named.project, named.arm)
            else named.arm
        end as name_arm,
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
)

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
    coalesce(regexp_full_match(place.arm, '[-_0-9]+'), false) as is_in_numbered_folder,
    -- `run3` is no seed if it holds the runs of several.
    case
        when not place.is_weak_seed or count(distinct config_seed) over (partition by place.folder) < 2
            then place.seed
    end as path_seed,
    place.seed is not null or place.arm = name_arm
    or place.folder || '/' in (select output_folders.folder from output_folders) as is_in_own_folder
from located
