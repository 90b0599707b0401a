select
    runs.project,
    runs.arm,
    runs.seed,
    metrics.run_id,
    metrics.metric,
    metrics.step,
    metrics.value
from {{ ref('metrics') }} as metrics
inner join {{ ref('runs') }} as runs on metrics.run_id = runs.run_id
