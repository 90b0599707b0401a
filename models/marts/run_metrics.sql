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
select * from {{ ref('int_computed_curves') }}
