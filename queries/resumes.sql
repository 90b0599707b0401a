-- question: Where was each run restarted, and what did the restart supersede?
-- grain: one row per attempt that a later one took over from, or that was set aside
-- param: project project  Only this project.
-- param: arm arm[]  Only this arm.
-- param: run run  Only this run, by its id or the start of it.
-- example: --where "n_superseded_points > 0"
-- table: project, arm, seed, run_id, log_kind, attempt, reached_step, resumed_from_step, n_superseded_points, note
-- optional: note
-- empty: No run here was restarted.
with seams as (
    select * from attempts
    qualify
        superseded_by is not null
        or is_set_aside
        or (log_kind = 'inventory' and attempt_number < max(attempt_number) over (partition by run_id, log_kind))
)

select
    runs.project,
    runs.arm,
    runs.seed,
    runs.run_id,
    seams.log_kind,
    seams.attempt_number as attempt,
    seams.last_step as reached_step,
    seams.superseded_from_step as resumed_from_step,
    seams.n_superseded_points,
    case
        when seams.is_set_aside then 'set aside: it began again after a finished attempt, and did not get as far'
        when seams.log_kind = 'inventory' then 'only an inventory lists this attempt: ingest its log to see the seam'
        when seams.superseded_from_step <= seams.first_training_step then 'none of its training steps stands'
    end as note,
    seams.attempt_id,
    seams.path,
    seams.superseded_by as resumed_by,
    successors.path as resumed_by_path
from seams
inner join runs on seams.run_id = runs.run_id
left join attempts as successors on seams.run_id = successors.run_id and seams.superseded_by = successors.attempt_id
where
    ($project is null or runs.project = $project)
    and ($arm is null or list_contains($arm, runs.arm))
    and ($run is null or runs.run_id = $run)
order by runs.project, runs.arm, runs.seed, runs.run_id, seams.log_kind, seams.attempt_number
