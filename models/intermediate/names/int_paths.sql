with logs as (select * from {{ ref('int_logs') }}),

-- A folder's path ends in a slash here, so only a file's last part loses its extension.
paths as (
    select distinct path
    from (select unnest([naming_path, folder_path, stated_path, name_as_path]) as path from logs)
    where path is not null
),

pieces as (
    select
        path,
        string_split(path, '/') as pieces,
        string_split(
            regexp_replace(
                {{ less_url_parts('path') }},
                '(?i)(\.(jsonl?|ndjson|[ct]sv|txt|log|out|err|parquet|xlsx|ya?ml|db|sqlite3?|gz|zstd?))+$', ''
            ),
            '/'
        ) as names
    from paths
),

components as (
    select
        path,
        unnest(names) as name,
        unnest(names[2:]) as next_name,
        generate_subscripts(names, 1) as position,
        position = len(names) as is_file
    from pieces
),

readings as (
    select
        name,
        {{ split_seed('name') }} as split,
        split['seed']::bigint as seed,
        {{ less_seed('name', 'split') }} as rest,
        not regexp_matches(lower(name), 'seed|__') as is_weak_seed
    from (select distinct name from components)
),

judged as (
    select
        * exclude (split),
        {{ is_generic_name('name') }} as is_generic,
        {{ is_generic_name('rest') }} as has_generic_rest,
        {{ is_container_name('rest') }} as is_container
    from readings
),

telling as (
    select
        components.*,
        own.seed,
        own.rest,
        own.is_weak_seed,
        not case when components.is_file then own.has_generic_rest else own.is_container end as has_rest,
        count(*) filter (where not components.is_file) over (
            partition by components.path order by components.position desc
        ) as folder_depth
    from components
    inner join judged as own on components.name = own.name
    left join judged as below on components.next_name = below.name
    where
        not own.is_generic
        or (not own.is_container and below.seed is not null and below.rest = '' and not contains(own.name, '_'))
),

-- The deepest seed names the run, unless it is so far up that it belongs to something larger.
seeded as (
    select
        *,
        max(position) filter (
            where seed is not null and folder_depth <= case when is_weak_seed then 2 else 3 end
        ) over (partition by path) as seed_position
    from telling
),

placed as (
    select
        path,
        any_value(seed_position) as seed_position,
        any_value(seed) filter (where position = seed_position) as seed,
        any_value(is_weak_seed) filter (where position = seed_position) as is_weak_seed,
        coalesce(
            -- grpo_seed1/
            any_value(position) filter (where position = seed_position and has_rest),
            -- seed1/grpo/, but not seed1/job123/
            min(position) filter (
                where position > seed_position and not is_file
                and not regexp_full_match(name, '(?i).|(?:job|slurm|version)\w*|[^a-z]*|.*[0-9]{5}.*')
            ),
            -- grpo/seed1/, or no seed at all
            max(position) filter (where has_rest and position < coalesce(seed_position, position + 1))
        ) as arm_position,
        list(
            { 'position': position, 'name': name, 'rest': rest, 'is_file': is_file, 'has_rest': has_rest }
            order by position
        ) as telling
    from seeded
    group by path
),

parts as (
    select
        pieces.path,
        pieces.pieces,
        placed.* exclude (path),
        greatest(placed.arm_position, placed.seed_position) as run_position,
        list_filter(
            placed.telling,
            lambda c: c.has_rest and not c.is_file and not regexp_full_match(c.name, '[0-9]+(-[0-9]{2}){2}|multirun')
        ) as projects
    from pieces
    left join placed on pieces.path = placed.path
)

select
    path,
    seed,
    is_weak_seed,
    replace(list_filter(telling, lambda c: c.position = arm_position)[1]['rest'], '∕', '/') as arm,
    replace(list_filter(telling, lambda c: c.position = run_position)[1]['name'], '∕', '/') as run_name,
    list_filter(projects, lambda c: c.position < arm_position)[-1]['name'] as above_arm,
    -- LLaMA-Factory saves under saves/MODEL/lora/, where `lora` alone would merge the models.
    case
        when above_arm in ('lora', 'full', 'freeze') and regexp_matches(path, '/saves/[^/]+/(lora|full|freeze)/')
            then regexp_extract(path, '/saves/([^/]+/(?:lora|full|freeze))/', 1)
        else above_arm
    end as project,
    projects[-1]['name'] as container,
    array_to_string(list_slice(pieces, 1, coalesce(run_position, len(pieces) - 1)), '/') as folder,
    coalesce(run_position = len(pieces), false) as is_named_by_file,
    len(array_to_string(list_slice(pieces, 1, coalesce(least(arm_position, seed_position), 1) - 1), '/'))
        as prefix_length,
    coalesce(list_transform(telling, lambda c: c.name), []) as parts,
    coalesce(list_transform(list_filter(telling, lambda c: c.position <= run_position), lambda c: c.name), [])
        as run_parts,
    try_cast(
        regexp_extract(path, '.*[/_](?:checkpoint|global_step|step)[-_]([0-9]+)(?:/|_|$)', 1) as bigint
    ) as step
from parts
