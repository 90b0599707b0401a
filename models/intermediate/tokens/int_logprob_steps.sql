with steps as (select * from {{ ref('int_token_steps') }}),

sums as (
    select * from {{ ref('int_logprob_sums') }}
    where dimension = 'step'
),

figures as (
    select
        steps.run_id,
        steps.step,
        logprob_stats(sums) as stats,
        steps.n_ranks,
        steps.world_size,
        steps.is_complete
    from steps
    left join sums on steps.run_id = sums.run_id and steps.step = sums.step
    group by steps.run_id, steps.step, steps.n_ranks, steps.world_size, steps.is_complete
)

select
    run_id,
    step,
    unnest(stats),  -- noqa: AL03
    n_ranks,
    world_size,
    is_complete
from figures
order by run_id, step
