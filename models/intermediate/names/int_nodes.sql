-- Reads each folder, file and run name: its seed, what is left without it (`rest`), and whether that names anything.
with parts as (select * from {{ ref('int_path_parts') }}),

logs as (select * from {{ ref('int_logs') }}),

nodes as (
    select
        *,
        -- Processes are ranked from 0, so `rank8` with no `rank0` beside it is a setting.
        regexp_matches(name, '(?i)rank[-_]?(?:[2-9]|[1-9][0-9])')
        and not bool_or(regexp_matches(name, '(?i)rank[-_]?0')) over (partition by scope, parent) as has_setting
    from (select distinct scope, node, parent, name, is_file from parts)
    left join {{ ref('int_part_seeds') }} using (scope, node)
),

-- What follows a seed is dropped if it only tells the run's files apart: `_resume2`, `_train`, a time, a job's number.
endings as (
    select
        after,
        {{ is_generic_name('after') }}
        or regexp_full_match(
            ltrim(after, '-_., '), 'cont(?:inued)?[-_]?[0-9]*|(?:job[-_]?)?(?:[0-9]{5}|[0-9]{4}-[0-9]{2})[-_:T0-9]*'
        )
        or regexp_full_match(after, {{ spelling('checkpoint_folder', before='[-_.]') }}) as is_dropped,
        {{ is_generic_name('after', also=['file', 'split']) }} as is_dropped_from_file
    from (select distinct after from nodes)
),

rests as (
    select
        nodes.*,
        case
            when nodes.seed is null then nodes.name
            when not nodes.has_setting and (endings.is_dropped or (endings.is_dropped_from_file and nodes.is_file))
                then trim(nodes.before, '-_., ')
            else trim(rtrim(nodes.before, '-_., ') || nodes.after, '-_., ')
        end as rest
    from nodes
    left join endings on nodes.after = endings.after
),

meanings as (
    select
        rest,
        {{ is_generic_name('rest') }} or regexp_full_match(rest, {{ spelling('checkpoint_folder') }}) as is_generic,
        {{ is_generic_name('rest', also=['file']) }} as is_generic_file,
        rest = '' or list_contains({{ name_words(['container']) }}, lower(rest)) as is_container,
        {{ has_name_word('rest', 'container') }} as has_container_word,
        {{ is_wordless('rest') }} as is_wordless,
        -- Below a run's folder, `epoch_12` and `eval_iter500` are points in its training.
        case
            when not regexp_matches(rest, {{ spelling('step_in_run') }}) then null
            when {{ is_generic_name("regexp_replace(rest, " ~ spelling('step_in_run') ~ ", '_')", also=['file']) }}
                then try_cast(regexp_extract(rest, {{ spelling('step_in_run') }}, 1) as bigint)
        end as step
    from (select distinct rest from rests)
),

-- Files of one folder that log the same things under different names are rivals, as grpo.csv and dapo.csv are.
file_keys as (
    select distinct
        rests.node,
        rests.parent,
        rests.rest,
        meanings.is_generic or meanings.is_generic_file as is_generic,
        hash(shapes.keys) as shape,
        unnest(shapes.keys[:8]) as key
    from logs
    inner join {{ ref('int_log_shapes') }} as shapes on logs.log_id = shapes.log_id
    inner join rests on logs.naming_path = rests.node and rests.is_file
    inner join meanings on rests.rest = meanings.rest
    where not (meanings.is_generic_file and (meanings.has_container_word or meanings.is_container))
),

rivals as (
    select distinct node
    from file_keys
    qualify case
        when is_generic then count(distinct rest) over (partition by parent, shape) > 1
        else count(distinct rest) over (partition by parent, key) > 1
    end
)

select
    rests.*,
    meanings.is_wordless,
    meanings.step,
    rivals.node is not null as has_rival,
    case
        when rests.has_setting then true
        -- `best` and `last` are arms where they alone tell files of the same seeds apart.
        when rests.is_file and (meanings.is_generic or meanings.is_generic_file)
            then has_rival and rests.seed is not null
        when rests.seed is not null then not meanings.is_container
        -- And so is `main` in main/seed1/.
        when meanings.is_generic
            then
                not meanings.is_container and not contains(rests.name, '_')
                and rests.node in (select below.parent from rests as below where below.rest = '')
        else true
    end as is_name
from rests
inner join meanings on rests.rest = meanings.rest
left join rivals on rests.node = rivals.node
