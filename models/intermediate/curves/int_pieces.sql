with series as (select * from {{ ref('int_series') }}),

keys as (select * from {{ ref('int_keys') }}),

attempts as (select * from {{ ref('int_attempts') }}),

links as (select * from {{ ref('int_log_links') }}),

logs as (select * from {{ ref('int_logs') }}),

cut as (
    select
        attempts.run_id,
        attempts.attempt_id,
        attempts.attempt_number,
        attempts.log_kind,
        attempts.precedence,
        attempts.path,
        attempts.step_basis,
        attempts.from_line,
        attempts.until_line,
        attempts.superseded_from_step,
        attempts.is_set_aside,
        series.* exclude (key, first_value),
        keys.*,
        case when not keys.is_clock then attempts.task end as task,
        -- A score with no step takes that of the checkpoint that it is of.
        case when series.first_step is null and not logs.is_table_row then links.stated_step end as given_step,
        series.first_line >= attempts.from_line and series.last_line < attempts.until_line as is_whole_series
    from series
    inner join attempts on series.log_id = attempts.log_id
    inner join keys on series.key = keys.key
    inner join links on series.log_id = links.log_id
    inner join logs on series.log_id = logs.log_id
    where series.last_line >= attempts.from_line and series.first_line < attempts.until_line
),

-- Files of one run that have row numbers for steps, and the same column, are told apart by their names.
prefixed as (
    select
        *,
        coalesce(
            task,
            case
                when
                    step_basis = 'row_order' and not is_clock
                    and count(distinct parse_filename(path)) over (partition by run_id, key, task, step_basis) > 1
                    then parse_filename(path, true)
            end
        ) as prefix,
        prefix is not null and task is null as is_prefixed_by_file
    from cut
),

run_keys as (
    select distinct run_id, log_kind, key, plain_key, shared_metric, priority, unless_logged
    from prefixed
    where prefix is null
),

-- In a run, a shared name takes one key, though each kind of log may spell that key its own way.
sharers as (
    select
        run_id,
        log_kind,
        key
    from (
        select * from run_keys as own
        where
            shared_metric is not null
            and not exists (
                select 1 from run_keys where run_keys.run_id = own.run_id and run_keys.plain_key = own.unless_logged
            )
        qualify dense_rank() over (partition by run_id, shared_metric order by priority, plain_key) = 1
    )
    qualify row_number() over (partition by run_id, log_kind, shared_metric order by len(key), key) = 1
),

with_names as (
    select
        prefixed.*,
        concat(prefixed.prefix || '/', prefixed.key) as logged_as,
        sharers.key is not null and prefixed.prefix is null as is_shared,
        case
            when is_shared then prefixed.shared_metric
            -- verl gives MLflow mean_at_1 for mean@1, since MLflow takes no @ in a name.
            when prefixed.log_kind = 'mlflow' then regexp_replace(logged_as, '^(val-(?:core|aux)/.*)_at_', '\1@')
            else logged_as
        end as plain_metric
    from prefixed
    left join sharers
        on prefixed.run_id = sharers.run_id and prefixed.log_kind = sharers.log_kind and prefixed.key = sharers.key
),

named as (
    select
        *,
        -- A key that is spelled like a shared name which another key took must not pour into it.
        case
            when not is_shared and bool_or(is_shared) over (partition by run_id, plain_metric)
                then 'logged/' || plain_metric
            else plain_metric
        end as metric
    from with_names
),

ranked as (
    select
        *,
        coalesce(first_step, given_step, -9223372036854775807) as span_start,
        least(coalesce(last_step, given_step, -9223372036854775807), superseded_from_step - 1) as span_end,
        row_number() over (
            partition by run_id, metric
            order by precedence asc, attempt_number desc, stretch desc, first_step desc, key asc
        ) as piece_rank
    from named
    -- Row numbers and W&B's call count stand in for steps only where no log has the real ones.
    qualify
        step_basis in ('logged', 'inferred')
        or not bool_or(step_basis in ('logged', 'inferred') and first_step is not null)
            over (partition by run_id, metric)
),

checked as (
    select
        *,
        n_points > n_steps or first_step is null
        or span_start <= max(span_end) over (
            partition by run_id, metric order by span_start, piece_rank rows between unbounded preceding and 1 preceding
        ) as has_rival
    from ranked
)

select
    run_id,
    hash(run_id) as run_key,
    metric,
    hash(metric) as metric_key,
    logged_as,
    attempt_id,
    log_id,
    log_kind,
    path,
    load_id,
    series_number,
    n_steps,
    is_whole_series,
    from_line,
    until_line,
    given_step,
    superseded_from_step,
    is_set_aside,
    piece_rank,
    higher_is_better,
    is_clock,
    is_timer,
    is_prefixed_by_file,
    is_set_aside or coalesce(last_step >= superseded_from_step, false) as has_superseded,
    coalesce(bool_or(has_rival) over (partition by run_id, metric), false) as is_contested,
    -- Micro-batch rows repeat step after step. A lone repeat is more likely a restart, and a console's a reprint.
    first_step is not null and not is_clock and (
        is_timer
        or (n_steps > 1 and coalesce(n_repeated_steps, n_points - n_steps) * 2 > n_steps)
        or (
            not is_evaluation and (n_points - n_steps) * 3 >= n_steps
            and log_kind in ('wandb', 'wandb_export', 'tensorboard', 'mlflow', 'trainer_state', 'jsonl')
        )
    ) as averages_repeats
from checked
