-- question: Where was each run restarted, and what did the restart supersede?
-- grain: one row per attempt that a later one took over from, or that was set aside
-- flags: project, arm, runs, run
-- example: --where "n_superseded_points > 0"
-- table: project, arm, seed, run_id, log_kind, attempt, reached_step, resumed_from_step, n_superseded_points, note
-- optional: note
-- empty: No run here was restarted.
with seams as (
    select
        *,
        note_list([case
            when is_set_aside
                then note('set_aside', 'set aside: it began again after a finished attempt, and did not get as far')
            when log_kind = 'inventory'
                then note('no_log', 'only an inventory lists this attempt: ingest its log to see the seam')
            when superseded_from_step <= first_training_step
                then note('superseded', 'none of its training steps stands')
        end]) as notes
    from attempts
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
    note_text(seams.notes) as note,
    seams.attempt_id,
    seams.path,
    seams.superseded_by as resumed_by,
    successors.path as resumed_by_path,
    seams.notes
from seams
inner join chosen_runs($project, $arm, $runs, in_run := $run) as runs on seams.run_id = runs.run_id
left join attempts as successors on seams.run_id = successors.run_id and seams.superseded_by = successors.attempt_id
order by runs.project, arm_order(runs.arm, $arm), runs.seed, runs.run_id, seams.log_kind, seams.attempt_number
