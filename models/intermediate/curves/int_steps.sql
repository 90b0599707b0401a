{{ config(materialized='by_run') }}

{% set columns = step_columns() + ['_timestamp', '_runtime'] %}

with points as not materialized (
    select * from {{ ref('int_points') }} where run_key in ({{ changed_runs() }}) and step is not null
),

versions as (select * from {{ ref('int_run_versions') }}),

seams as (
    select distinct
        run_id,
        first_training_step as step
    from {{ ref('int_attempts') }}
    where is_restart and is_standing
),

-- Most of a run's metrics are logged at the same steps, so one of each such set is enough to list them.
distinct_curves as (
    select
        run_key,
        min(metric_key) as metric_key
    from {{ ref('int_curves') }}
    where run_key in ({{ changed_runs() }})
    group by run_key, n_points, steps_digest
),

all_steps as (select distinct run_key, step from points semi join distinct_curves using (run_key, metric_key)),

-- Points lie in order of metric, so a join for each reads only its own, in half the time that a pivot takes.
shared as (
    select
        {% for metric in columns %}
            of_{{ metric }}.value as {{ metric }},
        {% endfor %}
        all_steps.run_key,
        all_steps.step
    from all_steps
    {% for metric in columns %}
        left join points as of_{{ metric }}
            on
                all_steps.run_key = of_{{ metric }}.run_key and all_steps.step = of_{{ metric }}.step
                and of_{{ metric }}.metric_key = hash('{{ metric }}')
    {% endfor %}
),

paced as (
    select
        shared.*,
        versions.run_id,
        seams.step is not null as is_seam,
        shared.step - lag(shared.step, 1, least(shared.step - 1, 0)) over by_step as n_steps,
        shared._runtime - lag(shared._runtime ignore nulls) over by_step as runtime_gain,
        shared._timestamp - lag(shared._timestamp ignore nulls) over by_step as clock_gain
    from shared
    inner join versions on shared.run_key = versions.run_key
    left join seams on versions.run_id = seams.run_id and shared.step = seams.step
    window by_step as (partition by shared.run_key order by shared.step)
),

counters as (
    select
        run_key,
        step,
        num_tokens,
        lag(num_tokens) over by_step as tokens_before,
        step - lag(step, 1, 0) over by_step as n_steps,
        n_seams > lag(n_seams) over by_step as follows_seam
    from (
        select
            *,
            sum(is_seam::integer) over (partition by run_key order by step) as n_seams
        from paced
    )
    where isfinite(num_tokens)
    window by_step as (partition by run_key order by step)
),

-- Some trainers count tokens from 0 again after a resume, and others go on. A count that restarted is nearer to what
-- its steps should add than its gain is. Its fall alone would miss a resume near the start.
restarts as (
    select
        *,
        n_steps * lag(
            case when num_tokens > tokens_before then num_tokens - tokens_before else num_tokens end
            / greatest(n_steps, 1)
        ) over (partition by run_key order by step) as expected_gain,
        (follows_seam or num_tokens < tokens_before) and num_tokens - tokens_before / 2 < expected_gain as is_restart
    from counters
),

stitched as (
    select
        run_key,
        step,
        num_tokens + sum(case when is_restart then tokens_before else 0 end) over by_step as counted_tokens
    from restarts
    window by_step as (partition by run_key order by step)
),

paces as (
    select
        run_key,
        median(clock_gain / n_steps) filter (where not is_seam) as usual_pace,
        count(_runtime) > 0 as has_runtime,
        count(_timestamp) > 1 as has_clock
    from paced
    group by run_key
),

-- Time in the queue between two attempts is not training time.
timed as (
    select
        paced.*,
        stitched.counted_tokens,
        case
            when
                paces.has_runtime
                then case when paced.runtime_gain >= 0 then paced.runtime_gain else paced._runtime end
            when paces.has_clock and paced._timestamp is not null
                then case
                    when paced.is_seam or not coalesce(paced.clock_gain >= 0, false)
                        then paces.usual_pace * (paced.n_steps - (paced.step = 0)::integer)
                    else paced.clock_gain
                end
            when not paces.has_clock then paced.step_time_s * paced.n_steps
        end as seconds
    from paced
    inner join paces on paced.run_key = paces.run_key
    left join stitched on paced.run_key = stitched.run_key and paced.step = stitched.step
)

select
    run_key,
    run_id,
    step,
    {{ utc_timestamp('_timestamp') }} as logged_at,
    -- Summed as decimals, since a window adds floats in an order that depends on the other runs in the build.
    case when seconds is not null then sum(try_cast(seconds as decimal(18, 6))) over by_step end::double as elapsed_s,
    -- Tokens a step add up to the total only if every step's were logged.
    coalesce(
        counted_tokens,
        case
            when step_tokens is not null and count(step_tokens) over by_step >= step then sum(step_tokens) over by_step
        end
    ) as total_tokens,
    {{ step_columns() | join(', ') }}
from timed
window by_step as (partition by run_key order by step rows unbounded preceding)
