{# The two sides of each comparison of seeds, and the standard error of their difference. #}
{% macro install_differences() %}

-- A reference is read once, and then stands as the baseline of each arm that logged the metric.
create or replace macro _against_reference(reading_table) as table
with both_kinds as (from query_table(reading_table))

from both_kinds where not is_reference
union all
select fixed.* replace (others.arm as arm, true as is_baseline)
from both_kinds as fixed
inner join (select distinct project, metric, arm from both_kinds where not is_reference) as others
    using (project, metric)
where fixed.is_reference;

-- In a paired test, a run counts only if the other side has a finite value for the same seed.
create or replace macro _paired_readings(reading_table) as table
with matched as (
    select
        *,
        isfinite(value) and (seed is null or count(distinct is_baseline) filter (isfinite(value)) over same_seed < 2)
            as is_unpaired
    from query_table(reading_table)
    window same_seed as (partition by project, arm, metric, seed)
)

select
    * exclude (is_unpaired) replace (
        case when not is_unpaired then value end as value,
        case
            when is_unpaired
                then note('unpaired', coalesce(run_note.text, label) || ', unpaired, left out', seed, metric)
            else run_note
        end as run_note
    )
from matched;

-- One row per project, arm and metric. `own` and `base` are the sides, as `summarise_readings` gives them.
create or replace macro _differences(compared_table, side_table, is_paired) as table
with sides as (
    select
        project, arm, metric, is_baseline, step, x, chosen, n_seeds, mean, seeds, finite, higher_is_better, scored_with,
        notes, group_notes, run_notes, n_questions, score_variance, length,
        case when not is_one_score then std when n_seeds > 1 then 0 end as spread,
        -- A reference with one score varies only by the luck of its questions, if their number is known.
        is_reference and coalesce(spread, 0) = 0 as is_fixed,
        case when is_fixed then coalesce(sqrt(score_variance), 0) else spread / sqrt(n_seeds) end as error,
        case when is_fixed then greatest(n_questions, 2) else n_seeds end - 1 as error_df
    from summarise_readings(compared_table)
    left join (
        select project, arm, metric, is_baseline, is_one_score, n_questions, score_variance, length
        from query_table(side_table)
    ) using (project, arm, metric, is_baseline)
),

pairs as (
    select project, arm, metric, list_sort(list(gap)) as gaps
    from (
        select project, arm, metric, sum(case when is_baseline then -value else value end) as gap
        from query_table(compared_table)
        where is_paired and isfinite(value)
        group by project, arm, metric, seed
    )
    group by project, arm, metric
),

errors as (
    select
        project, arm, metric, own, base,
        pow(own.error, 2) + pow(base.error, 2) as variance,
        case when is_paired then list_std(gaps) / sqrt(len(gaps)) else sqrt(variance) end as raw_error,
        pow(own.error, 2) / variance as own_share,
        case
            when is_paired then len(gaps) - 1
            else 1 / (pow(own_share, 2) / own.error_df + pow(1 - own_share, 2) / base.error_df)
        end as raw_df,
        greatest(abs(own.mean), abs(base.mean)) as size
    from (from sides where not is_baseline) as own
    left join (from sides where is_baseline) as base using (project, arm, metric)
    left join pairs using (project, arm, metric)
)

select
    project, arm, metric, own, base,
    case when abs(own.mean - base.mean) < 1e-13 * size then 0 else own.mean - base.mean end as gap,
    not isfinite(raw_error) as overflows,
    -- A trace of spread from rounding, as to float32, would make any difference certain.
    case when raw_error > 1e-7 * size and not overflows and gap is not null then raw_error end as std_error,
    case when std_error is not null then raw_df end as df
from errors;

{% endmacro %}
