-- Each log under its leader's names, with the projects that come from paths set beside each other.
with names as (select * from {{ ref('int_log_names') }}),

leaders as (select * from {{ ref('int_log_leaders') }}),

led as (
    select
        own.log_id,
        leaders.leader_id,
        -- LLaMA-Factory saves under saves/MODEL/lora/, where `lora` alone would merge the models.
        case when regexp_matches(leader.path, '/saves/[^/]+/(lora|full|freeze)/') then 2 else 1 end as own_width,
        coalesce(
            own.user_project, leader.user_project, array_to_string(leader.project_folders[-own_width:], '/'),
            leader.project
        )
            as spelled_project,
        coalesce(own.user_arm, leader.user_arm, leader.arm) as arm,
        -- A leader with no seed takes the one that its followers state.
        coalesce(
            own.user_seed, leader.user_seed, leader.seed,
            case
                when count(distinct own.seed) over followers = 1 and leader.log_kind != 'inventory'
                    then min(own.seed) over followers
            end
        ) as seed,
        case
            when coalesce(own.user_project, leader.user_project) is null then leader.project_source
        end as project_source,
        case when coalesce(own.user_arm, leader.user_arm) is null then leader.arm_source end as arm_source,
        case when coalesce(own.user_project, leader.user_project) is null then leader.project_folders end as folders,
        case when own.is_in_own_folder then own.place.above_arm[-1] end as folder_project,
        hash(shapes.keys, shapes.first_step) as shape,
        shapes.first_values
    from names as own
    inner join leaders on own.log_id = leaders.log_id
    inner join names as leader on leaders.leader_id = leader.log_id
    left join {{ ref('int_log_shapes') }} as shapes on own.log_id = shapes.log_id
    window followers as (partition by leaders.leader_id)
),

-- Folders whose names differ only in a start time are one project, unless a seed would then count twice.
stamped as (
    select
        *,
        trim(regexp_replace(spelled_project, '{{ field_pattern("time") }}', ''), '-_ ') as stem,
        count(distinct folders) over (partition by folders[:-2], stem, arm, seed) > 1 or seed is null as is_repeated
    from led
),

unstamped as (
    select
        * exclude (stem, is_repeated) replace (
            case
                when count(distinct folders) over namesakes > 1 and not bool_or(is_repeated) over namesakes
                    then folders[:-2] || list_filter([stem], lambda name: name != '')
                else folders
            end as folders
        )
    from stamped
    window namesakes as (partition by folders[:-2], stem)
),

-- ppo/ppo_seed1/ beside dpo/dpo_seed1/: folders that only repeat the names of their arms are no projects.
echoes as (
    select folders
    from (
        select distinct folders, {{ letters_of('folders[-1]') }} as folder_name, {{ letters_of('arm') }} as arm_name
        from unstamped
    )
    group by folders
    having bool_or(arm_name = folder_name) and bool_and(contains(arm_name, folder_name)) and len(folders) > 1
    qualify count(*) over (partition by folders[:-2]) > 1
),

-- study/results.json would be the arm `study` of the folder above, alone there while the other runs are in `study`.
strays as (
    select folders
    from unstamped
    group by folders
    having
        count(distinct arm) = 1 and bool_and(arm_source = 'path')
        and list_append(folders, min(arm)) in (select others.folders from unstamped as others)
),

moved as (
    select
        unstamped.* replace (
            case
                when echoes.folders is not null then unstamped.folders[:-2]
                when strays.folders is not null then list_append(unstamped.folders, unstamped.arm)
                else unstamped.folders
            end as folders
        )
    from unstamped
    left join echoes on unstamped.folders = echoes.folders
    left join strays on unstamped.folders = strays.folders
),

-- qwen/math/ and llama/math/ are two projects if the same seeds of the same arms begin with other values in each. A
-- folder that was moved, or a study that ran on two machines, stays one.
clashes as (
    select
        folders[-1] as project,
        arm,
        seed,
        count(distinct folders) > 1 and count(distinct first_values) > 1 as is_clash
    from moved
    where folders is not null and first_values is not null
    group by folders[-1], arm, seed, shape
),

-- Such projects are named by as many folders as it takes to tell them apart.
widths as (
    select
        folders[-1] as project,
        width
    from (select distinct folders from moved), (select unnest(range(2, 9)) as width)
    where
        folders[-1] in (
            select clashes.project from clashes
            group by clashes.project
            having count_if(is_clash) >= least(2, count(*))
        )
    group by folders[-1], width
    having count(distinct folders[-width:]) = count(distinct folders)
),

widened as (
    select
        moved.*,
        coalesce(least_widths.n_folders, moved.own_width) as width,
        case
            when moved.folders is not null then coalesce(array_to_string(moved.folders[-width:], '/'), 'default')
            else spelled_project
        end as project
    from moved
    left join (select project, min(width) as n_folders from widths group by project) as least_widths
        on moved.folders[-1] = least_widths.project
),

-- A seed that lacks the log which states the project must not fall out of the arm that lies beside it.
stated_beside as (
    select
        folder_project,
        arm,
        min(project) as project,
        list(distinct seed order by seed) as seeds
    from widened
    where project_source = 'stated'
    group by folder_project, arm
    having count(distinct widened.project) = 1
)

select
    widened.* exclude (own_width, width, shape, first_values, folder_project, folders, project),
    coalesce(stated_beside.project, widened.project) as project,
    case when stated_beside.project is null then widened.folders[:-widened.width - 1] end as above_project
from widened
left join stated_beside
    on
        widened.project_source = 'path' and widened.project = stated_beside.folder_project
        and widened.arm = stated_beside.arm and not list_contains(stated_beside.seeds, widened.seed)
