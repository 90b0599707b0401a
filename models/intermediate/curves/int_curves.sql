{{ config(materialized='by_run') }}

with pieces as (select * from {{ ref('int_pieces') }} where run_key in ({{ changed_runs() }})),

points as (select * from {{ ref('int_points') }} where run_key in ({{ changed_runs() }})),

names as (
    select
        run_key,
        metric_key,
        any_value(run_id) as run_id,
        any_value(metric) as metric,
        arg_min(logged_as, piece_rank) as logged_as,
        list_sort(list(distinct logged_as)) as logged_keys,
        list_sort(list(distinct log_kind)) as log_kinds,
        arg_min(higher_is_better, piece_rank) as higher_is_better,
        bool_or(is_timer) as is_timer,
        bool_or(is_clock) as is_clock
    from pieces
    group by run_key, metric_key
),

extents as (
    select
        run_key,
        metric_key,
        count(*) as n_points,
        sum((not isfinite(value))::integer)::bigint as n_non_finite,
        min(step) as first_step,
        max(step) as last_step,
        bit_xor(hash(step)) as steps_digest,
        min(case when not isfinite(value) then step end) as first_non_finite_step
    from points
    group by run_key, metric_key
)

select
    names.*,
    extents.* exclude (run_key, metric_key)
from names
inner join extents on names.run_key = extents.run_key and names.metric_key = extents.metric_key
