{# Each run reduced to one number: the start of every average. #}
{% macro install_seed_readings() %}

-- With `is_selected`, the runs have the column `selected_x`, and `at_step` only says which of them are read.
-- With `folding`, each of `_stretches` is read at one step, and one of those readings holds the whole `stretch`.
create or replace macro _readings_of(
    runs_table, series_table, versus, at_step, last_points, smoothing, x_axis, interpolating, direction,
    is_selected := false, folding := false
) as table
with everyone as (from _members_of(runs_table, series_table, versus, at_step, x_axis)),

placed as (from everyone inner join (select run_id, selected_x from query_table(runs_table)) using (run_id)),

members as (from query_table(case when is_selected then 'placed' else 'everyone' end)),

shaped as (
    from _shaped_curves(
        'members', case when is_selected then 'all' else at_step end, last_points, smoothing, x_axis, interpolating
    )
),

stretches as (from _stretches('shaped', 'members')),

one_step_each as (
    select cohort_id, unnest(member_ids) as member_id, stretch[1].x as x, unnest(stretch[1].scores) as value
    from stretches
),

unfolded as (
    from _read_members(
        'members', case when folding then 'one_step_each' else 'shaped' end,
        case when is_selected then 'selected' else at_step end, x_axis, interpolating, direction
    )
),

folded as (
    select unfolded.*, stretch
    from unfolded
    left join stretches on place = member_ids[1] and coalesce(x, step) = stretch[1].x
),

valued as (from query_table(case when folding then 'folded' else 'unfolded' end)),

noted_smoothing as (
    select valued.* replace (group_notes || note_list([note('not_smoothed', why, null, metric)]) as group_notes)
    from valued
    left join _sparse_cohorts('members', smoothing) using (cohort_id)
)

select * exclude (side_id, cohort_id)
from query_table(case when smoothing > 0 then 'noted_smoothing' else 'valued' end);

create or replace macro _is_valid_reading(
    metric_names, at_step, last_points, smoothing, x_axis, interpolating, averaging, by_keys, selecting, best_of
) as case
    when not (last_points between 1 and 999999) then error('--window must be at least 1, and under a million.')
    when not (smoothing between 0 and 0.999) then error('--smooth must be from 0 to 0.999.')
    when last_points > 1 and smoothing > 0 then error('--window and --smooth both average along the curve. Give one.')
    when x_axis = 'step' and try_cast(at_step as double) % 1 != 0
        then error('--step takes a whole number, unless --x names another axis.')
    when averaging and metric_names is null then error('--average needs --metric, to say what to average.')
    when best_of is not null and by_keys is null
        then error('--best-of needs --by, to say within what to choose, such as --by method or --by project.')
    when selecting is not null and best_of is null and not _selects_step(selecting, at_step)
        then error('--select chooses the step. With it, --step takes only a number: the last step that may be chosen.')
    when interpolating and _selects_step(selecting, at_step)
        then error('--select chooses among logged points, so leave out --interpolate.')
    else true
end;

create or replace macro seed_readings(
    metric_names, in_project := null, in_arm := null, at_step := 'final', last_points := 1, by_keys := null,
    versus := null, smoothing := 0, x_axis := 'step', interpolating := false, direction := null, in_runs := null,
    reference_arm := null, averaging := false, results_only := false, selecting := null, best_of := null,
    metric_groups := null, base_step := null, kept_apart := null, folding := false
) as table
with every_series as (from _chosen_series(metric_names)),

result_series as (from _chosen_results(metric_names)),

shown_series as (from query_table(case when results_only then 'result_series' else 'every_series' end)),

group_parts as (from _group_parts(metric_groups)),

named_series as (from shown_series where metric_names is not null),

-- A metric that is read only for a group has no `metric_place`.
with_parts as (
    from named_series
    union all by name
    select *, metric as shown_metric
    from run_metrics
    semi join group_parts using (metric)
    anti join named_series using (run_id, metric)
),

series as (from query_table(case when metric_groups is null then 'shown_series' else 'with_parts' end)),

candidates as (
    from _grouped_runs(
        in_project, in_arm, case when best_of is null then by_keys else list_concat(by_keys::varchar[], best_of) end,
        versus, in_runs, reference_arm
    )
    where _is_valid_reading(
        coalesce(metric_names, metric_groups), at_step::varchar, last_points, smoothing, x_axis, interpolating,
        averaging, by_keys, selecting, best_of
    )
),

unpooled as (
    from _without_pooling(
        'candidates', 'series', case when selecting is null and best_of is null then kept_apart else 'arms' end
    )
),

selected_runs as (
    from _selected_runs(
        'unpooled', 'series', selecting, by_keys, best_of, at_step::varchar, last_points, smoothing, x_axis,
        interpolating, direction
    )
),

trained_runs as (
    from query_table(case
        when selecting is not null or best_of is not null then 'selected_runs'
        when kept_apart is null or by_keys is null then 'candidates'
        else 'unpooled'
    end)
),

as_read as (
    select *, false as is_reference
    from _readings_of(
        'trained_runs', 'series', versus, at_step::varchar, last_points, smoothing, x_axis, interpolating, direction,
        _selects_step(selecting, at_step::varchar), folding
    )
),

unchosen as (select *, null::varchar as chosen from as_read),

with_choices as (from _noted_choices('as_read', 'selected_runs', selecting, at_step::varchar)),

trained as (from query_table(case when selecting is null and best_of is null then 'unchosen' else 'with_choices' end)),

fixed_runs as (from _grouped_runs(in_project, reference_arm, null, null)),

starting_runs as (
    select * replace (
        'step ' || base_step as group_name, arm || ' ' || label as label,
        count(distinct arm) over (partition by project) as n_arms
    )
    from trained_runs
    where case when reference_arm is null then true else error('give --base-step or --reference, not both.') end
),

reference_runs as (from query_table(case when base_step is null then 'fixed_runs' else 'starting_runs' end)),

-- A fixed model has one score, at whatever step it was logged. What became of a run later does not bear on its start.
with_reference as (
    from trained
    union all by name
    select
        * replace (-place as place, case when base_step is null then run_note else note(null, null) end as run_note),
        true as is_reference
    from _readings_of(
        'reference_runs', 'series', null, coalesce(base_step::varchar, 'last'), 1, 0, 'step', false, null
    )
),

each_metric as (
    select
        each.*, role, higher_is_better, headline_rank, task, peak, suspect_ratio,
        coalesce(divisor, 1) as divisor,
        case when value is not null then settings end as scored_with,
        []::varchar[] as part_of
    from query_table(case when reference_arm is null and base_step is null then 'trained' else 'with_reference' end)
        as each
    left join metric_roles on each.stored_metric = metric_roles.metric
    left join metric_scales on each.run_id = metric_scales.run_id and each.stored_metric = metric_scales.metric
    left join evaluations
        on each.run_id = evaluations.run_id and each.stored_metric = evaluations.metric
        and each.own_step is not distinct from evaluations.step
),

-- In the overall average, a group counts as one metric, and its parts do not count again.
average_parts as (
    select name, name_place, metric, metric as counts_as from group_parts
    union all
    select 'average', 2147483647, metric, coalesce(name, metric)
    from (select distinct metric from result_series where metric_names is not null)
    full join group_parts using (metric)
    where averaging
),

with_averages as (from _with_averages('each_metric', 'average_parts', at_step::varchar))

from query_table(case when averaging or metric_groups is not null then 'with_averages' else 'each_metric' end);

create or replace macro seed_values(
    metric_names, in_project := null, in_arm := null, at_step := 'final', last_points := 1, by_keys := null,
    versus := null, smoothing := 0, x_axis := 'step', interpolating := false, direction := null
) as table
select
    project, arm, metric, step, x, run_id, stored_metric, seed, label, is_baseline, own_step, run_length, status, value,
    is_short, is_lost, run_note.text as note, note_text(group_notes) as arm_note, place
from seed_readings(
    metric_names, in_project, in_arm, at_step, last_points, by_keys, versus, smoothing, x_axis, interpolating, direction
);

{% endmacro %}
