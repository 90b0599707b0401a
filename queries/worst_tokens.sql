-- question: On which tokens do the trainer and the sampler disagree most?
-- grain: one row per comparable token, largest absolute difference first
-- param: project project  Only this project.
-- param: arm arm[]  Only this arm.
-- param: run run  Only this run.
-- param: step integer  Only this step.
-- param: limit integer = 20  How many to show.
-- decode: token_id as token
-- example: --limit 5
-- table: run_id, step, rollout_id, position, token_id, token, sampler_logprob, diff
-- empty: No comparable tokens match. They come from trainer-logprob shards.

-- The N worst tokens lie in the N steps with the largest maximum, so the files of the others stay shut.
with worst_steps as (
    select
        steps.run_id,
        steps.step,
        steps.max_abs_diff,
        runs.project,
        runs.arm,
        runs.seed
    from logprob_steps as steps
    inner join runs on steps.run_id = runs.run_id
    where
        steps.n_tokens > 0
        and ($project is null or runs.project = $project)
        and ($arm is null or list_contains($arm, runs.arm))
        and ($run is null or steps.run_id = $run)
        and ($step is null or steps.step = $step)
    order by steps.max_abs_diff desc, steps.run_id asc, steps.step asc
    limit $limit
)

select
    worst_steps.project,
    worst_steps.arm,
    worst_steps.seed,
    tokens.* exclude (role)
from logprob_tokens as tokens
inner join worst_steps on tokens.run_id = worst_steps.run_id and tokens.step = worst_steps.step
where tokens.diff is not null
order by abs(tokens.diff) desc, tokens.run_id asc, tokens.step asc, tokens.rollout_id asc, tokens.position asc
limit $limit
