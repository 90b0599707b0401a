select
    sets.run_id,
    sets.step,
    sets.task,
    sets.split,
    scores.question_id,
    sets.first_index + unnest(scores.sample_indexes) as sample_index,
    case when sets.split = 'train' then sets.first_group + scores.group_number end as group_id,
    scores.score,
    unnest(scores.sample_values) as value
from {{ source('lake', 'group_scores') }} as scores
inner join {{ ref('int_sample_sets') }} as sets using (load_id, log_number, set_number)
where scores.n_covered is null
