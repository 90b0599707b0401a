with steps as (select * from {{ ref('int_token_steps') }}),

sums as (select * from {{ ref('int_token_sums') }} where dimension = 'rollout')

select
    steps.run_id,
    steps.step,
    unnest(logprob_stats(sums)),  -- noqa: AL03
    steps.n_ranks,
    steps.world_size,
    steps.is_complete,
    sum(sums.sum_logprob) / sum(sums.n_logprobs) as mean_logprob
from steps
left join sums on steps.step_key = sums.step_key
group by steps.run_id, steps.step, steps.n_ranks, steps.world_size, steps.is_complete
order by steps.run_id, steps.step
