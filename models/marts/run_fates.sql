{{ config(materialized='view') }}

with measured as (
    select
        *,
        max(last_step) over arm_runs as longest_run,
        max(last_step) filter (where status = 'finished') over arm_runs as longest_finished,
        count(*) over arm_runs as n_peers
    from {{ ref('runs') }}
    window arm_runs as (partition by project, arm)
)

select
    run_id,
    _run_fate(status, diverged_at_step is not null, last_step, longest_run, longest_finished, n_peers) as fate,
    _is_lost(fate) as is_lost,
    longest_run
from measured
