-- Other readings of runs that the files leave open, each with a pattern that should give it. A `place` is the folder or
-- file that the pattern is meant to match.
with runs as (
    select
        runs.* exclude (folder),
        links.above_project,
        links.arm_source,
        names.place,
        names.config_seed is not null or names.seed_source != 'path' or names.user_seed is not null as states_seed,
        links.arm_source != 'run_name' or names.is_in_own_folder as has_own_place,
        case
            when has_own_place or names.place.is_named_by_file then names.place.arm_part.parent
            else names.place.folder
        end as parent
    from {{ ref('int_runs') }} as runs
    inner join {{ ref('int_log_links') }} as links on runs.log_id = links.log_id
    inner join {{ ref('int_log_names') }} as names on links.leader_id = names.log_id
    where
        links.arm_source in ('path', 'run_name', 'generated')
        and runs.run_id in (select attempts.run_id from {{ ref('int_attempts') }} as attempts where attempts.has_points)
),

-- Arms of one run each whose names differ in one number or id may be the seeds of one arm: grpo_1, grpo_2, grpo_3.
fields as (
    select
        *,
        array_to_string(fields[:place_number - 1], '') as head,
        array_to_string(fields[place_number + 1:], '') as tail,
        ltrim(field, '-_/ ') as text,
        {{ field_kind('text') }} as kind,
        -- The separator, and the word of a field such as `exp3`.
        regexp_extract(field, case when kind is null then '^([-_/ ]*[A-Za-z]+=?)[0-9]{1,5}$' else '^([-_/ ]*)' end, 1)
            as lead
    from (
        select *, unnest(fields) as field, generate_subscripts(fields, 1) as place_number
        from (
            select *, {{ fields_of('name') }} as fields from runs qualify count(*) over (partition by project, name) = 1
        )
    )
),

numbered as (
    select
        *,
        count(*) over namesakes as n_namesakes,
        count(seed) over namesakes as n_seeded
    from fields
    where
        (kind is not null or lead != '')
        and not list_contains(
            {{ name_words(['setting']) }}, lower(regexp_extract(head || lead, '([A-Za-z]+)[-_=]?$', 1))
        )
    window namesakes as (partition by project, head, lead, tail)
    qualify
        case
            when n_seeded > 0 then n_namesakes > 1 and count(distinct seed) over namesakes = n_namesakes
            else n_namesakes > 1 or list_contains({{ name_words(['customary_seed']) }}, text)
        end
),

split_seeds as (
    select distinct on (run_id)
        'split_seeds' as code,
        run_id,
        project,
        name,
        path,
        has_own_place,
        [project, head, lead, tail] as family,
        head = '' and tail = '' or ends_with(lead, '/') or starts_with(lead, '/') as is_whole_name,
        case when is_whole_name then parse_dirpath(parent) else parent end as folder,
        place.folder as place,
        coalesce(nullif(trim(head || tail, '-_/ '), ''), project) as stem,
        case
            when coalesce(kind, 'number') = 'number' or regexp_full_match(text, '[0-9]{1,9}') then '{seed}'
            else regexp_replace(text, '[^-_ ]+', '*', 'g')
        end
            as placeholder,
        case
            when n_seeded > 0 then null
            when is_whole_name then concat('{arm}/', ltrim(lead, '/'), placeholder)
            else
                concat(
                    case when head != '' then '{arm}' end, lead, placeholder,
                    case when tail != '' then tail[1] || '{arm}' end
                )
        end as pattern
    from numbered
    order by run_id asc, n_namesakes desc, place_number desc
),

-- run_1/ and run_2/ are averaged as repeats, but people number their experiments so too.
numbered_runs as (
    select
        'guessed_seed' as code,
        run_id,
        project,
        name,
        path,
        true as has_own_place,
        [project, name] as family,
        place.seed_part.parent as folder,
        place.seed_part.node as place,
        replace(place.seed_part.name_with_placeholder, '{seed}', '{arm}') as pattern
    from runs
    where
        place.seed_reason = 'run number' and place.seed_part.rest = '' and seed = place.seed and not states_seed
        and regexp_matches(place.seed_part.name, '(?i)^(run|trial)')
    qualify count(*) over (partition by project, arm) > 1
),

-- In sac/walker.csv and ppo/walker.csv, the projects may be the arms, and the arms their tasks.
grids as (
    select
        *,
        count(distinct project) over side_by_side as n_projects,
        count(distinct name) over side_by_side as n_names,
        place.arm_part,
        place.seed_part
    -- A project that gathers arms from several folders, as in sac/walker/ and ppo/walker/, is already what is compared.
    from (select * from runs qualify count(distinct above_project) over (partition by project) = 1)
    where above_project is not null and arm_source != 'run_name'
    window side_by_side as (partition by above_project)
    qualify n_projects > 1 and count(distinct [project, name]) over side_by_side > 0.7 * n_projects * n_names
),

swapped as (
    select
        'levels_swapped' as code,
        run_id,
        project,
        name,
        path,
        has_own_place,
        above_project as family,
        project as stem,
        place.folder as place,
        regexp_extract(parent || '/', '^(.*)/' || regexp_escape(project) || '/', 1) as folder,
        concat_ws(
            '/',
            regexp_replace(project, '[^/]+', '{arm}', 'g')
            || regexp_replace(substr(parent, len(folder) + len(project) + 2), '[^/]+', '*', 'g'),
            case
                when arm_part.is_wordless then '*'
                when n_names = 1 then coalesce(arm_part.name_with_placeholder, arm_part.name)
                else replace(coalesce(arm_part.name_with_placeholder, arm_part.name), arm_part.rest, '{task}')
            end,
            case
                when seed_part.position > arm_part.position
                    then repeat('*/', seed_part.position - arm_part.position - 1) || seed_part.name_with_placeholder
            end
        ) as pattern
    from grids
)

select * exclude (is_whole_name, placeholder) from split_seeds
union all by name
select * from numbered_runs
union all by name
select * from swapped
