{% set doubtful -%}
    {{ ref('int_naming') }} as naming left join {{ ref('int_logs') }} using (log_id)
    having bool_or(len(doubts) > 0 or naming.seed is null) or count(distinct above_project) > 1
        or count(distinct path) < count(*)
{%- endset %}
{{ empty_without(doubtful) }}

-- The near ties in proposed layouts, and the files that are no runs.
with ties as (
    select
        naming.code,
        naming.cause || case
            when naming.code = 'summary_left_out' and count(distinct logs.path) > 1
                then format(' (one of {} such files)', count(distinct logs.path))
            else ''
        end as cause,
        naming.remedy,
        naming.note,
        list(distinct log_runs.run_id order by log_runs.run_id) filter (where log_runs.run_id is not null) as run_ids,
        min(logs.path) as file
    from (select log_id, project, unnest(doubts, max_depth := 2) from {{ ref('int_naming') }}) as naming -- noqa: AL03
    left join {{ ref('int_logs') }} as logs on naming.log_id = logs.log_id
    left join {{ ref('int_log_runs') }} as log_runs on naming.log_id = log_runs.log_id
    where log_runs.is_excluded is not true and (naming.code != 'summary_left_out' or log_runs.run_id is null)
    group by
        naming.code, naming.cause, naming.remedy, naming.note,
        case when naming.code != 'summary_left_out' then naming.project end
),

run_places as (
    select
        runs.run_id,
        runs.project,
        runs.arm,
        runs.path,
        list(distinct links.above_project) as places
    from {{ ref('int_runs') }} as runs
    inner join {{ ref('int_attempts') }} as attempts on runs.run_id = attempts.run_id
    inner join {{ ref('int_log_links') }} as links on attempts.log_id = links.log_id and runs.project = links.project
    where links.above_project is not null and links.log_id = links.leader_id and attempts.has_points
    group by runs.run_id, runs.project, runs.arm, runs.path
),

-- qwen/math/ and llama/math/ give one project's name. Runs that each have logs in both places are no such case.
scattered_arms as (
    select
        'scattered_arm' as code,
        list(run_id order by path, run_id) as run_ids,
        'its seeds lie in different folders' as note,
        min(path) as file,
        format(
            'the seeds of ''{}'' are averaged, though they lie in different folders named ''{}'', under {}',
            arm, project, array_to_string(list_sort(list_distinct(flatten(list(places)))), ' and ')
        ) as cause,
        'if they are different studies, ingest each with its own --project; if they are one, give both the same; '
        || 'if a folder was moved, `warehouse remove` its old path' as remedy
    from run_places
    group by project, arm
    having list_max(map_values(list_histogram(flatten(list(places))))) < count(*)
),

seeds_by_file as (
    select
        project,
        arm,
        path,
        list(run_id order by run_id) as run_ids,
        min(seed) as first_seed,
        min(seed) in (0, 1) and max(seed) - min(seed) + 1 = count(*) as is_count
    from {{ ref('int_runs') }}
    where seed is not null
    group by project, arm, path
    having count(*) > 1
),

-- One table may number the runs 1, 2, 3 where another gives their seeds, and nothing then says that they are the same.
counted_twice as (
    select
        'counted_twice' as code,
        numbered.run_ids || seeded.run_ids as run_ids,
        'two files may give the same runs' as note,
        numbered.path as file,
        format(
            'it numbers {} runs of ''{}'', and {} has as many under other seeds; both count',
            len(numbered.run_ids), numbered.arm, parse_filename(seeded.path)
        ) as cause,
        'if they are the same runs, list one of the files under [exclude] paths in warehouse.toml' as remedy
    from seeds_by_file as numbered
    inner join seeds_by_file as seeded on numbered.project = seeded.project and numbered.arm = seeded.arm
    where
        numbered.is_count and len(numbered.run_ids) = len(seeded.run_ids)
        and seeded.first_seed > numbered.first_seed + len(numbered.run_ids)
),

no_seeds as (
    select
        'no_seed' as code,
        list(run_id order by path, run_id) as run_ids,
        min(path) as file,
        format('{} of the runs of ''{}'' state no seed, and each counts as one', count(*), arm) as cause,
        'if one is not a run of its own, run: warehouse remove ' || arg_min(run_id, (path, run_id)) as remedy,
        'counted with no seed' as note
    from {{ ref('int_runs') }}
    semi join (select project, arm from {{ ref('int_runs') }} group by all having count(*) > 1) using (project, arm)
    where seed is null and not is_stated
    group by project, arm
)

select * from ties
union all by name
select * from scattered_arms
union all by name
select * from counted_twice
union all by name
select * from no_seeds
