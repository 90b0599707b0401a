{# Which per-question scores a question is about, and at which step each run is read. #}
{% macro install_chosen_scores() %}

-- `exact_match` also asks for `exact_match/strict-match`, and `gsm8k` for `gsm8k+chat_template=yes`.
create or replace macro _is_named(name, wanted) as
name = wanted or starts_with(name, wanted || '/') or starts_with(name, wanted || '+') or name glob wanted;

create or replace macro _task_metric(a_task, a_score) as a_task || ': ' || a_score;

-- Rows of `task_scores`. Without a score, a task's is the one that most runs have, so that all are read alike.
create or replace macro _chosen_scores(runs_table, in_task, in_score, preferred_split) as table
with of_split as (
    select task_scores.*, chosen.project, chosen.arm
    from task_scores
    inner join query_table(runs_table) as chosen using (run_id)
    where (in_task is null or _is_named(task, in_task)) and (in_score is null or _is_named(score, in_score))
    qualify split = preferred_split or not bool_or(split = preferred_split) over (partition by project)
),

wanted as (
    select project, task, score
    from of_split
    group by project, task, score
    qualify 1 = rank() over (
        partition by project, task
        order by
            score = in_score desc,
            case when in_score is null then (-count(distinct run_id), min(score_rank), score) end
    )
)

from of_split semi join wanted using (project, task, score);

-- Readings as in `seed_readings`, of each task's score, with the run's row of `task_scores` where it is read. With
-- `versus`, each arm also gets that arm's runs, and with `earlier_step` its own again. Both are marked `is_baseline`.
create or replace macro _question_readings(runs_table, in_task, in_score, at_step, versus, earlier_step) as table
with scores as (
    select *, _task_metric(task, score) as metric from _chosen_scores(runs_table, in_task, in_score, 'eval')
),

series as (
    select
        run_id, metric, metric as shown_metric, 1 as metric_place, min(step) as first_step, max(step) as last_step,
        count(*) as n_points, 0 as n_non_finite, null::bigint as first_non_finite_step,
        -- A model that was evaluated once, untrained or with no step, stands beside any step of the others.
        bool_and(n_points = 1 and coalesce(last_step, 0) = 0) over (partition by project, arm, metric) as is_fixed
    from scores
    group by project, arm, run_id, metric
),

members as (from _members_of(runs_table, 'series', versus, at_step, 'step')),

logged as (
    select cohort_id, member_id, is_fixed, coalesce(step::double, 'infinity') as x, mean as value
    from members
    inner join series using (run_id, metric)
    inner join scores using (run_id, metric)
    where is_read
),

curves as (
    select logged.* replace (coalesce(anywhere.x, logged.x) as x), coalesce(anywhere.x, logged.x) as lateness
    from logged
    left join (select distinct cohort_id, coalesce(try_cast(at_step as double), x) as x from logged) as anywhere
        on logged.cohort_id = anywhere.cohort_id and is_fixed and at_step not in ('final', 'last')
),

later as (
    select valued.* replace (case when is_fixed then first_step else own_step end as own_step), first_step
    from _read_members('members', 'curves', at_step, 'step', false, null) as valued
    left join series using (run_id, metric)
),

both_times as (
    from later
    union all
    select * replace (
        true as is_baseline, -place as place, false as is_lost, note(null, null) as run_note, [] as group_notes,
        coalesce(try_cast(earlier_step as bigint), first_step) as own_step, 0 as value
    )
    from later
    where earlier_step is not null
)

select
    given.* exclude (step, value, first_step, run_note, group_notes),
    named.task, named.score,
    scores.* exclude (project, arm, run_id, metric, task, score, mean),
    scores.mean as value,
    n_questions is not null as is_read,
    note_list([
        given.run_note,
        note('missing_here', case
            when not is_read and given.value is not null then label || ' was not scored at this step'
        end, seed),
        note('missing_questions', case
            when n_questions < n_stated_questions
                then label || ' has ' || n_questions || ' of the ' || n_stated_questions || ' questions'
        end, seed),
        note('pooled_files', case
            when n_files > 1 and split = 'eval' then label || ' pools ' || n_files || ' evaluations'
        end, seed)
    ]) as run_notes,
    note_list([
        note('filtered_groups', case
            when may_be_filtered then 'the trainer may have left out groups with equal rewards'
        end),
        note('unlike_settings', case
            when settings is not null and count(distinct settings) over (partition by given.project, given.metric) > 1
                then 'scored with ' || nullif(_settings_text([settings]), '')
        end),
        note('unlike_steps', case
            when is_read and place > 0 and coalesce(own_step, -1) != try_cast(at_step as bigint)
                then 'it was evaluated once, and is read there'
        end)
    ]) || given.group_notes as arm_notes
from both_times as given
inner join (select distinct metric, task, score from scores) as named on given.metric = named.metric
left join scores
    on given.run_id = scores.run_id and given.metric = scores.metric and given.value is not null
    and given.own_step is not distinct from scores.step;

{% endmacro %}
