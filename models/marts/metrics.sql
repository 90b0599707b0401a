with curves as not materialized (
    select run_key, metric_key, run_id, metric, logged_as from {{ ref('int_curves') }} where not is_clock
)

select
    run_id,
    step,
    metric,
    logged_as,
    value,
    n_logged
from ({{ curve_points('curves', is_view=true, is_picked=false) }})
{% for computed in ['int_token_metrics', 'int_derived_points'] %}
    union all
    select run_id, step, metric, metric as logged_as, value, 1 as n_logged from {{ ref(computed) }}
{% endfor %}
