select
    sets.run_id,
    sets.step,
    sets.task,
    sets.split,
    texts.question_id,
    sets.first_index + texts.sample_index as sample_index,
    case when sets.split = 'train' then sets.first_group + texts.group_number end as group_id,
    texts.prompt,
    texts.response,
    texts.target,
    texts.rollout_id + starts.first_rollout_id as rollout_id,
    sets.path,
    texts.line
from {{ source('lake', 'sample_texts') }} as texts
inner join {{ ref('int_sample_sets') }} as sets using (load_id, log_number, set_number)
left join {{ ref('int_rollout_starts') }} as starts using (load_id, log_number, set_number)
