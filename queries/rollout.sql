-- question: What does one rollout look like, token by token?
-- grain: one row per token, in order; the first token of each slice has no logprob, and no row
-- param: step integer required  The trainer's step.
-- param: rollout_id integer required  The rollout within that step, as worst_rollouts gives it.
-- param: run run  The run, where several have this step and rollout.
-- param: role prompt|response|tool  Only tokens of this role.
-- param: from_position integer  Ignore earlier tokens.
-- param: to_position integer  Ignore later tokens.
-- decode: token_id as token
-- example: --step 3 --rollout-id 0 --role response
-- table: position, token_id, token, role, trainer_logprob, sampler_logprob, diff
-- empty: No tokens match. `warehouse query worst_rollouts` lists steps and rollouts that have some.
with holders as (
    select list(run_id order by run_id) as run_ids
    from rollouts
    where
        step = $step and rollout_id = $rollout_id and ($run is null or run_id = $run)
        and n_prompt_tokens + n_response_tokens + n_tool_tokens > 0
)

select *
from logprob_tokens
where
    step = $step
    and rollout_id = $rollout_id
    and ($run is null or run_id = $run)
    and run_id = (
        select
            case
                when len(holders.run_ids) > 1
                    then error(
                        'Several runs have this rollout. Choose with --run: ' || array_to_string(holders.run_ids, ', ')
                    )
                else holders.run_ids[1]
            end
        from holders
    )
    and ($role is null or role = $role)
    and ($from_position is null or position >= $from_position)
    and ($to_position is null or position <= $to_position)
order by position, rank
