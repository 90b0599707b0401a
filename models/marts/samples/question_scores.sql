{{ config(materialized='table') }}

-- Where any file of a task gives no prompts, all its questions are known by their ids.
with sets as (
    select
        *,
        bool_and(coalesce(has_keys, false)) over (partition by project, task, split) as is_keyed
    from {{ ref('int_sample_sets') }}
),

questions as (
    select
        sets.run_id,
        sets.step,
        sets.task,
        sets.split,
        min(scores.question_id) as question_id,
        case when sets.is_keyed then scores.question_key else scores.question_id end as paired_by,
        scores.score,
        sum(coalesce(scores.n_covered, len(scores.sample_values)))::integer as n_samples,
        count(scores.n_covered) = 0 as is_scored_singly,
        list_sort(flatten(list(scores.sample_values))) as sorted_values
    from {{ source('lake', 'group_scores') }} as scores
    inner join sets using (load_id, log_number, set_number)
    group by sets.run_id, sets.step, sets.task, sets.split, paired_by, scores.score
)

select
    * exclude (paired_by, is_scored_singly, sorted_values),
    list_avg(sorted_values) as mean,
    case when is_scored_singly then len(list_filter(sorted_values, lambda value: value >= 1))::integer end as n_passed,
    case when is_scored_singly then sorted_values end as sample_values,
    paired_by as question_key
from questions
order by task, score, step, run_id, question_id, question_key
