with segments as (select * from {{ ref('int_segments') }}),

logs as (select * from {{ ref('int_logs') }}),

links as (select * from {{ ref('int_log_links') }}),

log_runs as (select * from {{ ref('int_log_runs') }} where not is_excluded),

excluded as (select name from {{ ref('stg_settings') }} where kind = 'excluded_attempt'),

candidates as (
    select
        segments.*,
        log_runs.run_id,
        links.task,
        links.path_from_run,
        logs.log_kind,
        logs.path,
        logs.key,
        logs.generation,
        logs.generation < max(logs.generation) over (partition by logs.path) as is_overwritten,
        logs.hash,
        logs.name,
        logs.wandb_id,
        logs.row_digests,
        logs.precedence,
        logs.is_attempt,
        logs.is_one_process,
        logs.step_basis,
        case when segments.is_last_segment then logs.status end as stated_status,
        max(logs.planned_steps) over (partition by log_runs.run_id) as planned_steps,
        max(logs.last_step) filter (where logs.log_kind = 'inventory' and logs.status = 'finished')
            over (partition by log_runs.run_id) as inventory_steps
    from segments
    inner join logs on segments.log_id = logs.log_id
    inner join links on segments.log_id = links.log_id
    inner join log_runs on segments.log_id = log_runs.log_id
    where not exists (select 1 from excluded where excluded.name in (segments.attempt_id, logs.wandb_id))
),

distinct_attempts as (
    select * exclude (row_digests, hash)
    from candidates as own
    where
        -- Each checkpoint holds the whole history so far, and adds nothing to a later one that continues it.
        not exists (
            select 1 from candidates as longer
            where
                longer.run_id = own.run_id and longer.log_kind = own.log_kind
                and longer.row_digests[len(own.row_digests)] = own.row_digests[-1]
                and (len(longer.row_digests), longer.path, longer.generation)
                > (len(own.row_digests), own.path, own.generation)
        )
        -- A log that was renamed to make way for a new one has landed under both names.
        and not exists (
            select 1 from candidates as renamed
            where
                renamed.run_id = own.run_id and renamed.hash = own.hash
                and own.is_overwritten and not renamed.is_overwritten
        )
        -- A W&B summary repeats the end of its history, and would outlive the resume that cut it.
        and not (
            own.log_kind = 'wandb_summary'
            and own.run_id in (select candidates.run_id from candidates where candidates.log_kind = 'wandb')
        )
),

starts as (
    select
        *,
        arg_min(started_at, segment) over log as log_started_at,
        arg_min(coalesce(first_training_step, first_step), segment) over log as log_first_step,
        max(last_step) over log as log_last_step
    from distinct_attempts
    window log as (partition by log_id)
),

-- The attempts in one file are in the order of their lines, and before those of any file that overwrote it.
files as (
    select
        * exclude (log_started_at, log_first_step),
        coalesce(max(log_started_at) over so_far, min(log_started_at) over file) as file_started_at,
        coalesce(max(log_first_step) over so_far, min(log_first_step) over file) as file_first_step,
        max(last_step) over file as file_last_step
    from starts
    window
        file as (partition by run_id, log_kind, path, key),
        so_far as (partition by run_id, log_kind, path, key order by generation)
),

timed as (
    select
        *,
        bool_and(file_started_at is not null) over (partition by run_id, log_kind) as all_are_timed
    from files
),

ordered as (
    select
        *,
        stated_status = 'finished' or last_training_step >= coalesce(planned_steps, inventory_steps) as is_finished,
        row_number() over (
            partition by run_id, log_kind
            order by
                case when all_are_timed then file_started_at end,
                -- Every trainer state starts at the beginning, so the one that got furthest is taken as the latest.
                case when log_kind = 'trainer_state' then log_last_step else file_first_step end,
                not is_overwritten,
                -- A folder that was moved while its log grew gives two files of one name: the longer is the later.
                {{ natural_order('path_from_run') }},
                file_last_step,
                {{ natural_order('path') }},
                key,
                generation,
                segment,
                log_id
        ) as attempt_number
    from timed
),

-- Files that share no training metric, or that are of different tasks, are two views of a run and not two attempts.
-- Row numbers are not steps, so they say nothing of where a resume began.
successions as (
    select
        earlier.attempt_id as earlier_id,
        later.attempt_id as later_id,
        later.attempt_number as later_number,
        later.first_training_step as from_step,
        later.last_training_step as later_last_step,
        earlier.last_training_step as earlier_last_step,
        earlier.is_finished and earlier.log_kind != 'trainer_state'
        and (
            later.starts_at_beginning
            or (earlier.starts_at_beginning and later.first_training_step <= earlier.first_training_step)
        )
            as restarts_finished
    from ordered as earlier
    inner join ordered as later
        on earlier.run_id = later.run_id and earlier.log_kind = later.log_kind
    where
        earlier.attempt_number < later.attempt_number
        and earlier.task is not distinct from later.task
        -- Labels can part the shards of one run name, which are still one process's.
        and not coalesce(earlier.log_kind = 'tokens' and earlier.name = later.name, false)
        and list_has_any(earlier.training_keys, later.training_keys)
        and (later.step_basis != 'row_order' or parse_filename(earlier.path) = parse_filename(later.path))
),

-- A finished attempt outlives a later start from the beginning, and that one's resumes, until they get as far.
set_aside as (
    select distinct later_id as attempt_id
    from (
        select
            *,
            min(later_number) filter (where restarts_finished) over (partition by earlier_id) as restart_number
        from successions
    )
    where later_number >= restart_number
    qualify max(later_last_step) over (partition by earlier_id) < earlier_last_step
),

-- A resume abandons everything after its checkpoint, even steps that it has not reached again.
cutoffs as (
    select
        earlier_id as attempt_id,
        min(from_step) as superseded_from_step,
        arg_min(later_id, (from_step, later_number)) as superseded_by
    from successions
    where later_id not in (select set_aside.attempt_id from set_aside)
    group by earlier_id
)

select
    ordered.* exclude (
        all_are_timed,
        is_overwritten,
        name,
        file_started_at,
        file_first_step,
        file_last_step,
        log_last_step,
        inventory_steps,
        training_keys,
        is_finished
    ),
    cutoffs.superseded_from_step,
    cutoffs.superseded_by,
    case
        when ordered.is_finished and ordered.first_training_step is not null then 'finished' else ordered.stated_status
    end
        as status,
    set_aside.attempt_id is not null as is_set_aside,
    ordered.attempt_id in (select successions.later_id from successions) as is_restart,
    not is_set_aside and not coalesce(cutoffs.superseded_from_step <= ordered.first_training_step, false) as is_standing
from ordered
left join cutoffs on ordered.attempt_id = cutoffs.attempt_id
left join set_aside on ordered.attempt_id = set_aside.attempt_id
