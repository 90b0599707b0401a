{# The metric `average`: each run's mean over the chosen metrics. The mean over seeds comes after it. #}
{% macro install_metric_average() %}

-- Takes the name of a table of readings and gives them back, with more. A logged metric named `average` makes way.
create or replace macro _with_average(reading_table, results_table, at_step) as table
with given as materialized (from query_table(reading_table)),

parts as materialized (
    select *, case when at_step = 'all' and not is_reference then coalesce(x, step) end as slot
    from given
    where metric != 'average' and metric in (select shown_metric from query_table(results_table))
),

projects as (
    select
        project,
        list_sort(list(distinct metric)) as project_metrics,
        count(distinct higher_is_better) > 1 as is_mixed,
        case
            when not is_mixed and count(higher_is_better) = count(stored_metric) then min(higher_is_better)
        end as shared_direction,
        project in (select project from given where metric = 'average') as hides_logged
    from parts
    group by project
),

arms as (select project, arm, list(distinct metric) as arm_metrics from parts group by project, arm),

-- `worst` is the reading that tells most about the run: a lost one, else one with a note.
each_run as (
    select
        project, arm, is_baseline, run_id, slot,
        arg_min(parts, (not is_lost, run_note.text is null, metric)) as worst,
        list_avg(list_sort(list(value))) as mean,
        coalesce(list(metric) filter (value is not null), []) as own_metrics,
        min(step) as first_step,
        max(step) as last_step,
        count(distinct (step, x)) = 1 as is_one_place,
        max(own_step) as own_step,
        case
            when count(scored_with) > 0
                then coalesce(string_agg(metric || ': ' || nullif(scored_with, ''), ' and ' order by metric), '')
        end as scored_with,
        min(place) as place,
        flatten(list(group_notes)) as part_notes
    from parts
    group by project, arm, is_baseline, run_id, slot
),

checked as (
    select
        *,
        list_filter(project_metrics, lambda _name: not list_contains(arm_metrics, _name)) as arm_lacks,
        list_sort(list_filter(arm_metrics, lambda _name: not list_contains(own_metrics, _name))) as run_lacks,
        len(own_metrics) = len(project_metrics) as is_whole,
        bool_or(is_whole) over (partition by project, arm, slot) as has_value
    from each_run
    inner join projects using (project)
    inner join arms using (project, arm)
),

averages as (
    select
        project, arm, is_baseline, run_id, own_step, place,
        worst.seed, worst.label, worst.run_length, worst.status, worst.is_short, worst.is_lost, worst.is_reference,
        'average' as metric,
        2147483647 as metric_place,
        'result' as role,
        case when is_whole then scored_with end as scored_with,
        shared_direction as higher_is_better,
        case when is_one_place then worst.step end as step,
        case when is_one_place then worst.x end as x,
        case when is_whole then mean end as value,
        case when not is_whole and worst.fate = 'counted' then 'missing_metric' else worst.fate end as fate,
        case
            when len(run_lacks) > 0 and (len(own_metrics) > 0 or worst.run_note.text is null) then note(
                'missing_metric', worst.label || ' lacks ' || _first_few(run_lacks, 3) || ', left out',
                worst.seed, 'average'
            )
            else worst.run_note
        end as run_note,
        note_list([
            note('no_value', 'no average: this arm lacks ' || _first_few(nullif(arm_lacks, []), 3), null, 'average'),
            note('unlike_steps', case
                when first_step < last_step then 'its metrics are read at steps ' || first_step || ' to ' || last_step
            end, null, 'average'),
            note('mixed_directions', case
                when is_mixed then 'averages metrics where higher is better with some where lower is'
            end, null, 'average'),
            note('replaced_metric', case
                when hides_logged then 'replaces the logged metric named average'
            end, null, 'average')
        ]) || list_sort(list_distinct(list_transform(
            part_notes, lambda _note: note(_note.code, _note.text, _note.seed, 'average')
        ))) as group_notes
    from checked
    -- Along a curve, only the steps with an average are kept. An arm with none keeps one row, to say why.
    qualify has_value or dense_rank() over (partition by project, arm order by has_value desc, slot desc) = 1
)

from given where metric != 'average'
union all by name
from averages;

{% endmacro %}
