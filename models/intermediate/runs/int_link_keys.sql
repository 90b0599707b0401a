{{ config(materialized='ephemeral') }}

-- A log that knows its run's names offers keys, such as its W&B id and its output folder. A log that knows less seeks
-- them. Each side lists its keys from the loosest to the closest.
with names as (
    select
        *,
        not is_table_row and log_kind != 'evaluation' as is_training_log,
        is_training_log and (is_self_named or states_project or seed_from = 'the config') as knows_its_run,
        is_training_log and not states_project as may_follow,
        -- open-instruct's run names end in the time, so they are as good as a W&B id.
        list_append(wandb_ids, nullif(regexp_extract(run_name, '^.+__[0-9]+__[0-9]{9,11}$'), '')) as ids,
        -- amber-seed1 and config_amber_seed1 are one name.
        array_to_string(
            list_filter({{ words_of('arm') }}, lambda word: not list_contains({{ plain_words() }}, word)), '_'
        ) || '#' || seed as plain_name
    from {{ ref('int_log_names') }}
),

-- noqa: disable=AL03
key_lists as (
    select log_id, 'id' as link, true as is_offer, ids as keys from names
    union all
    select log_id, 'id', false, ids from names where log_kind != 'inventory'

    -- An inventory states each run's folder, or just its name. A log may lie up to two folders below it.
    union all
    select log_id, 'inventory folder', true, [last_folder || '/' || run_name] from names
    where log_kind = 'inventory' and stated_parts = []
    union all
    select log_id, 'inventory folder', false, [last_folder || '/' || run_name] from names
    where is_table_row and log_kind != 'inventory' and seed is null
    union all
    select log_id, 'inventory folder', true, {{ tails('stated_parts') }}[least(2, len(stated_parts)):] from names
    where log_kind = 'inventory'
    union all
    select log_id, 'inventory folder', false, {{ tails('folder_parts') }}
    from (
        select log_id, unnest([stated_parts, parts, parts[:-2], parts[:-3]]) as folder_parts from names
        where not is_table_row and exists (select 1 from names as any_log where any_log.log_kind = 'inventory')
    )

    -- Logs of one folder, unless they name other arms or seeds. A tracker's folder may hold all its runs.
    union all
    select log_id, case when is_in_own_folder then 'own folder' else 'shared folder' end, true, [
        concat(folder, '||'), concat(folder, '|', arm, '|'), concat(folder, '||', seed),
        concat(folder, '|', arm, '|', seed)
    ] from names where knows_its_run
    union all
    select
        log_id, unnest(['own folder', 'shared folder']), false,
        [concat(folder, '|', case when is_self_named then arm end, '|', seed)]
    from names
    where may_follow and (is_in_own_folder or (wandb_id is null and log_kind not in ('mlflow', 'trackio')))

    -- The output folder that a config states. One of a single name is relative, so it must lie near that config.
    union all
    select log_id, 'output folder', true, flatten(list_transform(
        case
            when len(stated_parts) > 1 then {{ tails('stated_parts') }}[2:]
            when len(stated_parts) = 1
                then
                    list_transform(
                        [run_parts, run_parts[:-2]], lambda above: '/' || array_to_string(above || stated_parts, '/')
                    )
        end,
        lambda key: [key || '|', key || '|' || run_name]
    )) from names where knows_its_run
    union all
    select log_id, 'output folder', false, list_transform(
        ['/' || array_to_string(run_parts, '/')] || {{ tails('run_parts') }}[2:],
        lambda key: concat(key, '|', case when is_self_named then run_name end)
    ) from names where may_follow

    -- A trainer may keep its logs apart from its checkpoints, in a folder that the config names.
    union all
    select log_id, 'log folder', true, {{ in_surroundings("string_split(path, '/')", 'log_folder') }} from names
    where log_folder is not null
    union all
    select log_id, 'log folder', false, {{ in_surroundings("string_split(path, '/')", 'stated.log_folder') }}
    from names
    inner join (select distinct configs.log_folder from names as configs) as stated
        on contains(names.path, '/' || stated.log_folder || '/')
    where may_follow and names.log_folder is null

    -- study/logs/grpo_seed1.out is of the grpo_seed1 in study/wandb/, whatever that calls its project.
    union all
    select log_id, 'study', true, [last_folder || '|' || arm || '|' || seed] from names
    where knows_its_run and states_project
    union all
    select log_id, 'study', false, [project || '|' || arm || '|' || seed] from names where may_follow

    -- A config that lies apart from every log joins the nearest one of its name and seed.
    union all
    select log_id, 'name', has_points, {{ in_surroundings('parts', 'plain_name') }}[-3:]
    from names
    qualify
        count(*) filter (where log_kind = 'config') over () > 0 and not states_project
        and (has_points or (log_kind = 'config' and not bool_or(has_points) over (partition by folder)))

    union all
    select * from {{ ref('int_model_keys') }}
)

select distinct *
from (
    select
        log_id,
        link,
        is_offer,
        unnest(keys) as key,
        generate_subscripts(keys, 1) as closeness
    from key_lists
)
where key is not null
