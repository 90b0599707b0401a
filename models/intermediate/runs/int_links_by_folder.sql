{{ config(materialized='ephemeral') }}

with names as (select * from {{ ref('int_log_names') }}),

linked as (select * from {{ ref('int_links_by_id') }}),

named_runs as (
    select
        linked.*,
        leaders.identity as leader_identity
    from linked
    inner join names as leaders on linked.leader_id = leaders.log_id
    where
        (leaders.is_self_named or leaders.states_project or leaders.seed_from = 'the config')
        and not linked.is_table_row and linked.log_kind != 'evaluation'
),

followers as (
    select * from linked
    where
        not is_table_row
        and not states_project
        and log_kind != 'evaluation'
        and coalesce(link, '') not like '%inventory%'
),

folder_matches as (
    select
        followers.log_id,
        named_runs.leader_id,
        named_runs.leader_identity,
        named_runs.states_project,
        followers.identity,
        -- A shared folder counts for less than a named one: it may only be where a tracker keeps all its runs.
        case
            when named_runs.is_in_own_folder then 100
            else 0
        end as closeness
    from followers
    inner join named_runs on followers.folder = named_runs.folder and followers.leader_id != named_runs.leader_id
    where
        (followers.wandb_id is null or followers.is_in_own_folder)
        and (not followers.is_self_named or followers.arm = named_runs.arm)
        and (followers.seed is null or followers.seed = named_runs.seed)
        and (followers.log_kind != 'mlflow' or followers.is_in_own_folder)
    union all
    select
        followers.log_id,
        named_runs.leader_id,
        named_runs.leader_identity,
        named_runs.states_project,
        followers.identity,
        {{ shared_tail('followers.run_parts', 'named_runs.stated_parts') }} as closeness
    from followers
    inner join named_runs
        on followers.run_parts[-1] = named_runs.stated_parts[-1] and followers.leader_id != named_runs.leader_id
    where
        (not followers.is_self_named or followers.run_name = named_runs.run_name)
        -- An output folder of one name is relative, so it must lie near the log that states it.
        and (
            closeness >= 2
            or (
                len(named_runs.stated_parts) = 1
                and followers.run_parts[:-2] in (named_runs.run_parts, named_runs.run_parts[:-2])
            )
        )
    union all
    -- study/logs/grpo_seed1.out is of the grpo_seed1 in study/wandb/, whatever that calls its project.
    select
        followers.log_id,
        named_runs.leader_id,
        named_runs.leader_identity,
        named_runs.states_project,
        followers.identity,
        -1 as closeness
    from followers
    inner join named_runs
        on followers.project = named_runs.container and followers.arm = named_runs.arm
    where followers.seed = named_runs.seed and named_runs.states_project
),

new_links as (
    select
        log_id,
        min(leader_id) as leader_id
    from (
        select * from folder_matches
        where
            identity != leader_identity and (states_project or log_id not in (select named_runs.log_id from named_runs))
        qualify closeness = max(closeness) over (partition by log_id)
    )
    group by log_id
    having count(distinct leader_identity) = 1
)

select
    linked.* replace (
        coalesce(onward.leader_id, new_links.leader_id, linked.leader_id) as leader_id,
        case when new_links.log_id is not null then 'a log of the same folder' else linked.link end as link
    )
from linked
left join new_links on linked.leader_id = new_links.log_id
left join new_links as onward on new_links.leader_id = onward.log_id
