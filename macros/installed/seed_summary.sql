{# From each run's number to the arm's mean and interval. #}
{% macro install_seed_summary() %}

-- Adds `margin_per_std` to a table that has `n_seeds`. Finding a t quantile is slow, so it is done once for each number.
create or replace macro _with_margins(seed_table) as table
from query_table(seed_table)
inner join (
    select n_seeds, t_margin(1, n_seeds) as margin_per_std from (select distinct n_seeds from query_table(seed_table))
) using (n_seeds);

-- Adds the statistics to such a table, which has each seed's name and value in `seed_names` and `seed_scores`.
create or replace macro _with_statistics(margin_table) as table
select
    *,
    mean - margin_per_std * std as ci_low,
    mean + margin_per_std * std as ci_high,
    case when margin_per_std is not null then std / sqrt(n_seeds) end as se,
    finite[(n_seeds + 1) // 2] / 2 + finite[n_seeds // 2 + 1] / 2 as median,
    list_avg(finite[n_seeds // 4 + 1:n_seeds - n_seeds // 4]) as iqm,
    finite[1] as min,
    finite[-1] as max,
    map(seed_names, seed_scores) as seeds
from (
    select *, list_avg(finite) as mean, list_std(finite) as std
    from (
        select *, list_sort(list_filter(seed_scores, lambda _score: isfinite(_score) and not mixes_scales)) as finite
        from query_table(margin_table)
    )
);

create or replace macro summarise_readings(reading_table) as table
with gathered as (
    select
        project, arm, metric, step, x, is_baseline, is_reference,
        _mixes_scales(case when isfinite(value) then peak end, suspect_ratio) as mixes_scales,
        count(*) filter (isfinite(value)) as n_seeds,
        count(value) - n_seeds as n_non_finite,
        count(*) as n_runs,
        count(*) filter (is_lost) as n_lost,
        min(own_step) as min_step,
        max(own_step) as max_step,
        list_sort(list(struct_pack(place, label, value)) filter (value is not null)) as each_seed,
        list_sort(list(struct_pack(place, run_note)) filter (run_note.text is not null)) as noted_seeds,
        case
            when mixes_scales then [note('unlike_scales', _about_scales('no mean: its seeds seem'), null, metric)]
            when max(divisor) > 1 then [note('converted', 'converted from percent', null, metric)]
            else []
        end || first(group_notes) as group_notes,
        max(peak) as highest,
        min(suspect_ratio) as ratio,
        list_sort(list_distinct(list(scored_with))) as scored_with,
        min(chosen) as chosen,
        min(role) as role,
        min(higher_is_better) as higher_is_better,
        min(headline_rank) as headline_rank,
        min(metric_place) as metric_place
    from query_table(reading_table)
    group by project, arm, metric, step, x, is_baseline, is_reference
),

listed as (
    select
        * exclude (each_seed, noted_seeds, margin_per_std),
        list_transform(each_seed, lambda _seed: _short_label(_seed.label)) as seed_names,
        list_transform(each_seed, lambda _seed: _seed.value) as seed_scores,
        coalesce(list_transform(noted_seeds, lambda _seed: _seed.run_note), []) as run_notes,
        group_notes || run_notes as notes,
        _is_setting(role, higher_is_better, coalesce(x, min_step), list_std(finite_values(seed_scores))) as is_setting,
        case when not is_setting then margin_per_std end as margin_per_std
    from _with_margins('gathered')
)

from _with_statistics('listed');

-- Undoes `_stretches`: a row of `summarise_readings` whose readings stand for a stretch becomes one for each step of it.
create or replace macro _unfolded(summary_table, reading_table) as table
with stretches as (
    select (project, arm, metric, step, x, is_reference) as row_key, stretch
    from query_table(reading_table)
    where stretch is not null
),

unnested as (
    select
        summary.* exclude (finite, mean, std, ci_low, ci_high, se, median, iqm, min, max, seeds),
        unnest(coalesce(stretch, [{ 'x': null::double, 'scores': seed_scores }])) as point
    from query_table(summary_table) as summary
    left join stretches on (project, arm, metric, step, x, is_reference) is not distinct from row_key
),

each_step as (
    select * replace (
        point.scores as seed_scores,
        coalesce(own_step, step) as step,
        coalesce(own_step, min_step) as min_step,
        coalesce(own_step, max_step) as max_step,
        case when x is not null then coalesce(point.x, x) end as x
    )
    from (select *, case when step is not null then point.x::bigint end as own_step from unnested)
)

from _with_statistics('each_step');

-- The same for rows of `seed_values`, whose notes are text.
create or replace macro summarise_seeds(source_table) as table
with as_readings as (
    select
        project, arm, metric, step, x, is_baseline, value, is_lost, own_step, place, label,
        note(null, plain.note) as run_note,
        note_list([note(null, arm_note)]) as group_notes,
        false as is_reference, 'result' as role, true as higher_is_better, 1 as headline_rank, 1 as metric_place,
        null::varchar as scored_with, null::double as peak, 1 as suspect_ratio, 1 as divisor, null as chosen
    from query_table(source_table) as plain
)

select
    project, arm, metric, step, x, is_baseline, n_seeds, mean, std, ci_low, ci_high, min, max, n_non_finite, n_runs,
    n_lost, min_step, max_step, finite, seeds,
    note_text(group_notes) as arm_note,
    note_text(run_notes) as seed_notes,
    note_text(notes) as note
from summarise_readings('as_readings');

{% endmacro %}
