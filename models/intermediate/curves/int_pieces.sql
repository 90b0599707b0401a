{{ config(materialized='by_run') }}
-- depends_on: {{ ref('int_run_versions') }}

with series as (
    select
        *,
        n_points > n_steps or first_step is null as has_own_rivals
    from {{ ref('int_named_series') }}
),

-- Most curves are one series. They are kept out of the windows below, which are slow.
joined_curves as (select run_id, metric from series group by run_id, metric having count(*) > 1),

-- A curve is put together from pieces: a metric's points in one attempt's log. `place` puts them in order of trust,
-- by the kind of log and then with the latest attempt first.
placed as (
    select
        *,
        coalesce(first_step, given_step, -9223372036854775807) as span_start,
        least(coalesce(last_step, given_step, -9223372036854775807), superseded_from_step - 1) as span_end,
        row_number() over (
            partition by run_id, metric
            order by precedence asc, attempt_number desc, stretch desc, first_step desc, key asc
        ) as place
    from series
    semi join joined_curves using (run_id, metric)
    -- Row numbers and W&B's call count stand in for steps only where no log has the real ones.
    qualify
        (
            step_basis in ('logged', 'inferred')
            or not bool_or(step_basis in ('logged', 'inferred') and first_step is not null)
                over (partition by run_id, metric)
        )
        -- The mean of dumped generations stands in only for a curve that no log has.
        and (log_kind != 'samples' or bool_and(log_kind = 'samples') over (partition by run_id, metric))
),

-- Where pieces give one step a value, the lowest rank wins. Evaluations of one checkpoint under equal settings share
-- a rank, and are averaged. So do the files that a layout calls repeats.
ranked as (
    select
        *,
        case
            when repeat is not null then min(place) over (partition by run_id, metric, given_step, repeat is null)
            when evaluation_settings is null then place
            else min(place) over (
                partition by
                    run_id, metric, given_step, evaluation_settings, parse_filename(rtrim(evaluated_model, '/'))
            )
        end as piece_rank
    from placed
),

-- A piece has a rival if it repeats a step, or if its steps overlap another piece's. Only such curves need choices.
checked as (
    select
        *,
        has_own_rivals or span_start <= max(span_end) over (
            partition by run_id, metric order by span_start, place rows between unbounded preceding and 1 preceding
        ) as has_rival
    from ranked
),

pieces as (
    select
        *,
        coalesce(bool_or(has_rival) over (partition by run_id, metric), false) as is_contested
    from checked
    union all by name
    select
        *,
        1 as place,
        1 as piece_rank,
        has_own_rivals as is_contested
    from series
    anti join joined_curves using (run_id, metric)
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
    key_code,
    first_step,
    last_step,
    n_steps,
    max_value,
    last_value,
    steps_digest,
    is_whole_series,
    from_line,
    until_line,
    given_step,
    superseded_from_step,
    is_set_aside,
    step_offset,
    place,
    piece_rank,
    clock,
    evaluation_task,
    evaluation_settings,
    n_points > n_steps as has_repeats,
    higher_is_better,
    is_clock,
    is_timer,
    is_evaluation,
    holds_repeats,
    key,
    repeat is not null as is_repeat,
    is_set_aside or coalesce(coalesce(last_step, given_step) >= superseded_from_step, false) as has_superseded,
    is_contested,
    -- The other pieces are read where they lie in the lake.
    is_contested or not is_whole_series or step_offset != 0 or key_code is null as is_copied,
    -- Rows that repeat step after step are micro-batches, and are averaged. A step that is repeated only now and then
    -- is more likely a restart, so its last value is used.
    holds_repeats or repeat is not null or evaluation_settings is not null
    or first_step is not null and not is_clock and (
        is_timer
        or (n_steps > 1 and coalesce(n_repeated_steps, n_points - n_steps) * 2 > n_steps)
        or (
            not is_evaluation and (n_points - n_steps) * 3 >= n_steps
            and log_kind in (
                'wandb', 'wandb_server', 'wandb_export', 'tensorboard', 'mlflow', 'trackio', 'trainer_state', 'jsonl'
            )
        )
    ) as averages_repeats
from pieces
