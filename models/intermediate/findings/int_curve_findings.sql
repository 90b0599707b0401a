{{ config(materialized='ephemeral') }}

with logs as (select * from {{ ref('int_logs') }}),

attempts as (select * from {{ ref('int_attempts') }}),

config as (select * from {{ ref('int_config') }} where is_setting and not is_ignored),

run_config as (select * from {{ ref('int_run_config') }}),

pieces as (select * from {{ ref('int_pieces') }}),

conflicts as (select * from {{ ref('int_conflicts') }}),

differing_values as (
    select
        'conflicting_values' as code,
        [run_id] as run_ids,
        'a point was given two values' as note,
        case when n_points = 1 then first_conflict.metric end as metric,
        path as file,
        first_conflict.line,
        format(
            '{} {} differently{}; for {} at step {}, {} is used and not {}',
            case when n_points = 1 then '1 point is' else n_points || ' points are' end,
            case when is_across_kinds then 'given' else 'repeated' end,
            case when kept_path != path then ' in ' || kept_path else '' end,
            first_conflict.metric, coalesce(first_conflict.step::varchar, 'none'),
            first_conflict.value, first_conflict.rival_value
        ) as cause,
        case
            when is_across_kinds then 'if the two files are not of one run, give each its own --seed or --arm'
            else
                'if the rows differ in seed, task or arm, say so with --pattern, or under [[columns]] in warehouse.toml'
        end as remedy
    from conflicts
),

stand_in_steps as (
    select distinct
        'stand_in_steps' as code,
        [run_id] as run_ids,
        'its log has no steps of its own' as note,
        path as file,
        case
            when step_basis = 'row_order' and log_kind = 'console'
                then
                    'nothing in it gives its steps, so its rows are numbered in order, '
                    || 'and are left out if another log of the run has steps'
            when step_basis = 'row_order' then 'it has no step column, so row order is the step'
            when step_basis = 'inferred'
                then 'its rows carry no step, so each one''s is inferred from the logging interval and its order'
            else 'it has no training step, so W&B''s count of log calls is the step'
        end as cause,
        case
            when step_basis = 'inferred' or log_kind = 'console'
                then 'if you have not, ingest the run''s trainer_state.json or W&B folder too, whose steps are exact'
            when step_basis = 'row_order' then 'if a column is the step, name it under [[columns]] in warehouse.toml'
            else 'export it with train/global_step'
        end as remedy
    from attempts
    where step_basis != 'logged' and has_points
),

files_kept_apart as (
    select distinct
        'files_kept_apart' as code,
        [run_id] as run_ids,
        path as file,
        'another file of this run has the same columns and no steps, so its metrics start with its name' as cause,
        'if the name holds a task, ingest with a --pattern that has {task} in its place' as remedy
    from pieces
    where is_prefixed_by_file
),

restarts as (
    select
        'restarted' as code,
        [earlier.run_id] as run_ids,
        'a restart replaced earlier steps' as note,
        earlier.path as file,
        format(
            'its steps {} to {} are superseded, because {} {}',
            greatest(earlier.first_training_step, earlier.superseded_from_step), earlier.last_training_step,
            case when later.path = earlier.path then 'a later attempt in this file' else later.path end,
            case
                when later.log_kind = 'trainer_state' then 'has another history, which reaches step ' || later.last_step
                else 'starts again from step ' || later.first_training_step
            end
        ) as cause,
        format(
            'if these are two runs, give each its own --seed or --arm; if one is a stale copy, `warehouse remove` it; '
            || 'to keep this attempt, exclude attempt {} in warehouse.toml',
            later.attempt_id
        ) as remedy
    from attempts as earlier
    inner join attempts as later on earlier.superseded_by = later.attempt_id
    where
        not earlier.is_set_aside and earlier.is_attempt and (
            not earlier.is_standing
            -- A log whose first step is its first interval resumed nothing, though it spares a denser log's start.
            or (later.starts_at_beginning and earlier.superseded_from_step <= earlier.last_training_step)
        )
    union all
    select
        'restart_set_aside' as code,
        [run_id] as run_ids,
        'a shorter restart is not used' as note,
        path as file,
        format(
            'its steps {} to {} are set aside, as a shorter restart of a run that had finished',
            first_training_step, last_training_step
        ) as cause,
        'to use it, exclude the finished attempt in warehouse.toml; `warehouse query resumes` gives the ids' as remedy
    from attempts
    where is_set_aside
),

changed_by_resumes as (
    select
        'config_changed' as code,
        [attempts.run_id] as run_ids,
        'a resume changed its config' as note,
        attempts.path as file,
        'this attempt changed the run''s config: ' || string_agg(
            format('{} from {} to {}', config.key, run_config.comparable, config.comparable), ', ' order by config.key
        ) as cause,
        'the run keeps the config of its first standing attempt' as remedy
    from attempts
    inner join config on attempts.log_id = config.log_id
    inner join run_config on attempts.run_id = run_config.run_id and config.key = run_config.key
    inner join logs as first_log on run_config.log_id = first_log.log_id and attempts.log_kind = first_log.log_kind
    where config.comparable != run_config.comparable and attempts.segment = 0 and attempts.is_standing
    group by attempts.run_id, attempts.attempt_id, attempts.path
)

select * from differing_values
union all by name
select * from stand_in_steps
union all by name
select * from files_kept_apart
union all by name
select * from restarts
union all by name
select * from changed_by_resumes
