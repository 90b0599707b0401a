-- question: Which runs are there, and how far did each get?
-- grain: one row per run
-- param: project project  Only this project.
-- param: arm arm[]  Only this arm.
-- param: status finished|failed|partial|running|unknown  Only runs in this state.
-- example: --status finished
-- example: --where "n_attempts > 1"
-- table: project, arm, seed, run_id, status, last_step, n_attempts, diverged_at_step
-- optional: diverged_at_step
-- empty: No run matches these flags.
select *
from runs
where
    ($project is null or project = $project)
    and ($arm is null or list_contains($arm, arm))
    and ($status is null or status = $status)
order by project, arm, seed, run_id
