{{ config(materialized='ephemeral') }}

with names as (select * from {{ ref('int_log_names') }}),

inventory as (select * from names where log_kind = 'inventory'),

-- open-instruct's run names end in the time, so they are as good as a W&B id.
shared_ids as (
    select
        log_id,
        unnest(list_append(wandb_ids, nullif(regexp_extract(run_name, '^.+__[0-9]+__[0-9]{9,11}$'), ''))) as shared_id
    from names
),

id_leaders as (
    select distinct on (shared_ids.shared_id)
        shared_ids.shared_id,
        names.log_id as leader_id,
        names.log_kind = 'inventory' as is_inventory
    from shared_ids
    inner join names on shared_ids.log_id = names.log_id
    order by
        shared_ids.shared_id asc, is_inventory desc, names.is_self_named desc, names.states_project desc,
        names.precedence asc, names.started_at asc, names.path asc, names.log_id asc
),

folders_seen as (
    select
        log_id,
        folder,
        unnest(list_transform(range(1, len(parts) + 1), lambda depth: parts[:depth])) as parts
    from names
    where not is_table_row
    union all
    select
        log_id,
        folder,
        stated_parts as parts
    from names
    where not is_table_row and len(stated_parts) > 0
),

in_inventory_folders as (
    select
        folders_seen.log_id,
        inventory.log_id as leader_id,
        inventory.identity,
        {{ shared_tail('folders_seen.parts', 'inventory.stated_parts') }} as n_shared
    from folders_seen
    inner join inventory on folders_seen.parts[-1] = inventory.stated_parts[-1]
    where n_shared >= least(2, len(inventory.stated_parts), len(folders_seen.parts))
    qualify n_shared = max(n_shared) over (partition by folders_seen.log_id)
),

first_links as (
    select
        shared_ids.log_id,
        id_leaders.leader_id,
        case when id_leaders.is_inventory then 1 else 3 end as strength,
        case when id_leaders.is_inventory then 'the inventory, by W&B id' else 'a log with the same id' end as link
    from shared_ids
    inner join id_leaders on shared_ids.shared_id = id_leaders.shared_id and shared_ids.log_id != id_leaders.leader_id
    where shared_ids.log_id not in (select inventory.log_id from inventory)
    union all
    select
        log_id,
        min(leader_id) as leader_id,
        2 as strength,
        'the inventory, by run folder' as link
    from in_inventory_folders
    group by log_id
    having count(distinct identity) = 1
),

best_first_links as (select distinct on (log_id) * from first_links order by log_id, strength, leader_id)

select
    names.*,
    coalesce(onward.leader_id, direct.leader_id, names.log_id) as leader_id,
    coalesce(onward.link, direct.link) as link
from names
left join best_first_links as direct on names.log_id = direct.log_id
left join best_first_links as onward on direct.leader_id = onward.log_id
