with logs as (select * from {{ ref('int_logs') }}),

links as (select * from {{ ref('int_log_links') }}),

log_runs as (select * from {{ ref('int_log_runs') }}),

attempts as (select * from {{ ref('int_attempts') }}),

runs as (select * from {{ ref('int_runs') }}),

-- The best evidence for a seed outranks the config's, which is often an unused default of 42.
unused_config_seeds as (
    select
        'seed_disagrees' as code,
        [attempts.run_id] as run_ids,
        'its config states another seed' as note,
        min(attempts.path) as file,
        format(
            'its config says seed {}, but {} says {}, which is used',
            arg_min(evidence.value, attempts.path), arg_min(links.seed_from, attempts.path), min(links.seed)
        ) as cause,
        'check that the seed reached the trainer; if it did not, these runs are not independent' as remedy
    from attempts
    inner join links on attempts.log_id = links.log_id
    inner join {{ ref('int_name_evidence') }} as evidence on attempts.log_id = evidence.log_id
    where evidence.field = 'seed' and evidence.source = 'config' and evidence.value != links.seed::varchar
    group by attempts.run_id
),

summaries as (
    select distinct
        'summary_left_out' as code,
        project,
        path as file,
        case
            when log_kind = 'config' then 'it is a config above other runs, with no log of its own, so it is no run'
            else 'it lies above runs that have seeds, and is taken for a summary or a copy of them, so it is no run'
        end as cause,
        format(
            'if it is one, run: warehouse ingest {} --project {} --arm {}',
            {{ shell_word('path') }}, {{ shell_word('project') }}, {{ shell_word('parse_filename(path, true)') }}
        ) as remedy
    from {{ ref('int_log_arms') }}
    where is_summary
),

files_as_tasks as (
    select
        'files_kept_apart' as code,
        list(distinct log_runs.run_id order by log_runs.run_id) as run_ids,
        min(logs.path) as file,
        format(
            'several files of each run give the same metrics, so their names go in front, as in {}/', min(links.task)
        ) as cause,
        'to choose what goes in front, ingest with a --pattern that has {task} in its place' as remedy
    from links
    inner join logs on links.log_id = logs.log_id
    inner join log_runs on links.log_id = log_runs.log_id
    where links.is_task_from_path and not log_runs.is_excluded
    group by links.project
),

split_arms as (
    select
        'split_by_config' as code,
        list(run_id order by path, run_id) as run_ids,
        min(path) as file,
        format(
            'the runs named ''{}'' differ in {}, so they are {} arms',
            name,
            array_to_string(
                list_sort(list_distinct(list_transform(flatten(list(signature)), lambda s: split_part(s, '=', 1)))),
                ', '
            ),
            count(distinct arm)
        ) as cause,
        'if a key does not matter, list it under [config] ignore in warehouse.toml' as remedy
    from runs
    where name != '' and signature is not null
    group by project, name
),

undecided as (
    select
        'undecided_arm' as code,
        [run_id] as run_ids,
        'its config fits several arms' as note,
        path as file,
        'its config does not say which of the arms of its name it belongs to, so it is kept apart' as cause,
        'give it an arm with a [[label]] for its run id in warehouse.toml' as remedy
    from runs
    where fits_several_arms
    union all
    select
        'undecided_run' as code,
        [log_runs.run_id] as run_ids,
        'a log of it fits other runs too' as note,
        logs.path as file,
        'several runs have its name and seed, and nothing in it says which it belongs to' as cause,
        'move it into its run''s folder, or exclude its path in warehouse.toml' as remedy
    from log_runs
    inner join logs on log_runs.log_id = logs.log_id
    where log_runs.is_guessed and not log_runs.is_excluded
)

select * from unused_config_seeds
union all by name
select * from summaries
union all by name
select * from files_as_tasks
union all by name
select * from split_arms
union all by name
select * from undecided
