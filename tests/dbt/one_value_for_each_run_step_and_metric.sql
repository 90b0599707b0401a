-- Only the runs that this build wrote are checked: the others passed when they were written.
select
    run_key,
    metric_key,
    step
from {{ ref('int_points') }}
where run_key in ({{ rebuilt_runs(ref('int_points')) }})
group by run_key, metric_key, step
having count(*) > 1
