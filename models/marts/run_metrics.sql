{{ config(materialized='view') }}

select
    run_id,
    metric,
    logged_as,
    logged_keys,
    log_kinds,
    n_points,
    n_non_finite,
    first_step,
    last_step,
    first_non_finite_step
from {{ ref('int_curves') }}
where not is_clock
union all
select
    run_id,
    metric,
    metric as logged_as,
    [metric] as logged_keys,
    ['tokens'] as log_kinds,
    count(*) as n_points,
    count(*) filter (where not isfinite(value)) as n_non_finite,
    min(step) as first_step,
    max(step) as last_step,
    min(step) filter (where not isfinite(value)) as first_non_finite_step
from {{ ref('int_token_metrics') }}
group by run_id, metric
union all
select * from {{ ref('int_derived_curves') }}
