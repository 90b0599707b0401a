{{ config(materialized='table') }}

with units as (select * from {{ source('lake', 'settings') }} where kind = 'unit'),

stated as (
    select
        roles.metric,
        -- A score that may be no share at all must differ by more to be in doubt.
        case roles.scale when 'share' then 5 when 'unknown' then 20 end as suspect_ratio,
        arg_max(units.value, units.rank) as unit
    from {{ ref('metric_roles') }} as roles
    left join units on regexp_matches(roles.metric, units.regex)
    group by roles.metric, roles.scale
),

curves as (
    select
        curves.run_id,
        curves.metric,
        curves.max_value,
        stated.unit,
        stated.suspect_ratio,
        case stated.unit
            when 'fraction' then curves.max_value > 1.000001
            when 'percent' then bool_or(stated.unit = 'fraction') over (partition by runs.project)
            else false
        end as is_converted
    from {{ ref('int_curves') }} as curves
    inner join stated on curves.metric = stated.metric
    inner join {{ ref('runs') }} as runs on curves.run_id = runs.run_id
    where stated.unit is not null or stated.suspect_ratio is not null
)

select
    run_id,
    metric,
    case when is_converted then 100 else 1 end as divisor,
    case when is_converted or unit = 'fraction' then 1 when unit = 'percent' then 100 else max_value end as peak,
    coalesce(suspect_ratio, 5) as suspect_ratio
from curves
