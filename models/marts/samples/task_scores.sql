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
        bool_and(has_text) as has_text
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
        list_sort(list(mean)) as means
    from {{ ref('question_scores') }}
    group by run_id, step, task, split, score
)

select
    totals.* exclude (means),
    list_avg(totals.means) as mean,
    -- The variance of numbers near the largest double would raise an error.
    case
        when greatest(-totals.means[1], totals.means[-1]) < 1e100
            then list_stddev_samp(list_filter(totals.means, lambda value: abs(value) < 1e100)) / sqrt(n_questions)
    end as sem,
    list_position(sets.scores, totals.score) as score_rank,
    len(list_filter(sets.scores, lambda name: name = totals.score)) as n_files,
    sets.* exclude (run_id, step, task, split, scores)
from totals
inner join sets
    on
        totals.run_id = sets.run_id and totals.step is not distinct from sets.step and totals.task = sets.task
        and totals.split = sets.split
order by totals.task, totals.score, totals.step, totals.run_id
