{{ config(materialized='ephemeral') }}

-- Two files of one run that give the same metrics at the same step are either two attempts, or about two things, such
-- as two tasks. In the second case, what tells them apart goes in front of the metrics' names.
with logs as (
    select
        *,
        hash(project, arm, coalesce(seed::varchar, leader_home)) as run,
        -- What follows the run's name in the path, or the name of a table that names its own arms.
        coalesce(
            place.arm_part.is_file
            and (file_has_several_arms or (is_table_row and arm_source = 'stated' and place.seed is null)),
            false
        ) as is_named_table,
        case
            when is_named_table then place.arm
            when place.is_named_by_file then place.seed_part.after
        end as in_file_name,
        string_split({{ without_extension('concat(in_file_name, substr(naming_path, len(place.folder) + 1))') }}, '/')
            as below_run
    from (
        select *, any_value(home) filter (where log_id = leader_id) over (partition by leader_id) as leader_home
        from {{ ref('int_log_arms') }}
    )
    where
        first_values is not null and task is null and not is_summary
        and log_kind in ('table', 'jsonl', 'console', 'evaluation', 'tensorboard')
        and starts_with(naming_path, place.folder)
    qualify count(*) over (partition by project, log_kind) > count(distinct run) over (partition by project, log_kind)
),

-- Times, counters and the names of attempts and checkpoints tell no tasks apart.
telling_names as (
    select name
    from (select distinct unnest(below_run) as name from logs)
    where
        name != '' and not list_contains({{ name_words(['container']) }}, lower(trim(name, '-_.')))
        and not regexp_matches(
            lower(name),
            '{{ field_pattern("date") }}|[0-9]{5}|tfevents|[0-9]{2}-[0-9]{2}-[0-9]{2}'
            || '|^{{ field_pattern("opaque") }}$|{{ field_pattern("counter") }}$'
            || '|(^|[-_])(attempt|resumed?|restart|retry|cont(inued)?|part|segment|rank|old|exp)[-_]?[0-9]*$'
        )
        and not regexp_matches(name, {{ spelling('checkpoint_folder') }})
        and name not in (select nodes.name from {{ ref('int_nodes') }} as nodes where nodes.step is not null)
),

labelled as (
    select
        logs.*,
        trim(array_to_string(list_filter(below_run, lambda name: list_contains(telling, name)), '/'), '-_.') as label,
        coalesce(first_logged_step, step_in_path) as at_step
    from logs
    cross join (select coalesce(list(name), []) as telling from telling_names)
),

shared_keys as (
    select
        *,
        count(distinct label) over same_point > 1 and count(distinct first_values) over same_point > 1 as is_shared
    from (
        select
            log_id, run, project, label, log_kind, at_step, first_values,
            is_named_table or first_logged_step is null or step_basis = 'row_order' as is_table_or_scores,
            unnest(keys) as key
        from labelled
    )
    window same_point as (partition by run, log_kind, key, at_step)
),

colliding as (
    select
        log_id,
        any_value(project) as project,
        any_value(label) as label,
        any_value(run) as run,
        any_value(log_kind != 'evaluation' and is_table_or_scores) as cannot_be_attempt
    from shared_keys
    group by log_id
    having avg(is_shared::integer) >= 0.5
),

-- A curve may be a restart, unless other runs have a file of the same name. One decision holds for a whole project, so
-- that a seed which lacks a file names its metrics as the others do.
tasks as (
    select
        project,
        label
    from colliding
    where label != ''
    group by project, label
    having bool_or(cannot_be_attempt) or count(distinct run) > 1
)

select
    labelled.log_id,
    tasks.label as task
from labelled
inner join tasks on labelled.project = tasks.project and labelled.label = tasks.label
