{# Choices made on one metric: each seed's step (`--select`), and each group's value of a config key (`--best-of`). #}
{% macro install_seed_selection() %}

create or replace macro _selects_step(selecting, at_step) as
selecting is not null and (at_step = 'final' or try_cast(at_step as double) is not null);

-- The runs, unless a group has one metric from runs that are not seeds of one mean. `kept_apart` says what tells those:
-- their `arms`, or only their `learning rates`.
create or replace macro _without_pooling(runs_table, series_table, kept_apart) as table
with rates as (
    select run_id, string_agg(distinct value_num::varchar, ' and ' order by value_num::varchar) as rate
    from run_config
    where regexp_matches(key, '(^|[._/])(lr|learning_rate)$')
    group by run_id
),

groups as (
    select group_name, list_sort(list_distinct(list(case when kept_apart = 'arms' then arm else rate end))) as kinds
    from query_table(runs_table)
    inner join query_table(series_table) using (run_id)
    left join rates using (run_id)
    group by project, group_name, shown_metric
    having count(distinct arm) > 1 and len(kinds) > 1
)

from query_table(runs_table)
where (
    select case when count(*) = 0 then true else error(
        min(group_name || ' holds the ' || kept_apart || ' ' || _first_few(kinds, 3))
        || ', whose runs are not seeds of one mean. Add --best-of for each key in which they differ, '
        || 'or choose runs with --runs or --project. To average them all the same, use `query sweep --x KEY --pool`.'
    ) end
    from groups
);

-- Each run's `merit` on the one metric of `series_table`, higher being better, and the place `x` where it has it.
-- With `at_peak` that is its best place within the budget, which is `at_step` or else where a plain reading would be.
create or replace macro _merits(
    runs_table, series_table, reported_table, at_step, at_peak, last_points, smoothing, x_axis, interpolating, direction
) as table
with rivals as (
    -- --direction is about the reported metrics. It tells of this one only if it is among them, or is unknown.
    select
        *,
        _direction_sign(
            case
                when higher_is_better is null or stored_metric in (select metric from query_table(reported_table))
                    then direction
            end,
            higher_is_better, metric
        ) as sign
    from _members_of(runs_table, series_table, null, at_step, x_axis)
    where is_read
),

rival_curves as (
    from _shaped_curves(
        'rivals', case when at_peak then 'all' else at_step end, last_points, smoothing, x_axis, interpolating
    )
),

budgets as (
    select
        member_id, sign,
        coalesce(
            try_cast(at_step as double),
            case when x_axis = 'step' then final_step else min(last_x) over (partition by cohort_id) end,
            'infinity'
        ) as budget
    from (select member_id, max(x) as last_x from rival_curves group by member_id)
    inner join rivals using (member_id)
),

merit_curves as (
    select rival_curves.* replace (sign * value as value)
    from rival_curves
    inner join budgets using (member_id)
    where not at_peak or x <= budget or (isinf(x) and at_step = 'final')
)

select run_id, x, sign, value as merit
from _picked_points('merit_curves', 'rivals', case when at_peak then 'peak' else at_step end, x_axis, 'higher')
inner join rivals using (member_id)
where isfinite(value);

-- The rows of `candidate_table`, which is grouped by `by_keys` and `best_of` together, that are kept, regrouped by
-- `by_keys`. They gain the `chosen` values, the place `selected_x`, and what the notes need.
create or replace macro _selected_runs(
    candidate_table, reported_table, selecting, by_keys, best_of, at_step, last_points, smoothing, x_axis,
    interpolating, direction
) as table
with named_series as (from _chosen_series([selecting])),

judged_series as (
    from query_table(case when selecting is null then reported_table else 'named_series' end)
),

judged_by as (
    select
        case
            when count(distinct shown_metric) > 1 then error(
                'a choice is made on one metric, and this names several ('
                || _first_few(list_sort(list(distinct shown_metric)), 3) || '). Name one with --select.'
            )
            when count(*) = 0 then error('none of these runs logged the metric to choose on. Name one with --select.')
            else min(shown_metric)
        end as selected_on,
        list(distinct metric) as selecting_metrics
    from judged_series
    semi join query_table(candidate_table) using (run_id)
),

merits as (
    from _merits(
        candidate_table, 'judged_series', reported_table, replace(at_step, 'all', 'final'),
        _selects_step(selecting, replace(at_step, 'all', 'final')), last_points, smoothing, x_axis, interpolating,
        direction
    )
),

marked as (
    select *, list_avg(list_sort(list(merit) over (partition by project, group_name))) as mean_merit
    from query_table(candidate_table)
    left join (select run_id, x as selected_x, sign, merit from merits) using (run_id)
    cross join judged_by
    qualify bool_or(run_id in (select run_id from query_table(reported_table))) over (partition by project)
),

as_grouped as (select *, null::varchar as chosen, 1 as n_candidates from marked),

mixed_groups as (
    select project, whole.name as mixed_name
    from marked
    inner join _setting_names(by_keys) as whole using (run_id)
    inner join judged_series using (run_id)
    inner join metric_scales using (run_id, metric)
    where merit is not null
    group by project, whole.name
    having _mixes_scales(peak, suspect_ratio) and count(distinct group_name) > 1
),

best_of_each as (
    select
        marked.* replace (whole.name as group_name),
        own.name as chosen,
        count(distinct own.name) over (partition by project, whole.name) as n_candidates
    from marked
    inner join _setting_names(by_keys) as whole using (run_id)
    inner join _setting_names(best_of) as own using (run_id)
    qualify case
        when (project, whole.name) in (select (project, mixed_name) from mixed_groups)
            then error(_about_scales('--best-of cannot choose on ' || selected_on || ', as its runs seem') || '.')
        when n_candidates > 1 and count(mean_merit) over (partition by project, whole.name) = 0
            then error(whole.name || ' has no value of ' || selected_on || ' to choose by. Leave it out with --runs.')
        else 1 = rank() over (
            partition by project, whole.name order by mean_merit desc nulls last, natural_key(own.name), own.name
        )
    end
)

from query_table(case when best_of is null then 'as_grouped' else 'best_of_each' end);

-- Readings of the runs of `_selected_runs`, with what was chosen, and how.
create or replace macro _noted_choices(reading_table, selected_table, selecting, at_step) as table
select
    given.* replace (
        note_list([
            note('selected', case when _selects_step(selecting, at_step) then concat(
                'each seed at its ', case when min(sign) over side > 0 then 'highest ' else 'lowest ' end, selected_on,
                ' (step ' || array_to_string(nullif(list_sort(list_distinct(list(own_step) over side)), []), ', ')
                || ')'
            ) end, null, metric),
            note('best_of', case
                when n_candidates > 1 then chosen || ' is the best of ' || n_candidates || ' on ' || selected_on
            end, null, metric),
            note('optimistic', case
                when
                    bool_or(list_contains(selecting_metrics, stored_metric)) over side
                    and (n_candidates > 1 or _selects_step(selecting, at_step))
                    then 'optimistic: chosen and reported on the same metric'
            end, null, metric)
        ]) || group_notes as group_notes
    ),
    chosen
from query_table(reading_table) as given
inner join (
    select run_id, chosen, sign, selected_on, selecting_metrics, n_candidates from query_table(selected_table)
) using (run_id)
window side as (partition by project, arm, metric, is_baseline);

{% endmacro %}
