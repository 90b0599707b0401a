{#
Who takes part in an average. A cohort is the runs that are read at one step: an arm's seeds for one metric, and in a
comparison the baseline's seeds too.

`query_table(case ... end)` picks one CTE by name. DuckDB binds only the CTEs that are read, so an option that is
off costs nothing. Parameters avoid the names of columns, which they would hide.
#}
{% macro install_seed_members() %}

create or replace macro run_label(seed, run_name, run_id) as coalesce('seed ' || seed, run_name, run_id);

create or replace macro _short_label(label) as regexp_replace(label, '^seed ', '');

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

-- Config keys and the columns of `runs`, with numbers spelled one way, so that 0.0 and 0.00 are one setting.
create or replace macro _run_settings() as table
with stated as (
    select run_id, key, value, value_num, 2 as precedence from run_config
    union all
    select run_id, key, value, null, 1
    from (select columns(*)::varchar from runs) unpivot (value for key in (columns(* exclude (run_id))))
)

select
    run_id,
    key,
    case when abs(value_num) < 1e15 then regexp_replace(value_num::varchar, '\.0$', '') else value end as value
from stated
qualify row_number() over (partition by run_id, key order by precedence) = 1;

create or replace macro _known_setting(wanted) as (
    select case
        when bool_or(known.key = wanted) then wanted
        else error(concat(
            'no config key or column of runs is named ', wanted, '. Nearest: ', array_to_string(list(
                known.key
                order by not contains(known.key, wanted), -jaro_winkler_similarity(known.key, wanted), known.key
            )[:3], ', '), '.'
        ))
    end
    from (select key from run_config union select column_name from (describe runs)) as known
);

-- `wanted` is one name or a list of them. Its type tells which, since a name can look like a list.
create or replace macro _is_among(name, wanted) as case
    when ends_with(typeof(wanted), ']') then list_contains(try_cast(wanted as varchar[]), name)
    else name = wanted::varchar
end;

create or replace macro _grouped_runs(in_project, in_arm, by_keys, versus) as table
with by_arm as (
    select *, arm as group_name from runs
    where (in_project is null or project = in_project) and (in_arm is null or _is_among(arm, in_arm) or arm = versus)
),

wanted_keys as (select _known_setting(name) as key, place from unnest(by_keys) with ordinality as listed (name, place)),

by_setting as (
    select by_arm.* replace (named.group_name as group_name)
    from by_arm
    inner join (
        select
            by_arm.run_id,
            string_agg(wanted_keys.key || coalesce('=' || settings.value, ' unset'), ', ' order by place) as group_name
        from by_arm
        cross join wanted_keys
        left join _run_settings() as settings on by_arm.run_id = settings.run_id and wanted_keys.key = settings.key
        group by by_arm.run_id
    ) as named on by_arm.run_id = named.run_id
),

grouped as (from query_table(case when by_keys is null then 'by_arm' else 'by_setting' end)),

labelled as (
    select
        *,
        count(distinct arm) over (partition by project, group_name) as n_arms,
        concat(case when n_arms > 1 then arm || ' ' end, run_label(seed, run_name, run_id)) as plain_label
    from grouped
)

select *, case when count(*) over namesakes > 1 then plain_label || ' ' || run_id else plain_label end as label
from labelled
window namesakes as (partition by project, group_name, _short_label(plain_label));

-- The series that names or globs ask for; with none, the headline metrics, or all those of an arm that has none.
create or replace macro _wanted_series(metric_names) as table
with headline as (
    select run_metrics.*, run_metrics.metric as shown_metric
    from run_metrics
    inner join runs using (run_id)
    inner join metric_catalog using (metric)
    -- A results table's sample sizes are no result.
    where not regexp_matches(metric, '(^|/)(n|num)_(samples|examples|problems|questions)$')
    qualify headline_rank is not null or count(headline_rank) over (partition by project, arm) = 0
),

matches as (
    select run_metrics.*, pattern, metric = pattern or list_contains(logged_keys, pattern) as is_exact
    from run_metrics, unnest(metric_names) as asked (pattern)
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
    select distinct on (run_id, shown_metric) * exclude (pattern, is_exact)
    from renamed
    order by run_id, shown_metric, metric != shown_metric, metric
)

from query_table(case when metric_names is null then 'headline' else 'named' end);

create or replace macro _seed_members(metric_names, in_project, in_arm, by_keys, versus) as table
with grouped_runs as materialized (from _grouped_runs(in_project, in_arm, by_keys, versus)),

series as materialized (from _wanted_series(metric_names)),

arm_metrics as (select distinct project, group_name, shown_metric from series inner join grouped_runs using (run_id)),

measured as (
    select
        grouped_runs.project,
        grouped_runs.group_name,
        grouped_runs.arm as run_arm,
        arm_metrics.shown_metric as metric,
        series.metric as stored_metric,
        grouped_runs.run_id, seed, label, status, n_arms, n_restarts, diverged_at_step,
        series.last_step, series.n_non_finite, series.first_non_finite_step,
        greatest(grouped_runs.last_step, series.last_step) as run_length,
        max(case when series.metric is not null then run_length end) over arm_metric as longest_run,
        max(series.last_step) over arm_metric as furthest_step,
        run_length - series.last_step as silent_steps,
        max(coalesce((series.last_step - series.first_step) / nullif(series.n_points - 1, 0), series.last_step))
            filter (series.last_step > 0) over arm_metric as logging_interval
    from grouped_runs
    inner join arm_metrics using (project, group_name)
    left join series on grouped_runs.run_id = series.run_id and arm_metrics.shown_metric = series.shown_metric
    window arm_metric as (partition by grouped_runs.project, grouped_runs.group_name, arm_metrics.shown_metric)
),

-- Length is the run's, since a rarely logged metric says little about it. But a metric can also stop while its run
-- goes on, as when a logger drops NaN, and must not drag the other seeds back with it. A seed that stops after half
-- way is still read, but is named. Time-capped seeds end within a tenth of each other, and are not.
judged as (
    select
        *,
        coalesce(run_length < longest_run / 2, false) as ended_early,
        coalesce(last_step < furthest_step / 2 and silent_steps >= logging_interval, false) as fell_silent,
        ended_early or fell_silent as is_short,
        coalesce(run_length < 0.9 * longest_run, false) as is_behind,
        coalesce(
            last_step < furthest_step
            and silent_steps >= logging_interval * case when last_step <= 0.9 * furthest_step then 1 else 5 end,
            false
        ) as stopped_logging
    from measured
),

alone as (select *, group_name as cohort_arm, false as is_baseline from judged),

with_baseline as (
    select * from alone where group_name != versus
    union all
    select judged.*, arm_metrics.group_name, true
    from judged
    inner join arm_metrics on judged.project = arm_metrics.project and judged.metric = arm_metrics.shown_metric
    where judged.group_name = versus and arm_metrics.group_name != versus
)

select
    *,
    dense_rank() over in_order::integer as cohort_id,
    row_number() over (order by project, cohort_arm, metric, is_baseline, run_arm, seed, label)::integer as member_id
from query_table(case when versus is null then 'alone' else 'with_baseline' end)
window in_order as (order by project, cohort_arm, metric);

{% endmacro %}
