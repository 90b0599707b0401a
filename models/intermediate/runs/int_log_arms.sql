-- Each log's final names, and whether it only sums up other runs. Copies are left out.
with logs as (
    select
        names.* exclude (project, arm, seed, project_source, arm_source),
        projects.leader_id,
        projects.spelled_project,
        projects.arm as spelled_arm,
        projects.project_source,
        projects.arm_source,
        coalesce(arms.project, projects.project) as project,
        coalesce(arms.arm, projects.arm) as arm,
        projects.seed,
        names.seed as own_seed,
        case when arms.moves_up then projects.above_project[:-2] else projects.above_project end as above_project,
        arms.dropped,
        arms.drops_number,
        -- The step in a path such as checkpoint-50/results.json, or in the path of the model that was evaluated.
        concat(names.naming_path, '|', case when names.log_kind = 'evaluation' then names.stated_path end)
            as both_paths,
        coalesce(
            names.pattern_step,
            try_cast(
                regexp_extract(both_paths, {{ spelling('checkpoint_folder', '.*[/_]', '(?:[/_.|]|$)') }}, 1) as bigint
            ),
            names.place.step
        ) as step_in_path,
        shapes.keys,
        shapes.first_step as first_logged_step,
        shapes.first_values
    from {{ ref('int_log_names') }} as names
    inner join {{ ref('int_project_names') }} as projects on names.log_id = projects.log_id
    left join {{ ref('int_arm_names') }} as arms
        on
            projects.project = arms.old_project and projects.arm = arms.old_arm
            and projects.arm_source in ('path', 'run_name', 'generated')
    left join {{ ref('int_log_shapes') }} as shapes on names.log_id = shapes.log_id
    where names.log_id not in (select copies.log_id from {{ ref('int_copies') }} as copies)
),

-- For each folder, the runs that lie in it or up to four folders below it.
folders as (
    select
        array_to_string(string_split(path, '/')[:-depth], '/') as directory,
        count(distinct [project, arm, seed::varchar]) filter (where seed is not null) as n_seeded_runs
    from logs, (select unnest(range(2, 7)) as depth)
    where first_values is not null and log_kind != 'summary'
    group by all
),

seeded_arms as (
    select
        project,
        arm,
        list(distinct hash(keys) order by hash(keys)) as shapes,
        list_histogram(list(first_values)) as n_logs_by_first_values
    from logs
    where seed is not null and first_values is not null
    group by project, arm
    having count(distinct seed) > 1
),

judged as (
    select
        logs.*,
        logs.user_arm is null and logs.user_seed is null
        and (logs.log_id = logs.leader_id or leaders.log_kind = 'config') as is_unclaimed,
        coalesce(folders.n_seeded_runs > 1, false) as lies_above_runs,
        coalesce(
            is_unclaimed and case
                when logs.log_kind = 'summary' then folders.directory is not null
                when not lies_above_runs or logs.own_seed is not null or logs.log_kind not in ('table', 'jsonl')
                    then false
                -- amber.jsonl beside amber_s2.jsonl logs the same things, so it is one more run. A table's row is not,
                -- and neither is a file that repeats the values of one seed.
                when seeded_arms.arm is not null
                    then
                        (
                            logs.is_table_row and logs.first_logged_step is null
                            and (logs.file_has_several_arms or not logs.place.is_named_by_file)
                        )
                        or not list_contains(seeded_arms.shapes, hash(logs.keys))
                        or seeded_arms.n_logs_by_first_values[logs.first_values] = 1
                        or {{ has_name_word('parse_filename(logs.path)', 'summary') }}
                else
                    not logs.is_self_named and logs.first_logged_step is null and (
                        not coalesce(logs.place.is_named_by_file, false)
                        or {{ has_name_word('parse_filename(logs.path)', 'summary') }}
                    )
            end,
            false
        ) as sums_up_runs
    from logs
    inner join {{ ref('int_log_names') }} as leaders on logs.leader_id = leaders.log_id
    left join folders on parse_dirpath(logs.path) = folders.directory
    left join seeded_arms on logs.project = seeded_arms.project and logs.arm = seeded_arms.arm
)

select
    * exclude (both_paths, own_seed, is_unclaimed, lies_above_runs, sums_up_runs),
    -- A config above the runs, with no log of its own, is theirs to share, and its seed is a default.
    sums_up_runs or coalesce(
        log_kind = 'config' and is_unclaimed and lies_above_runs and place.seed is null
        and count(first_values) filter (where not sums_up_runs) over (partition by leader_id) = 0
        and count(first_values) filter (where not sums_up_runs) over (partition by project, arm, seed) = 0,
        false
    ) as is_summary
from judged
