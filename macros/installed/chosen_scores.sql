{# Which per-question scores a question is about, and at which step each run is read. #}
{% macro install_chosen_scores() %}

-- `exact_match` also asks for `exact_match/strict-match`, and `gsm8k` for `gsm8k+chat_template=yes`.
create or replace macro _is_named(name, wanted) as
name = wanted or starts_with(name, wanted || '/') or starts_with(name, wanted || '+') or name glob wanted;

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

-- One row per arm, task, score and run, with the run's row of `task_scores` at the step where it is read. With
-- `versus`, each arm also gets that arm's runs, and with `earlier_step` its own again. Both are marked `is_baseline`.
create or replace macro _question_readings(runs_table, in_task, in_score, at_step, versus, earlier_step) as table
with scores as materialized (
    -- An evaluation with no step is of the final model, so it comes last.
    select *, coalesce(step::double, 'infinity') as stop from _chosen_scores(runs_table, in_task, in_score, 'eval')
),

members as materialized (
    select
        project, arm, task, score, run_id, seed, label, stops, ending.fate, ending.is_lost as has_ended_badly,
        at_step = 'common' and _is_short(stops[-1], max(last_stepped) over peers) as is_short,
        -- A model that was evaluated once, untrained or with no step, stands beside any step of the others.
        bool_and(stops in ([0::double], ['infinity'::double])) over peers as is_fixed
    from (select distinct project, arm, task, score from scores)
    inner join (select project, arm, run_id, seed, label from query_table(runs_table)) using (project, arm)
    inner join run_fates as ending using (run_id)
    left join (
        select run_id, task, score, list_sort(list(stop)) as stops, max(step) as last_stepped from scores group by all
    ) using (run_id, task, score)
    window peers as (partition by project, arm, task, score)
),

-- Step 0 is the same model in every run, so sharing it is no reason to read them there.
arms as materialized (
    select
        project, arm, task, score,
        list_filter(list_reduce(list(stops), lambda _a, _b: list_intersect(_a, _b)), lambda _stop: _stop > 0) as shared
    from members
    where stops is not null and not is_short
    group by all
),

sides as (
    select
        own.* exclude (shared),
        side.is_baseline,
        case when side.is_baseline and versus is not null then versus else own.arm end as run_arm,
        coalesce(
            list_max(list_intersect(own.shared, base.shared)),
            list_max(case when run_arm = own.arm then own.shared else base.shared end)
        ) as common_stop
    from arms as own
    left join arms as base
        on own.project = base.project and own.task = base.task and own.score = base.score and base.arm = versus
    inner join (values (false), (true)) as side (is_baseline)
        on not side.is_baseline or versus is not null or earlier_step is not null
    where own.arm is distinct from versus
),

placed as (
    select
        sides.* exclude (common_stop),
        members.* exclude (project, arm, task, score),
        case
            when is_short then null
            when is_baseline and earlier_step is not null then coalesce(try_cast(earlier_step as double), stops[1])
            when at_step = 'last' or is_fixed then stops[-1]
            else coalesce(try_cast(at_step as double), common_stop, stops[-1])
        end as stop
    from sides
    inner join members
        on
            sides.project = members.project and sides.run_arm = members.arm
            and sides.task = members.task and sides.score = members.score
),

doubts as (select run_id, list(note(code, text)) as run_doubts from run_doubts where metric is null group by run_id)

select
    project, placed.arm, task, score, is_baseline, run_arm, run_id, seed, label, split, step, n_questions, largest_k,
    settings,
    n_questions is not null as is_read,
    is_short or (has_ended_badly and (not is_read or fate in ('diverged', 'failed') or at_step in ('common', 'last')))
        as is_lost,
    note_list([
        note(
            case
                when (is_lost and has_ended_badly) or fate = 'running' then fate
                when is_short then 'short'
                else 'missing_here'
            end,
            label || ' ' || nullif(concat_ws(
                ', ',
                case
                    when fate = 'running' then 'is still running'
                    when fate in ('diverged', 'failed') then fate
                    when is_lost and has_ended_badly then 'stopped early'
                end,
                case
                    when stops is null then 'has no such scores, left out'
                    when is_short then 'was last scored at step ' || stops[-1]::bigint || ', left out'
                    when not is_read then 'was not scored at this step'
                end
            ), ''),
            seed
        ),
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
            when settings is not null and count(distinct settings) over (partition by project, task, score) > 1
                then 'scored with ' || nullif(_settings_text([settings]), '')
        end),
        note('unlike_steps', case
            when is_fixed and try_cast(at_step as double) != stop then 'it was evaluated once, and is read there'
            when min(stop) filter (is_read) over side < max(stop) filter (is_read) over side
                then 'its seeds are read at different steps'
        end)
    ]) || coalesce(doubts.run_doubts, []) as arm_notes
from placed
left join scores using (project, run_id, task, score, stop)
left join doubts using (run_id)
window side as (partition by project, placed.arm, task, score, is_baseline);

{% endmacro %}
