{{ config(materialized='table') }}

with ends as (
    select
        *,
        3 * count(*) over (partition by project, last_step) >= 2 * count(*) over (partition by project) as is_common
    from {{ ref('runs') }}
),

runs as (
    select
        run_id, project, arm, status, last_step, planned_steps, diverged_at_step,
        status = 'failed' or diverged_at_step is not null as is_broken,
        status = 'running' and not is_broken as is_running,
        not is_broken and not is_running and (status = 'finished' or coalesce(last_step >= planned_steps, false))
            as is_finished,
        -- Where most of a project ends at one step, and so does a seed of this arm, that is where the arm should end.
        last_step < 0.9 * max(last_step) filter (where is_common) over (partition by project, arm) as is_short,
        case
            when is_broken then 3
            when status = 'partial' or (is_short and not is_running and not is_finished) then 2
            when not is_running then 1
        end as doubt
    from ends
),

-- The witnesses are the runs that tell best where an arm ends. Runs under a time limit are all `partial`, so that
-- status counts against a run only beside a better one. An arm is still going if most of it is, and is furthest.
witnessed as (
    select
        *,
        not bool_or(is_finished) over arm_runs
        and count(*) filter (where is_running) over arm_runs >= count(*) filter (where doubt < 3) over arm_runs
        and max(last_step) filter (where is_running) over arm_runs
        > coalesce(max(last_step) filter (where doubt < 3) over arm_runs, -1) as is_going,
        min(doubt) filter (where last_step is not null) over arm_runs as least_doubt,
        last_step is not null and case when is_going then is_running else coalesce(doubt = least_doubt, false) end
            as is_witness,
        count(*) over arm_runs as n_runs,
        max(last_step) over arm_runs as longest_run
    from runs
    window arm_runs as (partition by project, arm)
),

-- The usual end is the upper median, which no single run can move.
centred as (
    select
        *,
        -quantile_disc(-last_step, 0.5) filter (where is_witness) over arm_runs as usual_end,
        min(last_step) filter (where is_witness) over arm_runs as first_end,
        max(last_step) filter (where is_witness) over arm_runs as last_end,
        count(*) filter (where is_witness) over arm_runs as n_witnesses,
        bool_or(is_witness and status = 'partial') over arm_runs as is_cut_off
    from witnessed
    window arm_runs as (partition by project, arm)
),

shaped as (
    select
        *,
        count(*) filter (where is_witness and last_step = usual_end) over arm_runs as n_there,
        count(*) filter (where is_witness and abs(last_step - usual_end) <= usual_end / 10) over arm_runs as n_near,
        case
            when is_going then 'going'
            -- Runs that finished before their plan were stopped by a rule, so others may rightly go further.
            when bool_or(is_finished and last_step = usual_end and last_step < planned_steps) over arm_runs then 'apart'
            when n_there >= greatest(n_witnesses / 2, 2) and not is_cut_off then 'together'
            when n_near > n_witnesses / 2 or n_witnesses <= 2 then 'close'
            else 'apart'
        end as ends
    from centred
    window arm_runs as (partition by project, arm)
),

placed as (
    select
        *,
        case
            when is_finished then 0
            when ends = 'going' then first_end
            when not is_witness then case when ends = 'apart' then last_end else usual_end end
            else usual_end * case ends when 'together' then 0.98 when 'close' then 0.9 else 0.5 end
        end as least_end,
        case
            when last_step < least_end then 'left_out'
            when ends = 'going' or (ends = 'apart' and is_cut_off) then 'shared_step'
            when ends = 'together' and last_step > usual_end then 'went_on'
            when ends = 'close' and not is_finished and last_step > 1.1 * usual_end then 'went_on'
            else 'own_end'
        end as final_reading
    from shaped
)

select
    run_id,
    case
        when diverged_at_step is not null then 'diverged'
        when status in ('failed', 'running') then status
        when final_reading != 'left_out' and not (status = 'partial' and n_runs = 1) then 'counted'
        when _is_short(last_step, usual_end) then 'short'
        when status = 'partial' and not is_cut_off then 'crashed'
        else 'stopped_early'
    end as fate,
    fate not in ('counted', 'running') as is_lost,
    longest_run,
    usual_end,
    final_reading
from placed
