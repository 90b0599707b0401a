{# What may be averaged over metrics, and the averages themselves: each run's mean over a group of metrics. #}
{% macro install_metric_average() %}

-- One row per project, from a table of readings: the `parts` that count once each, and why they give no mean, if so.
create or replace macro _averaged_metrics(reading_table) as table
with results as (
    select
        project, metric,
        min(higher_is_better) as higher_is_better,
        max(peak) as highest,
        min(suspect_ratio) as ratio,
        _mixes_scales(peak, suspect_ratio) as mixes_scales,
        min(task) as task,
        -- A group is named like `mmlu/acc` or `mmlu:_average/acc`, and its parts like `mmlu/anatomy/acc`.
        regexp_replace(metric, ':_average[^/]*/', '/') as as_group,
        regexp_replace(as_group, '[/:][^/:]*(/[^/]*)$', '\1') as its_group,
        regexp_matches(lower(metric), '(^|/)(all:[^/]*|all|total|(macro_)?(average|avg|mean)|overall)/')
        or regexp_matches(lower(metric), '^(average|avg|mean|overall)($|_)') as is_summary
    from query_table(reading_table)
    where stored_metric is not null
    group by project, metric
),

in_groups as (
    select part.project, part.metric
    from results as part
    inner join "{{ target.database }}".intermediate.int_stated_tasks as stated on part.task = stated.task
    inner join results as whole on part.project = whole.project and list_contains(stated.in_groups, whole.task)
    union
    select part.project, part.metric
    from results as part
    inner join results as whole on part.project = whole.project and part.its_group = whole.as_group
    where part.metric != whole.metric and not whole.is_summary
    qualify count(*) over (partition by part.project, whole.metric) > 1
),

marked as (
    select
        *,
        (project, metric) not in (select (project, metric) from in_groups)
        and not (is_summary and count(*) filter (not is_summary) over (partition by project) > 1) as is_part
    from results
),

repeats as (select project, list_sort(list(metric)) as repeated from marked where not is_part group by project)

select
    project,
    list_sort(list(metric)) as parts,
    any_value(repeated) as repeated,
    case when count(higher_is_better) = count(*) then min(higher_is_better) end as parts_direction,
    case
        when count(distinct higher_is_better) > 1
            then note('mixed_directions', 'no average: higher is better in some of its metrics, and lower in others')
        when
            bool_or(mixes_scales)
            or max(highest) between min(ratio) * max(highest) filter (highest between 1e-9 and 1.000001) and 100
            and max(highest) >= 2
            then note('unlike_scales', _about_scales('no average: its metrics seem'))
    end as obstacle,
    note(
        'counted_once', 'leaves out ' || _first_few(any_value(repeats.repeated), 3) || ', which its other metrics cover'
    ) as overlap
from marked
left join repeats using (project)
where is_part
group by project;

-- The metrics of each group, from a list such as `['Math=amc23/*', 'Math=aime*']`.
create or replace macro _group_parts(metric_groups) as table
with stated as (
    select
        split_part(text, '=', 1) as name, text[len(name) + 2:] as pattern,
        1000000 + min(place) over (partition by name) as name_place
    from unnest(metric_groups::varchar[]) with ordinality as listed (text, place)
)

select distinct name, name_place::integer as name_place, metric
from stated
inner join run_metrics on metric_matches(pattern, metric, logged_keys)
inner join metric_roles using (metric)
qualify role = 'result' or not bool_or(role = 'result') over (partition by pattern);

-- Gives a table of readings back with an average for each `name` in `part_table`. A logged metric of that name makes
-- way. Metrics that have one `counts_as` weigh as much together as any other does alone.
create or replace macro _with_averages(reading_table, part_table, at_step) as table
with given as (from query_table(reading_table)),

wanted as (from query_table(part_table)),

asked as (
    select given.*, name, name_place, counts_as
    from given
    inner join (
        select distinct name, name_place, counts_as, given.metric
        from wanted
        inner join given on wanted.metric = stored_metric
    ) using (metric)
    where metric not in (select name from wanted)
),

-- Each average is judged as if it were a project of its own.
apart as (select * replace ({'project': project, 'name': name} as project) from asked),

projects as (select unnest(project), * exclude (project) from _averaged_metrics('apart')),

marked as (
    select
        asked.*,
        case when at_step = 'all' and not is_reference then coalesce(x, step) end as slot,
        1 / count(*) over (partition by project, arm, is_baseline, run_id, slot, name, counts_as) as weight
    from asked
    inner join projects using (project, name)
    where list_contains(parts, metric)
),

-- `worst` is the reading that tells most about the run: a lost one, else one with a note.
each_run as (
    select
        project, arm, is_baseline, run_id, slot, name, name_place,
        arg_min(marked, (not is_lost, run_note.text is null, metric)) as worst,
        list_sum(list_sort(list(weight * value))) / count(distinct counts_as) as mean,
        list(distinct metric) as arm_metrics,
        coalesce(list(distinct metric) filter (value is not null), []) as own_metrics,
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
    from marked
    group by project, arm, is_baseline, run_id, slot, name, name_place
),

checked as (
    select
        *,
        list_filter(parts, lambda _name: not list_contains(arm_metrics, _name)) as arm_lacks,
        list_sort(list_filter(arm_metrics, lambda _name: not list_contains(own_metrics, _name))) as run_lacks,
        len(own_metrics) = len(parts) and obstacle is null as is_whole,
        bool_or(is_whole) over (partition by project, arm, slot, name) as has_value
    from each_run
    inner join projects using (project, name)
),

averages as (
    select
        project, arm, is_baseline, run_id, own_step, place,
        worst.seed, worst.label, worst.run_length, worst.status, worst.is_short, worst.is_lost, worst.is_reference,
        worst.fate, worst.chosen,
        name as metric,
        name_place as metric_place,
        'result' as role,
        case when is_whole then scored_with end as scored_with,
        parts_direction as higher_is_better,
        case when is_one_place then worst.step end as step,
        case when is_one_place then worst.x end as x,
        case when is_whole then mean end as value,
        case
            when len(run_lacks) > 0 and (len(own_metrics) > 0 or (has_value and worst.run_note.text is null)) then note(
                'missing_metric', worst.label || ' lacks ' || _first_few(run_lacks, 3) || ', left out',
                worst.seed, name
            )
            else worst.run_note
        end as run_note,
        _notes_of(name, note_list([
            obstacle,
            overlap,
            note('no_value', 'no average: this arm lacks ' || _first_few(nullif(arm_lacks, []), 3)),
            note('unlike_steps', case
                when first_step < last_step then 'its metrics are read at steps ' || first_step || ' to ' || last_step
            end),
            note('replaced_metric', case
                when (project, name) in (select (project, metric) from given)
                    then 'replaces the logged metric named ' || name
            end)
        ])) || list_sort(list_distinct(_notes_of(name, part_notes))) as group_notes
    from checked
    -- Along a curve, only the steps with an average are kept. An arm with none keeps one row, to say why.
    qualify has_value or dense_rank() over (partition by project, arm, name order by has_value desc, slot desc) = 1
)

select given.* replace (coalesce(names, []) as part_of)
from given
left join (select project, metric, list(distinct name) as names from marked group by all) using (project, metric)
where metric not in (select name from wanted)
union all by name
from averages;

{% endmacro %}
