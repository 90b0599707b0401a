{# Which metrics a question is about. A series is one metric of one run. #}
{% macro install_chosen_series() %}

create or replace macro metric_matches(pattern, metric, logged_keys) as
metric = pattern or list_contains(logged_keys, pattern) or (
    regexp_matches(pattern, '[*?[]') and len(list_filter([metric] || logged_keys, lambda _key: _key glob pattern)) > 0
);

-- 1 where higher is better and -1 where lower is. An unknown direction is never guessed.
create or replace macro _direction_sign(direction, higher_is_better, metric) as case
    when direction = 'higher' then 1
    when direction = 'lower' then -1
    when higher_is_better then 1
    when not higher_is_better then -1
    else error('it is not known which way ' || metric || ' improves. Add --direction higher or --direction lower.')
end;

-- The series that names or globs ask for. With none: the headline metrics of an arm that logs a trainer's standard
-- ones, and every metric of any other arm.
create or replace macro _chosen_series(metric_names) as table
with by_default as (
    select run_metrics.*, run_metrics.metric as shown_metric, 1 as metric_place, false as is_exact
    from run_metrics
    inner join runs using (run_id)
    inner join metric_roles using (metric)
    where role != 'sample_size'
    qualify headline_rank is not null or not bool_or(is_standard) over (partition by project, arm)
),

matches as (
    select run_metrics.*, pattern, metric_place, metric = pattern or list_contains(logged_keys, pattern) as is_exact
    from run_metrics, (select unnest(metric_names) as pattern, generate_subscripts(metric_names, 1) as metric_place)
    where metric_matches(pattern, metric, logged_keys)
    qualify is_exact or not bool_or(is_exact) over (partition by pattern)
),

-- A logged key can have a shared name in one run and keep its own in another. It is still one quantity.
renamed as (
    select
        *,
        case
            when is_exact and min(metric) over by_pattern != max(metric) over by_pattern then pattern else metric
        end as shown_metric
    from matches
    window by_pattern as (partition by pattern)
),

named as (
    select * exclude (pattern)
    from renamed
    qualify row_number() over (
        partition by run_id, shown_metric order by metric != shown_metric, metric, is_exact desc, metric_place
    ) = 1
)

from query_table(case when metric_names is null then 'by_default' else 'named' end);

-- The same, less what a glob such as `gsm8k/*` catches beside the results: standard errors, counts and settings.
create or replace macro _chosen_results(metric_names) as table
select series.*
from _chosen_series(metric_names) as series
inner join metric_roles on series.metric = metric_roles.metric
qualify is_exact or role = 'result' or not bool_or(role = 'result') over (partition by metric_place);

-- For a join: beside it, DuckDB would take these two columns for those of another call of `_chosen_series`.
create or replace macro _wanted_series(metric_names) as table
select * exclude (metric_place, is_exact) from _chosen_series(metric_names);

{% endmacro %}
