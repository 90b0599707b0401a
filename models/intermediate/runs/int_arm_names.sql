-- Drops from each arm's name the fields that differ from seed to seed, such as a start time or a hash.
with logs as (select * from {{ ref('int_project_names') }}),

-- Names that you or a file gave to an arm stay as they are.
names as (
    select
        project,
        arm,
        min(above_project) as above_project,
        bool_and(above_project is not null and arm_source in ('path', 'generated')) as is_from_path,
        coalesce(list(distinct seed order by seed) filter (where seed is not null), []) as seeds,
        bool_or(log_id in (select config.log_id from {{ ref('stg_config') }} as config)) as has_config,
        list_sort(list_distinct(flatten(list(coalesce(shapes.keys, []))))) as keys,
        {{ fields_of('arm') }} as fields
    from logs
    left join {{ ref('int_log_shapes') }} as shapes using (log_id)
    where arm_source in ('path', 'run_name', 'generated')
    group by project, arm
),

fields as (
    select
        *,
        ltrim(field, '-_/ ') as text,
        case
            when place = 1 and regexp_full_match(text, '{{ field_pattern("date") }}') then 'time'
            when
                not coalesce(
                    list_contains({{ name_words(['setting']) }}, lower(ltrim(fields[place - 1], '-_/ '))), false
                )
                or len(text) > 6
                then {{ field_kind('text') }}
        end as kind,
        string_agg(case when kind is null then field else '#' end, '' order by place) over (partition by project, arm)
            as template
    from (select * exclude (keys), unnest(fields) as field, generate_subscripts(fields, 1) as place from names)
),

-- A field that is constant stays, and so does one with several seeds under a value: it is part of the arm.
per_value as (
    select
        *,
        len(list_distinct(flatten(list(seeds) over (partition by project, template, place, text)))) as n_seeds_of_value
    from fields
    where kind is not null
),

suspects as (
    select
        project,
        arm,
        place,
        kind
    from per_value
    window same_field as (partition by project, template, place)
    qualify kind = 'time' or (count(distinct text) over same_field > 1 and max(n_seeds_of_value) over same_field = 1)
),

stems as (
    select
        project,
        arm,
        trim(coalesce(string_agg(fields.field, '' order by place) filter (where suspects.kind is null), ''), '-_/ ')
            as stem,
        string_agg(fields.text, ' ' order by place) filter (where suspects.kind is not null) as dropped,
        coalesce(bool_or(suspects.kind = 'number'), false) as drops_number
    from fields
    left join suspects using (project, arm, place)
    group by project, arm
),

-- The suspects are noise if no seed then counts twice. A time or an id is also noise where a few seeds ran twice, or
-- where configs can tell the arms apart.
judged as (
    select
        names.*,
        stems.* exclude (project, arm),
        count(*) over namesakes as n_names,
        sum(len(seeds)) over namesakes as n_runs,
        len(list_distinct(flatten(list(seeds) over namesakes))) as n_seeds,
        n_names > 1 and n_seeds > 1 and case
            when bool_or(drops_number) over namesakes
                then n_runs = n_seeds and (n_runs > 2 or min(len(dropped)) over namesakes > 3)
            else
                n_runs = n_seeds or (n_runs = n_names and (2 * n_seeds > n_runs or bool_and(has_config) over namesakes))
        end and len(seeds) > 0 as is_noise,
        -- Files named by ids alone, with no seeds, are repeats of their folder's arm.
        len(seeds) = 0 and regexp_full_match(arm, '{{ field_pattern("opaque") }}') and regexp_matches(arm, '[a-f]')
            as is_id
    from names
    left join stems using (project, arm)
    window namesakes as (partition by project, stem)
),

-- grpo_seed1.csv and eval_grpo_seed1.json are files of one run, unless the two names have a metric in common.
plain_names as (
    select
        project,
        arm,
        seeds,
        keys,
        ltrim(
            array_to_string(
                list_filter(fields, lambda field: not list_contains({{ plain_words() }}, lower(ltrim(field, '-_ ')))),
                ''
            ), '-_ '
        )
            as plain_name
    from names
    where len(seeds) > 0
),

parts_of_runs as (
    select
        project,
        unnest(list(arm)) as arm,
        plain_name
    from plain_names
    group by project, plain_name
    having
        plain_name != '' and list_unique(flatten(list(keys))) = sum(len(keys))
        and list_unique(flatten(list(seeds))) < sum(len(seeds))
),

trimmed as (
    select
        *,
        case
            when is_noise then stem
            when is_id and count_if(is_id) over (partition by project) > 1 then ''
            else coalesce(plain_name, arm)
        end as name,
        is_from_path and (name = '' or {{ is_wordless('name') }}) as lacks_words
    from judged
    left join parts_of_runs using (project, arm)
),

-- A folder in which a seed occurs twice holds several arms, as a Hydra sweep does, so it stays a project.
sweeps as (
    select distinct projects.project, projects.above_project
    from logs as projects
    inner join {{ ref('int_log_names') }} as leaders on projects.leader_id = leaders.log_id
    where projects.arm = '' and projects.seed is not null
    qualify
        count(distinct coalesce(leaders.folder, leaders.log_id))
            over (partition by projects.project, projects.above_project, projects.seed)
        > 1
),

-- A name with no words left moves up a level: ppo/2026-01-01/ beside dpo/2026-01-02/ gives the arms ppo and dpo.
lifted as (
    select
        *,
        lacks_words and sweeps.project is null as may_move_up,
        may_move_up and (
            (name = '' and arm != '')
            or count(distinct project) filter (where may_move_up) over (partition by above_project) > 1
        ) as moves_up,
        count(distinct name) filter (where lacks_words) over (partition by project) = 1
        and (len(seeds) > 0 or name = '') as is_only_one
    from trimmed
    left join sweeps using (project, above_project)
)

select
    project as old_project,
    arm as old_arm,
    case when moves_up then coalesce(above_project[-1], 'default') else project end as project,
    case
        when moves_up and (is_only_one or name = '') then project
        when moves_up then project || '/' || name
        else name
    end as arm,
    moves_up,
    case when is_noise then dropped end as dropped,
    coalesce(is_noise and drops_number, false) as drops_number
from lifted
