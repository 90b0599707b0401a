{# The rows of `run_metrics` for points that were computed, and not logged. `kind` says from what. #}
{% macro computed_curves(points, kind) %}
select
    run_id,
    metric,
    metric as logged_as,
    [metric] as logged_keys,
    ['{{ kind }}'] as log_kinds,
    count(*) as n_points,
    count(*) filter (where not isfinite(value)) as n_non_finite,
    min(step) as first_step,
    max(step) as last_step,
    min(step) filter (where not isfinite(value)) as first_non_finite_step
from {{ points }}
group by run_id, metric
{% endmacro %}
