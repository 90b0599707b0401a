-- question: How was each run configured?
-- grain: one row per run and config key
-- param: key text[]  Only keys that hold this text, or match it as a glob.
-- flags: project, arm, runs, run
-- param: hyperparameters boolean  Leave out names, paths, seeds, and hardware and logging keys.
-- example: --key clip --key "*_coef"
-- example: --hyperparameters
-- table: project, arm, seed, run_id, key, value
-- empty: No run here has such a config key. --key takes any part of a key; without it you see them all.
select
    runs.project,
    runs.arm,
    runs.seed,
    runs.run_id,
    run_config.key,
    run_config.value,
    run_config.value_num,
    run_config.is_hyperparameter
from run_config
inner join chosen_runs($project, $arm, $runs, in_run := $run) as runs on run_config.run_id = runs.run_id
where
    (not $hyperparameters or run_config.is_hyperparameter)
    and ($key is null or exists (
        select 1
        from unnest($key::text[]) as wanted (pattern)
        where contains(lower(run_config.key), lower(wanted.pattern)) or run_config.key glob wanted.pattern
    ))
order by runs.project, arm_order(runs.arm, $arm), runs.seed, runs.run_id, run_config.key
