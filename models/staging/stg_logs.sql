-- A file of samples that has a results file is part of that file's log.
with logs as (
    select * from {{ source('lake', 'logs') }}
    where load_id not in (select sets.load_id from {{ ref('stg_sample_sets') }} as sets where sets.has_results_file)
),

labels as (
    select
        loads.load_id,
        arg_max(settings.project, settings.rank) as user_project,
        arg_max(settings.arm, settings.rank) as user_arm,
        arg_max(settings.seed, settings.rank) as user_seed,
        bool_or(settings.kind = 'excluded_path') as is_excluded
    from {{ source('lake', 'loads') }} as loads
    inner join {{ source('lake', 'settings') }} as settings
        on settings.kind in ('path_label', 'excluded_path') and regexp_matches(loads.real_path, settings.regex)
    group by loads.load_id
),

located as (
    select
        logs.load_id,
        logs.log_number,
        coalesce(logs.name, borrowed_names.name) as run_name,
        borrowed_names.name is not null as has_borrowed_name,
        -- What the user chose of a path whose end is a trainer's.
        array_to_string(string_split(loads.path, '/')[:-loads.depth - 1], '/') as chosen_folder,
        -- prime-rl gives each step's dumps a folder.
        coalesce(
            chosen_folder, regexp_replace(parse_dirpath(loads.path), '/step_[0-9]+(?:/(?:train|eval)/[a-z]+)?$', '')
        ) as dump_folder,
        labels.user_project,
        labels.user_arm,
        labels.user_seed,
        row_number() over (partition by logs.load_id, logs.kind, logs.key order by logs.log_number) as twin_number,
        -- One run name's token shards, with their sibling files, are one log. So is a folder of dumps, one a step.
        left(md5(case
            when logs.kind = 'tokens'
                then to_json([coalesce(run_name, dump_folder), user_project, user_arm, user_seed::varchar])
            when logs.kind = 'samples' and logs.first_step is not null
                then to_json([dump_folder, logs.kind, user_project, user_arm, user_seed::varchar])
            else to_json([loads.path, loads.generation::varchar, logs.kind, logs.key, twin_number::varchar])
        end), 16) as log_id
    from logs
    inner join {{ source('lake', 'loads') }} as loads on logs.load_id = loads.load_id
    left join labels on logs.load_id = labels.load_id
    left join {{ ref('stg_borrowed_names') }} as borrowed_names
        on logs.kind = 'tokens' and logs.name is null and parse_dirpath(loads.path) = borrowed_names.folder
    where labels.is_excluded is not true
)

select
    logs.* exclude (name) rename (kind as log_kind),
    located.* exclude (load_id, log_number, dump_folder, twin_number) rename (run_name as name),
    loads.path,
    loads.real_path,
    loads.format,
    loads.reading,
    loads.built_in ->> '$.holes.repeat' as built_in_repeat,
    loads.generation,
    coalesce(loads.first_load_id, loads.load_id) as first_seen_at,
    loads.gone_at,
    coalesce(loads.content_hash, loads.hash) as hash
from logs
inner join located on logs.load_id = located.load_id and logs.log_number = located.log_number
inner join {{ source('lake', 'loads') }} as loads on logs.load_id = loads.load_id
