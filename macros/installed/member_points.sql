{#
The rows of `metrics` for a table of `run_id` and `stored_metric`. A plain join to that view would name all the
store's points first and pick some after. This one picks by their keys, so that only the wanted metrics are read.
The tables are named in full, since a shell looks in its own workspace first.
#}
{% macro install_member_points() %}

create or replace macro _member_points(members) as table
with keyed as materialized (
    select wanted.*, curves.run_key, curves.metric_key
    from query_table(members) as wanted
    inner join "{{ target.database }}".intermediate.int_curves as curves
        on wanted.run_id = curves.run_id and wanted.stored_metric = curves.metric
)

select keyed.* exclude (run_key, metric_key), points.step, points.value
from "{{ target.database }}".intermediate.int_points as points
inner join keyed on points.metric_key = keyed.metric_key and points.run_key = keyed.run_key
union all
select wanted.*, points.step, points.value
from (
    from "{{ target.database }}".intermediate.int_token_metrics
    union all by name
    from "{{ target.database }}".intermediate.int_derived_points
) as points
inner join query_table(members) as wanted on points.run_id = wanted.run_id and points.metric = wanted.stored_metric;

{% endmacro %}
