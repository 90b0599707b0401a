{# Each run reduced to one number: the start of every average. #}
{% macro install_seed_readings() %}

create or replace macro _readings_of(
    runs_table, series_table, versus, at_step, last_points, smoothing, x_axis, interpolating, direction
) as table
with listed as (from _members_of(runs_table, series_table, versus)),

members as materialized (
    from _cohorts_of('listed', at_step, last_points > 1 or smoothing > 0 or x_axis != 'step' or interpolating)
),

picked as materialized (
    from _read_curves('members', at_step, last_points, smoothing, x_axis, interpolating, direction)
),

slots as (select cohort_id, slot, min(x) as first_x, max(x) as last_x from picked group by cohort_id, slot),

valued as (
    from members
    left join _cohort_doubts('members') using (cohort_id, is_baseline)
    left join slots using (cohort_id)
    left join picked using (cohort_id, member_id, slot)
),

fated as (from _with_fates('valued', at_step, x_axis)),

noted as (from _with_notes('fated', at_step, x_axis, interpolating)),

noted_smoothing as (
    select noted.* replace (group_notes || note_list([note('not_smoothed', why, null, metric)]) as group_notes)
    from noted
    left join _sparse_cohorts('members', smoothing) using (cohort_id)
)

select
    project,
    cohort_arm as arm,
    metric,
    case when x_axis = 'step' and first_x = last_x then try_cast(last_x as bigint) end as step,
    case when x_axis != 'step' and first_x = last_x then last_x end as x,
    run_id,
    stored_metric,
    seed,
    label,
    is_baseline,
    case when x_axis = 'step' then try_cast(final.x as bigint) end as own_step,
    run_length,
    status,
    value,
    is_short and status != 'running' as is_short,
    _is_lost(fate) as is_lost,
    fate,
    stored_metric is not null and not is_read as is_left_out,
    run_note,
    group_notes,
    coalesce(doubts, []) as doubts,
    member_id as place,
    metric_place
from query_table(case when smoothing > 0 then 'noted_smoothing' else 'noted' end) as final;

create or replace macro _is_valid_reading(metric_names, at_step, last_points, smoothing, x_axis, averaging) as case
    when last_points < 1 then error('--window must be at least 1.')
    when not (smoothing between 0 and 0.999) then error('--smooth must be from 0 to 0.999.')
    when last_points > 1 and smoothing > 0 then error('--window and --smooth both average along the curve. Give one.')
    when x_axis = 'step' and try_cast(at_step as double) % 1 != 0
        then error('--step takes a whole number, unless --x names another axis.')
    when averaging and metric_names is null then error('--average needs --metric, to say what to average.')
    else true
end;

create or replace macro seed_readings(
    metric_names, in_project := null, in_arm := null, at_step := 'common', last_points := 1, by_keys := null,
    versus := null, smoothing := 0, x_axis := 'step', interpolating := false, direction := null, in_runs := null,
    reference_arm := null, averaging := false, results_only := false
) as table
with every_series as (from _chosen_series(metric_names)),

result_series as (from _chosen_results(metric_names)),

series as materialized (from query_table(case when results_only then 'result_series' else 'every_series' end)),

trained_runs as materialized (
    from _grouped_runs(in_project, in_arm, by_keys, versus, in_runs, reference_arm)
    where _is_valid_reading(metric_names, at_step, last_points, smoothing, x_axis, averaging)
),

trained as (
    select *, false as is_reference
    from _readings_of(
        'trained_runs', 'series', versus, at_step::varchar, last_points, smoothing, x_axis, interpolating, direction
    )
),

reference_runs as materialized (from _grouped_runs(in_project, reference_arm, null, null)),

-- A fixed model has one score, at whatever step it was logged.
with_reference as (
    from trained
    union all
    select *, true from _readings_of('reference_runs', 'series', null, 'last', 1, 0, 'step', false, null)
),

each_metric as (
    select each.*, role, higher_is_better, headline_rank, case when value is not null then settings end as scored_with
    from query_table(case when reference_arm is null then 'trained' else 'with_reference' end) as each
    left join metric_roles on each.stored_metric = metric_roles.metric
    left join evaluations
        on each.run_id = evaluations.run_id and each.stored_metric = evaluations.metric
        and each.own_step is not distinct from evaluations.step
),

with_average as (from _with_average('each_metric', 'result_series', at_step::varchar))

from query_table(case when averaging then 'with_average' else 'each_metric' end);

create or replace macro seed_values(
    metric_names, in_project := null, in_arm := null, at_step := 'common', last_points := 1, by_keys := null,
    versus := null, smoothing := 0, x_axis := 'step', interpolating := false, direction := null
) as table
select
    project, arm, metric, step, x, run_id, stored_metric, seed, label, is_baseline, own_step, run_length, status, value,
    is_short, is_lost, run_note.text as note, note_text(group_notes) as arm_note, place
from seed_readings(
    metric_names, in_project, in_arm, at_step, last_points, by_keys, versus, smoothing, x_axis, interpolating, direction
);

{% endmacro %}
