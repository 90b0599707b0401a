{#
The rows of `metrics` for a table of `run_id` and `stored_metric`, in the unit that warehouse.toml states. A plain join
to that view would name all the store's points first and pick some after. This one reads only the wanted metrics.
The tables are named in full, since a shell looks in its own workspace first.
#}
{% macro install_member_points() %}

create or replace macro _member_points(members) as table
with with_units as (
    select wanted.*, coalesce(scales.divisor, 1) as per_unit
    from query_table(members) as wanted
    left join metric_scales as scales on wanted.run_id = scales.run_id and wanted.stored_metric = scales.metric
),

keyed as (
    select wanted.*, curves.run_key, curves.metric_key
    from with_units as wanted
    inner join "{{ target.database }}".intermediate.int_curves as curves
        on wanted.run_id = curves.run_id and wanted.stored_metric = curves.metric
)

select * exclude (run_key, metric_key, per_unit, n_logged) replace (value / per_unit as value)
from ({{ curve_points('keyed', schema='"' ~ target.database ~ '".intermediate') }})
union all
select wanted.* exclude (per_unit), points.step, points.value / per_unit
from (
    from "{{ target.database }}".intermediate.int_token_metrics
    union all by name
    from "{{ target.database }}".intermediate.int_derived_points
) as points
inner join with_units as wanted on points.run_id = wanted.run_id and points.metric = wanted.stored_metric;

-- Each member's last point, from its curve's summary. A curve with a final score, a derived one and one of tokens have none.
create or replace macro _last_points(members) as table
select wanted.*, curves.last_step as step, curves.last_value / coalesce(scales.divisor, 1) as value
from query_table(members) as wanted
inner join "{{ target.database }}".intermediate.int_curves as curves
    on wanted.run_id = curves.run_id and wanted.stored_metric = curves.metric
left join metric_scales as scales on wanted.run_id = scales.run_id and wanted.stored_metric = scales.metric
where curves.last_value is not null;

{% endmacro %}
