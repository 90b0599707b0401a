select
    run_id,
    metric,
    step,
    training_step
from {{ ref('int_clock_steps') }}
