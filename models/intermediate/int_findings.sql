-- What the models had to decide with too little to go on, or found to disagree.
with logs as (select * from {{ ref('int_logs') }}),

links as (select * from {{ ref('int_log_links') }}),

log_runs as (select * from {{ ref('int_log_runs') }}),

attempts as (select * from {{ ref('int_attempts') }}),

runs as (select * from {{ ref('int_runs') }}),

config as (select * from {{ ref('int_config') }} where is_setting and not is_ignored),

run_config as (select * from {{ ref('int_run_config') }}),

pieces as (select * from {{ ref('int_pieces') }}),

conflicts as (select * from {{ ref('int_conflicts') }}),

settings as (select * from {{ source('lake', 'settings') }}),

unused_config_seeds as (
    select
        attempts.run_id,
        min(attempts.path) as file,
        format(
            'its config says seed {}, but {} says {}, which is used',
            arg_min(links.config_seed, attempts.path), arg_min(links.seed_from, attempts.path), any_value(links.seed)
        ) as cause,
        'check that the seed reached the trainer; if it did not, these runs are not independent' as remedy
    from attempts
    inner join links on attempts.log_id = links.log_id
    where links.config_seed != links.seed
    group by attempts.run_id
),

unread_seeds as (
    select
        run_id,
        path as file,
        format('the number in ''{}'' may be a seed, but is not taken for one', name) as cause,
        format(
            'if it is, ingest with --pattern ''{}''',
            case
                when regexp_full_match(name, '[0-9]+') then '{arm}/{seed}'
                else '{arm}' || regexp_extract(name, '([-_]s?)[0-9]+$', 1) || '{seed}'
            end
        ) as remedy
    from runs
    where
        seed is null and regexp_matches(name, '(^|[-_]s?)[0-9]{1,5}$')
        and run_id in (select attempts.run_id from attempts where attempts.has_points)
        and run_id not in (
            select attempts.run_id from attempts
            inner join links on attempts.log_id = links.log_id
            where links.arm_from = 'your settings'
        )
),

stand_in_steps as (
    select distinct
        run_id,
        path as file,
        case step_basis
            when 'row_order' then 'it has no step column, so row order is the step'
            when 'inferred' then 'its rows carry no step, so each one''s is inferred from the logging interval and its order'
            else 'it has no training step, so W&B''s count of log calls is the step'
        end as cause,
        case step_basis
            when 'row_order' then 'if a column is the step, name it under [[columns]] in warehouse.toml'
            when 'inferred' then 'ingest the run''s trainer_state.json or W&B folder too, whose steps are exact'
            else 'export it with train/global_step'
        end as remedy
    from attempts
    where step_basis != 'logged' and has_points
),

files_kept_apart as (
    select distinct
        run_id,
        path as file,
        'another file of this run has the same columns and no steps, so its metrics start with its name' as cause,
        'if the name holds a task, ingest with a --pattern that has {task} in its place' as remedy
    from pieces
    where is_prefixed_by_file
),

restarts as (
    select
        earlier.run_id,
        earlier.path as file,
        format(
            'its steps {} to {} are superseded, because {} {}',
            earlier.first_training_step, earlier.last_training_step,
            case when later.path = earlier.path then 'a later attempt in this file' else later.path end,
            case
                when later.log_kind = 'trainer_state' then 'has another history, which reaches step ' || later.last_step
                else 'starts again from step ' || later.first_training_step
            end
        ) as cause,
        format(
            'if these are two runs, give each its own --seed or --arm; to keep this attempt, exclude attempt {} in warehouse.toml',
            later.attempt_id
        ) as remedy
    from attempts as earlier
    inner join attempts as later on earlier.superseded_by = later.attempt_id
    where not earlier.is_standing and not earlier.is_set_aside and earlier.is_attempt
    union all
    select
        run_id,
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
        attempts.run_id,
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
),

split_arms as (
    select
        arg_min(run_id, (path, run_id)) as run_id,
        min(path) as file,
        format(
            'the runs named ''{}'' differ in {}, so they are {} arms',
            name,
            array_to_string(list_sort(list_distinct(list_transform(flatten(list(signature)), lambda s: split_part(s, '=', 1)))), ', '),
            count(distinct arm)
        ) as cause,
        'if a key does not matter, list it under [config] ignore in warehouse.toml' as remedy
    from runs
    where name != '' and signature is not null
    group by project, name
),

undecided as (
    select
        run_id,
        path as file,
        'its config does not say which of the arms of its name it belongs to, so it is kept apart' as cause,
        'give it an arm with a [[label]] for its run id in warehouse.toml' as remedy
    from runs
    where fits_several_arms
    union all
    select
        log_runs.run_id,
        logs.path as file,
        'several runs have its name and seed, and nothing in it says which it belongs to' as cause,
        'move it into its run''s folder, or exclude its path in warehouse.toml' as remedy
    from log_runs
    inner join logs on log_runs.log_id = logs.log_id
    where log_runs.is_guessed and not log_runs.is_excluded
),

differing_values as (
    select
        run_id,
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
            else 'if the rows differ in seed, task or arm, say so with --pattern, or under [[columns]] in warehouse.toml'
        end as remedy
    from conflicts
),

idle_settings as (
    select
        format('the {} ''{}'' in warehouse.toml matches nothing', replace(kind, '_', ' '), name) as cause,
        'correct or delete it; a run''s id changes with its names, or when its config is first ingested' as remedy
    from settings
    where
        (kind in ('excluded_run', 'run_label') and name not in (select log_runs.run_id from log_runs))
        or (
            kind = 'excluded_attempt'
            and name not in (select segments.attempt_id from {{ ref('int_segments') }} as segments)
            and name not in (select logs.wandb_id from logs where logs.wandb_id is not null)
        )
    union
    select
        format('the pattern ''{}'' matches no file', name) as cause,
        'a pattern matches whole folder or file names, such as ''{arm}_{seed}'' or ''{arm}/{seed}''' as remedy
    from settings
    where kind = 'pattern' and name not in (select links.pattern from links where links.pattern is not null)
)

{% for finding in [
    'differing_values', 'unused_config_seeds', 'unread_seeds', 'stand_in_steps', 'files_kept_apart', 'restarts',
    'changed_by_resumes', 'split_arms', 'undecided', 'idle_settings'
] %}
    select * from {{ finding }}
    {{ 'union all by name' if not loop.last }}
{% endfor %}
