with logs as (select * from {{ ref('int_logs') }}),

keys as (select * from {{ ref('int_keys') }}),

series as (
    select
        series.*,
        keys.is_training and series.first_step is not null as is_training,
        keys.plain_key
    from {{ ref('int_series') }} as series
    inner join keys on series.key = keys.key
),

-- A training metric whose step goes backwards starts an attempt. Other training metrics go backwards on the same
-- line or soon after, so a turn counts only if its metric has logged since the last turn of any.
turns as (
    select
        log_id,
        first_line,
        lag(last_line) over (partition by log_id, key order by stretch) as line_before
    from series
    where is_training
    qualify stretch > 0
),

starts as (
    select
        log_id,
        first_line as from_line
    from (
        select
            log_id,
            first_line,
            max(line_before) as line_before
        from turns
        group by log_id, first_line
    )
    qualify line_before >= lag(first_line, 1, 0) over (partition by log_id order by first_line)
    union all
    select
        log_id,
        0 as from_line
    from logs
),

bounds as (
    select
        log_id,
        from_line,
        row_number() over (partition by log_id order by from_line) - 1 as segment,
        lead(from_line, 1, 9223372036854775807) over (partition by log_id order by from_line) as until_line
    from starts
),

overlapping as (
    select
        bounds.*,
        series.* exclude (log_id),
        series.first_line >= bounds.from_line as starts_here,
        series.last_line < bounds.until_line as ends_here
    from bounds
    inner join series on bounds.log_id = series.log_id
    where series.last_line >= bounds.from_line and series.first_line < bounds.until_line
),

extents as (
    select
        log_id,
        segment,
        min(first_step) filter (where starts_here) as first_step,
        max(last_step) filter (where ends_here) as last_step,
        min(first_step) filter (where starts_here and is_training) as first_training_step,
        max(last_step) filter (where ends_here and is_training) as last_training_step,
        min((last_step - first_step) / (n_steps - 1)) filter (where is_training and n_steps > 1) as logging_interval,
        min(first_value) filter (where starts_here and key = '_timestamp' and isfinite(first_value)) as first_logged_at,
        list(distinct plain_key order by plain_key) filter (where is_training) as training_keys
    from overlapping
    group by log_id, segment
)

select
    bounds.*,
    left(md5(bounds.log_id || '/' || bounds.segment), 12) as attempt_id,
    bounds.until_line = 9223372036854775807 as is_last_segment,
    extents.log_id is not null as has_points,
    coalesce(extents.first_step, case when logs.log_kind = 'tokens' then logs.first_step end) as first_step,
    coalesce(extents.last_step, case when logs.log_kind = 'tokens' then logs.last_step end) as last_step,
    case when logs.log_kind = 'tokens' then logs.first_step else extents.first_training_step end as first_training_step,
    case when logs.log_kind = 'tokens' then logs.last_step else extents.last_training_step end as last_training_step,
    case when logs.log_kind = 'tokens' then ['tokens'] else coalesce(extents.training_keys, []) end as training_keys,
    coalesce(extents.first_training_step, logs.first_step) <= greatest(1, ceil(extents.logging_interval))
        as starts_at_beginning,
    case
        when bounds.segment = 0 then coalesce(logs.started_at, extents.first_logged_at) else extents.first_logged_at
    end
        as started_at
from bounds
inner join logs on bounds.log_id = logs.log_id
left join extents on bounds.log_id = extents.log_id and bounds.segment = extents.segment
