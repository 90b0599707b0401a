{{ config(materialized='table') }}

with loads as (select * from {{ ref('int_token_loads') }}),

token_steps as (select * from {{ ref('int_token_steps') }}),

fragments as (
    select * from {{ ref('int_token_fragments') }}
    where rollout_id is not null
),

sums as (
    select * from {{ ref('int_token_sums') }}
    where dimension = 'rollout'
),

files as (select * from {{ ref('int_token_files') }}),

-- A record's step is one less than its tokens'. Filtered groups were never trained on.
recorded as (
    select
        stated.* exclude (step, sample_idx),
        loads.* exclude (load_id),
        files.load_id is not null as has_tokens,
        if(has_tokens, files.step, stated.step + 1) as step,
        stated.sample_idx + coalesce(files.first_rollout_id, 0) as rollout_id
    from {{ source('lake', 'rollout_records') }} as stated
    inner join loads on stated.load_id = loads.load_id
    left join files on stated.load_id = files.load_id and stated.step + 1 = files.stated_step
    where not stated.is_filtered and coalesce(stated.step + 1 < loads.superseded_from_step, true)
),

-- prime-rl's export has no ids, so its rollouts are found among the traces by their tokens and logprobs.
traces as (
    select
        run_id,
        digest,
        min({ 'path': path, 'line': line, 'reward': reward }) as trace
    from recorded
    where log_kind != 'tokens'
    group by run_id, digest
    having min(reward) is not distinct from max(reward)
),

records as (
    select distinct on (recorded.run_id, recorded.step, recorded.rollout_id)
        recorded.* replace (
            coalesce(traces.trace.reward, recorded.reward) as reward,
            coalesce(traces.trace.path, recorded.path) as path,
            coalesce(traces.trace.line, recorded.line) as line
        )
    from recorded
    left join token_steps on recorded.run_id = token_steps.run_id and recorded.step = token_steps.step
    left join traces
        on recorded.log_kind = 'tokens' and recorded.run_id = traces.run_id and recorded.digest = traces.digest
    where
        recorded.has_tokens
        -- A restart samples a step before it trains on it, while the tokens that stand are still the last attempt's.
        or (recorded.log_kind = 'tokens' and coalesce(recorded.run_name = token_steps.run_name, true))
    order by
        recorded.run_id asc, recorded.step asc, recorded.rollout_id asc, recorded.has_tokens desc,
        recorded.attempt_number desc, recorded.path desc, recorded.line desc
),

lengths as (
    select
        run_id,
        step,
        step_key,
        rollout_id,
        sum(n_prompt_tokens)::bigint as n_prompt_tokens,
        sum(n_response_tokens)::bigint as n_response_tokens,
        sum(n_tokens - n_prompt_tokens - n_response_tokens)::bigint as n_tool_tokens,
        max(staleness) as staleness
    from fragments
    group by run_id, step, step_key, rollout_id
),

figures as (
    select
        step_key,
        bucket::bigint as rollout_id,
        logprob_stats(sums) as stats,
        sum(sum_logprob) / sum(n_logprobs) as mean_logprob
    from sums
    group by step_key, bucket
)

select
    coalesce(lengths.run_id, records.run_id) as run_id,
    coalesce(lengths.step, records.step) as step,
    coalesce(lengths.rollout_id, records.rollout_id) as rollout_id,
    records.prompt_idx as prompt_id,
    coalesce(lengths.n_prompt_tokens, 0) as n_prompt_tokens,
    coalesce(lengths.n_response_tokens, 0) as n_response_tokens,
    coalesce(lengths.n_tool_tokens, 0) as n_tool_tokens,
    coalesce(figures.stats.n_tokens, 0) as n_tokens,
    figures.stats.mean_abs_diff,
    figures.stats.max_abs_diff,
    figures.stats.k1,
    figures.stats.k3,
    figures.stats.ppl_ratio,
    figures.stats.clip_fraction,
    lengths.staleness,
    records.reward,
    records.advantage,
    records.finish_reason,
    records.dataset,
    records.n_response_tokens as n_sampled_tokens,
    figures.mean_logprob,
    records.path,
    records.line
from lengths
left join figures on lengths.step_key = figures.step_key and lengths.rollout_id = figures.rollout_id
full join records
    on
        lengths.run_id = records.run_id and lengths.step is not distinct from records.step
        and lengths.rollout_id = records.rollout_id
order by run_id, step, rollout_id
