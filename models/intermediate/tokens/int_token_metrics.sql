{{ empty_without(ref('int_logprob_steps')) }}

-- A step that lacks some ranks would pass for a whole one among other seeds, so it gives no point.
with steps as (
    select * rename (mean_logprob as mean) from {{ ref('int_logprob_steps') }}
    where is_complete and step is not null
),

points as (
    select
        run_id,
        step,
        'logprob/' || figure as metric,
        value
    from steps
    unpivot (value for figure in (mean, mean_abs_diff, max_abs_diff, k1, k3, chi2, ess, ppl_ratio, clip_fraction))
)

select points.*
from points
anti join {{ ref('int_curves') }} as curves on points.run_id = curves.run_id and points.metric = curves.metric
order by points.metric, points.run_id, points.step
