{{ config(materialized='table') }}
{{ empty_without(ref('int_sample_sets')) }}

with sets as (
    select
        run_id,
        step,
        task,
        split,
        flatten(list(scores order by path desc, set_number asc)) as scores,
        max(n_stated_questions) as n_stated_questions,
        min(settings) as settings,
        bool_or(is_filtered) as may_be_filtered,
        bool_and(has_text) as has_text,
        coalesce(sum(n_unscored), 0)::bigint as n_unscored,
        min(project) as project
    from {{ ref('int_sample_sets') }}
    group by run_id, step, task, split
),

totals as (
    select
        run_id,
        step,
        task,
        split,
        score,
        count(*) as n_questions,
        sum(n_samples)::bigint as n_samples,
        case when count(n_passed) = count(*) then min(n_samples) end as largest_k,
        bit_xor(hash(question_key)) as question_set,
        bit_xor(hash(question_key, mean)) as answer_set,
        list_sort(list(mean)) as means
    from {{ ref('question_scores') }}
    group by run_id, step, task, split, score
),

asked as (
    select
        runs.project,
        scores.task,
        scores.split,
        count(distinct scores.question_key) as n_all_questions
    from {{ ref('question_scores') }} as scores
    inner join {{ ref('int_runs') }} as runs on scores.run_id = runs.run_id
    where scores.split = 'eval'
    group by runs.project, scores.task, scores.split
)

select
    totals.* exclude (means, question_set, answer_set),
    list_avg(totals.means) as mean,
    -- The variance of numbers near the largest double would raise an error.
    case
        when greatest(-totals.means[1], totals.means[-1]) < 1e100
            then list_stddev_samp(list_filter(totals.means, lambda value: abs(value) < 1e100)) / sqrt(n_questions)
    end as sem,
    list_position(sets.scores, totals.score) as score_rank,
    len(list_filter(sets.scores, lambda name: name = totals.score)) as n_files,
    sets.* exclude (run_id, step, task, split, scores, project),
    asked.n_all_questions,
    totals.question_set::varchar as question_set,
    totals.answer_set::varchar as answer_set
from totals
inner join sets
    on
        totals.run_id = sets.run_id and totals.step is not distinct from sets.step and totals.task = sets.task
        and totals.split = sets.split
left join asked on sets.project = asked.project and sets.task = asked.task and sets.split = asked.split
order by totals.task, totals.score, totals.step, totals.run_id
