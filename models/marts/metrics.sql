{{ config(materialized='view') }}

with points as (select * from {{ ref('int_points') }}),

curves as (select * from {{ ref('int_curves') }} where not is_clock)

select
    curves.run_id,
    points.step,
    curves.metric,
    curves.logged_as,
    points.value,
    points.n_logged
from points
inner join curves on points.metric_key = curves.metric_key and points.run_key = curves.run_key
union all
select
    run_id,
    step,
    metric,
    metric as logged_as,
    value,
    1 as n_logged
from {{ ref('int_token_metrics') }}
union all
select
    run_id,
    step,
    metric,
    metric as logged_as,
    value,
    1 as n_logged
from {{ ref('int_derived_points') }}
