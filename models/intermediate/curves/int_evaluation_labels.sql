{{ config(materialized='view') }}

-- Scores that were measured in different ways must not be averaged. Where one arm has both, the task's name gains the
-- settings that differ, in the whole project: `gsm8k` and `gsm8k+chat_template=yes`.
with tasks as (
    select distinct
        runs.project,
        runs.arm,
        tasks.*
    from {{ ref('int_evaluation_tasks') }} as tasks
    inner join {{ ref('int_attempts') }} as attempts on tasks.log_id = attempts.log_id
    inner join {{ ref('int_runs') }} as runs on attempts.run_id = runs.run_id
),

mixed as (
    select distinct project, task
    from tasks
    group by project, arm, task
    having count(distinct settings) > 1
),

shared as (
    select
        project,
        task,
        list_reduce(list(distinct settings), lambda so_far, more: list_intersect(so_far, more)) as settings
    from tasks
    semi join mixed using (project, task)
    group by project, task
)

select
    tasks.log_id,
    tasks.task,
    tasks.settings,
    array_to_string(
        [tasks.task] || list_filter(
            tasks.settings, lambda setting: not coalesce(list_contains(shared.settings, setting), true)
        ),
        '+'
    ) as labelled_task
from tasks
left join shared on tasks.project = shared.project and tasks.task = shared.task
