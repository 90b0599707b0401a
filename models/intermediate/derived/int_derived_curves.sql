select
    run_id,
    metric,
    metric as logged_as,
    [metric] as logged_keys,
    ['derived'] as log_kinds,
    count(*) as n_points,
    count(*) filter (where not isfinite(value)) as n_non_finite,
    min(step) as first_step,
    max(step) as last_step,
    min(step) filter (where not isfinite(value)) as first_non_finite_step
from {{ ref('int_derived_points') }}
group by run_id, metric
order by metric, run_id
