-- Finds which part of each path is the seed, which the arm and which the project. Parts that name nothing are skipped.
with parts as (select * from {{ ref('int_path_parts') }}),

logs as (select * from {{ ref('int_logs') }}),

informative as (
    select
        parts.path,
        parts.position,
        nodes.*,
        lag(nodes.node) over down as above,
        lag(nodes.node, 2) over down as two_above,
        count(*) filter (where not nodes.is_file)
            over (partition by parts.scope, parts.path order by parts.position desc) as depth
    from parts
    inner join {{ ref('int_nodes') }} as nodes on parts.scope = nodes.scope and parts.node = nodes.node
    where nodes.is_name or nodes.seed is not null
    window down as (partition by parts.scope, parts.path order by parts.position)
),

-- The deepest seed names the run, and the word `seed` outranks other signs. One far up belongs to something larger.
seeded as (
    select
        *,
        arg_max(position, (reason = 'word', position)) filter (
            where seed is not null and depth <= case when reason in ('word', 'confirmed') then 3 else 2 end
        ) over whole_path as seed_position,
        count(distinct rest) over (partition by scope, above, is_file) > 1 as varies,
        count(distinct above) over (partition by scope, two_above, name) > 1 as recurs
    from informative
    window whole_path as (partition by scope, path)
),

-- The folder that checkpoints are saved in is a run's, whatever the files in it are called.
output_folders as (
    select distinct
        regexp_replace(path, {{ spelling('checkpoint_folder', before='/', after='(?:/[^/]*)?$') }}, '') as output_folder
    from logs
    where log_kind in ('checkpoint', 'trainer_state')
),

-- A file's name says nothing if each folder has that one file, as with grpo/card.json and dapo/card.json.
named as (
    select
        *,
        is_name and not (is_file and seed is null and ((recurs and not has_rival) or output_folder is not null))
            as may_be_arm,
        position > seed_position and may_be_arm and not is_wordless and step is null
        and case
            when is_file then has_rival and recurs
            else not regexp_full_match(name, '(?i).|(?:job|slurm|version)\w*|[^a-z]*|.*[0-9]{5}.*')
        end as is_below_seed,
        any_value(node) filter (where position = seed_position) over whole_path as seed_node,
        any_value(above) filter (where position = seed_position) over whole_path as above_seed,
        any_value(two_above) filter (where position = seed_position) over whole_path as two_above_seed
    from seeded
    left join output_folders on seeded.parent = output_folders.output_folder
    window whole_path as (partition by scope, path)
),

paths_with_points as (
    select distinct naming_path as path from logs semi join {{ ref('int_log_shapes') }} using (log_id)
),

-- seed1/grpo/ has the arm below the seed. But what lies below is only a part of the run if the seed's folder has a log
-- of its own, or if it is the same under every arm, as in grpo/seed1/scores/ and dapo/seed1/scores/.
levels as (
    select
        *,
        path in (select paths_with_points.path from paths_with_points)
        and not bool_or(is_below_seed) over (partition by scope, path) as is_seeds_own_log,
        count(distinct above_seed) over (partition by scope, two_above_seed, is_below_seed, name) > 1
            as is_under_every_arm
    from named
),

candidates as (
    select
        *,
        is_below_seed and not bool_or(is_seeds_own_log) over (partition by scope, seed_node)
        and ((varies and not is_file) or not is_under_every_arm) as is_arm_below
    from levels
),

placed as (
    select
        scope,
        path,
        any_value(seed_position) as seed_position,
        arg_max(step, position) filter (where position > seed_position) as step,
        coalesce(
            max(position) filter (where position = seed_position and may_be_arm),  -- grpo_seed1/
            max(position) filter (where is_arm_below and varies and not is_file),  -- seed1/math/grpo/
            min(position) filter (where is_arm_below),  -- seed1/grpo/
            max(position) filter (where may_be_arm and position < coalesce(seed_position, position + 1))  -- grpo/seed1/
        ) as arm_position,
        list(
            struct_pack(
                position, name, rest, seed, reason, node, parent, is_file, is_wordless, may_be_arm, after,
                name_with_placeholder
            )
            order by position
        ) filter (where may_be_arm or seed is not null) as parts
    from candidates
    group by scope, path
),

chosen as (
    select
        *,
        list_filter(parts, lambda part: part.position = seed_position)[1] as seed_part,
        list_filter(parts, lambda part: part.position = arm_position)[1] as arm_part,
        case when coalesce(seed_position, 0) > coalesce(arm_position, 0) then seed_part else arm_part end as run_part,
        list_filter(
            parts,
            lambda part: part.may_be_arm and not part.is_file
            and not regexp_full_match(part.name, '[0-9]+(-[0-9]{2}){2}|multirun')
        ) as folders,
        list_transform(list_filter(folders, lambda part: part.position < arm_position), lambda part: part.name)
            as above_arm
    from placed
)

select
    scope,
    path,
    seed_part.seed,
    step,
    seed_part.reason as seed_reason,
    replace(arm_part.rest, '∕', '/') as arm,
    arm_part.is_wordless as is_arm_wordless,
    replace(run_part.name, '∕', '/') as run_name,
    above_arm,
    list_transform(folders, lambda part: part.name) as folders,
    run_part.node as folder,
    coalesce(run_part.is_file, false) as is_named_by_file,
    least(len(arm_part.parent), len(seed_part.parent)) as prefix_length,
    list_transform(parts, lambda part: part.name) as parts,
    list_transform(list_filter(parts, lambda part: part.position <= run_part.position), lambda part: part.name)
        as run_parts,
    seed_part,
    arm_part
from chosen
