{{ empty_without(ref('int_token_steps')) }}

with token_steps as (select * from {{ ref('int_token_steps') }}),

figures as (select * from {{ ref('int_logprob_steps') }}),

problems as (
    select
        token_steps.run_id,
        token_steps.step,
        token_steps.path,
        unnest([
            case
                when token_steps.lacks_shards then ['no token shards', 'ingest them, if they exist']
                when token_steps.has_unknown_ranks
                    then [
                        'slices of no known rank, so positions and completeness are unknown',
                        'ingest the shards under the names that the trainer gave them'
                    ]
                when len(token_steps.missing_ranks) > 0
                    then [
                        format('no shard from rank {} of {}', {{ as_ranges('missing_ranks') }}, token_steps.world_size),
                        'ingest the missing shards; until then the step is incomplete, and gives no logprob/ metrics'
                    ]
            end,
            case
                when len(token_steps.short_ranks) > 0
                    then [
                        format('lines cut or missing in the shard of rank {}', {{ as_ranges('short_ranks') }}),
                        'ingest a whole copy; until then the step is incomplete, and gives no logprob/ metrics'
                    ]
                when token_steps.has_uneven_ranks
                    then [
                        'fewer lines from some ranks than from others, so tokens may be missing',
                        'if the shards were still being written or copied, ingest them again'
                    ]
            end,
            case
                when token_steps.n_disputed > 0
                    then [
                        'slices that were written twice with different tokens, of which one copy counts',
                        'if they are of two runs, give each its own --seed or --arm; if a conversion joined a run '
                        || 'and its restart, ingest the original shards in its place'
                    ]
            end,
            case
                when figures.max_abs_diff = 0 and figures.n_tokens >= 10
                    then [
                        'trainer logprobs that equal the sampler''s exactly, so a mismatch of zero may be false',
                        'open-instruct copies them under use_vllm_logprobs with several minibatches; check the config'
                    ]
            end
        ]) as problem
    from token_steps
    inner join figures on token_steps.run_id = figures.run_id and token_steps.step is not distinct from figures.step
),

gathered as (
    select
        run_id,
        problem,
        min(path) as path,
        list(step order by step) filter (where step is not null) as step_list
    from problems
    where problem is not null
    group by run_id, problem
)

select
    'incomplete_tokens' as code,
    [run_id] as run_ids,
    path as file,
    case
        when step_list is null then 'it has '
        else format(if(len(step_list) = 1, 'step {} has ', 'steps {} have '), {{ as_ranges('step_list') }})
    end || problem[1] as cause,
    problem[2] as remedy
from gathered
