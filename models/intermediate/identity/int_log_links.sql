-- A log that is tied to another by an id or a folder takes its names from the better-informed of the two.
-- Each round may follow links that the round before it made.
with logs as (select * from {{ ref('int_logs') }}),

stages as (select * from {{ source('lake', 'stages') }}),

parts as (select * from {{ ref('stg_logs') }}),

names as (
    select
        names.*,
        logs.precedence,
        logs.started_at,
        logs.name as stated_name,
        logs.wandb_ids,
        logs.is_table_row,
        logs.evaluated_model,
        -- Logs with equal identities are already one run.
        to_json([
            coalesce(names.user_project, names.project),
            coalesce(names.user_arm, names.arm),
            coalesce(names.user_seed::varchar, names.seed::varchar, '@' || names.home)
        ])::varchar as identity
    from {{ ref('int_log_names') }} as names
    inner join logs on names.log_id = logs.log_id
),

inventory as (select * from names where log_kind = 'inventory'),

-- Round 1: W&B ids, open-instruct's run names, which end in the time, and an inventory's run folders.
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

best_first_links as (select distinct on (log_id) * from first_links order by log_id, strength, leader_id),

round_1 as (
    select
        names.*,
        coalesce(onward.leader_id, direct.leader_id, names.log_id) as leader_id,
        coalesce(onward.link, direct.link) as link
    from names
    left join best_first_links as direct on names.log_id = direct.log_id
    left join best_first_links as onward on direct.leader_id = onward.log_id
),

-- Round 2: a log that only its path names, in the folder of exactly one run that names itself.
named_runs as (
    select
        round_1.*,
        leaders.identity as leader_identity
    from round_1
    inner join names as leaders on round_1.leader_id = leaders.log_id
    where
        (leaders.is_self_named or leaders.states_project or leaders.seed_from = 'the config')
        and not round_1.is_table_row and round_1.log_kind != 'evaluation'
),

followers as (
    select * from round_1
    where not is_table_row and not states_project and log_kind != 'evaluation' and coalesce(link, '') not like '%inventory%'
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
            or (len(named_runs.stated_parts) = 1 and followers.run_parts[:-2] in (named_runs.run_parts, named_runs.run_parts[:-2]))
        )
),

second_links as (
    select
        log_id,
        min(leader_id) as leader_id
    from (
        select * from folder_matches
        where identity != leader_identity and (states_project or log_id not in (select named_runs.log_id from named_runs))
        qualify closeness = max(closeness) over (partition by log_id)
    )
    group by log_id
    having count(distinct leader_identity) = 1
),

round_2 as (
    select
        round_1.* replace (
            coalesce(onward.leader_id, second_links.leader_id, round_1.leader_id) as leader_id,
            case when second_links.log_id is not null then 'a log of the same folder' else round_1.link end as link
        )
    from round_1
    left join second_links on round_1.leader_id = second_links.log_id
    left join second_links as onward on second_links.leader_id = onward.log_id
),

-- Round 3: an evaluation belongs to the run that made its model, else to the run whose folder it is in.
model_homes as (
    select
        round_2.leader_id,
        leaders.identity,
        unnest([round_2.run_parts, round_2.stated_parts]) as parts
    from round_2
    inner join names as leaders on round_2.leader_id = leaders.log_id
    where round_2.log_kind != 'evaluation' and (round_2.log_kind = 'inventory' or not round_2.is_table_row)
    union all
    select
        round_2.leader_id,
        round_2.identity,
        string_split(trim(stages.output_model, '/'), '/') as parts
    from stages
    inner join parts on stages.load_id = parts.load_id and stages.log_number = parts.log_number
    inner join round_2 on parts.log_id = round_2.log_id
),

evaluations as (
    select
        log_id,
        unnest([stated_parts, run_parts]) as parts,
        unnest([2, 1]) as weight
    from round_2
    where log_kind = 'evaluation' and link is null and user_arm is null
),

model_matches as (
    select
        evaluations.log_id,
        model_homes.leader_id,
        model_homes.identity,
        evaluations.weight,
        {{ shared_tail('evaluations.parts', 'model_homes.parts') }} as n_shared
    from evaluations
    inner join (select distinct * from model_homes) as model_homes on evaluations.parts[-1] = model_homes.parts[-1]
    -- A model is often evaluated on another machine, where only its folder's own name is the same.
    where
        n_shared >= least(2, len(evaluations.parts), len(model_homes.parts))
        or (evaluations.weight = 2 and regexp_matches(evaluations.parts[-1], '(?i).[-_]seed[-_=]?[0-9]'))
    qualify (evaluations.weight, n_shared) = max((evaluations.weight, n_shared)) over (partition by evaluations.log_id)
),

third_links as (
    select
        log_id,
        min(leader_id) as leader_id
    from model_matches
    group by log_id
    having count(distinct identity) = 1
),

round_3 as (
    select
        round_2.* replace (
            coalesce(third_links.leader_id, round_2.leader_id) as leader_id,
            case when third_links.log_id is not null then 'the run that made the model' else round_2.link end as link
        )
    from round_2
    left join third_links on round_2.log_id = third_links.log_id
)

select
    own.log_id,
    own.leader_id,
    own.task,
    own.stated_step,
    own.pattern,
    own.config_seed,
    leader.run_name,
    leader.home,
    case when own.is_in_own_folder and not own.is_table_row then own.folder end as folder,
    -- Logs of one unit are one run, even if a restart changed its hyperparameters.
    case
        when leader.is_in_own_folder and not leader.is_table_row then leader.folder
        else leader.log_id
    end as unit,
    {% for field in ['project', 'arm', 'seed'] %}
        coalesce(own.user_{{ field }}, leader.user_{{ field }}, leader.{{ field }}) as {{ field }},
        case
            when coalesce(own.user_{{ field }}, leader.user_{{ field }}) is not null then 'your settings'
            when leader.{{ field }} is not null then coalesce(own.link, own.{{ field }}_from)
        end as {{ field }}_from,
    {% endfor %}
    own.log_kind = 'evaluation' and own.link is null as is_unmatched_evaluation
from round_3 as own
inner join names as leader on own.leader_id = leader.log_id
