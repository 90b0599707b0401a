-- Cuts each path into its folders and its file. A run's own name is read as a path of one folder, whose siblings are
-- the other names in its project, its `scope`. A `node` is a part with all that is above it, so paths share nodes.
with logs as (select * from {{ ref('int_logs') }}),

uses as (
    select
        unnest(['', '', coalesce(project, '')]) as scope,
        unnest([naming_path, stated_path, name_as_path]) as path,
        coalesce(seed, config_seed) as stated_seed
    from logs
),

-- A folder's path ends in a slash here, so only a file loses its extension.
paths as (
    select
        scope,
        path,
        min(stated_seed) as lowest_seed,
        max(stated_seed) as highest_seed,
        string_split(path, '/') as pieces,
        string_split({{ without_extension(without_url_parts('path')) }}, '/') as names
    from uses
    where path is not null
    group by scope, path
),

parts as (
    select
        *,
        unnest(names) as name,
        generate_subscripts(names, 1) as position
    from paths
)

select
    scope,
    path,
    position,
    name,
    position = len(names) as is_file,
    array_to_string(pieces[:position], '/') as node,
    array_to_string(pieces[:position - 1], '/') as parent,
    lowest_seed,
    highest_seed
from parts
where name != ''
