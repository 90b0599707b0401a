-- question: Which runs are there, and how far did each get?
-- grain: one row per run
-- flags: project, arm, runs
-- param: status finished|failed|partial|running|unknown  Only runs in this state.
-- example: --status finished
-- example: --where "n_attempts > 1"
-- table: project, arm, seed, run_id, status, last_step, n_attempts, diverged_at_step
-- optional: diverged_at_step
-- empty: No run matches these flags.
select * exclude (label)
from chosen_runs($project, $arm, $runs)
where $status is null or status = $status
order by project, arm_order(arm, $arm), seed, run_id
