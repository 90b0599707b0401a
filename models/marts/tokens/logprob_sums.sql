{{ config(materialized='table') }}

with steps as (select * from {{ ref('int_token_steps') }}),

sums as (
    select * from {{ ref('int_token_sums') }}
    where n_tokens > 0
)

select
    steps.run_id,
    steps.step,
    case sums.dimension when 'rollout' then 'step' else sums.dimension end as dimension,
    case sums.dimension when 'rollout' then steps.step else sums.bucket end as bucket,
    steps.is_complete,
    sum(sums.n_rollouts)::bigint as n_rollouts,
    {{ added_token_sums('sums') }},
    sum(sums.sum_ppl_ratio) as sum_ppl_ratio
from sums
inner join steps on sums.step_key = steps.step_key
group by all
order by dimension, steps.run_id, steps.step, bucket
