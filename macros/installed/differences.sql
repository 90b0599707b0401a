{# The two sides of each comparison, and the standard error of their difference. #}
{% macro install_differences() %}

-- A reference is read once, and then stands as the baseline of each arm that logged the metric.
create or replace macro _against_reference(reading_table) as table
with both_kinds as materialized (from query_table(reading_table))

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

-- One row per project, arm and metric. `own` and `base` are the sides' rows of `summarise_readings`.
create or replace macro _differences(compared_table, test_name) as table
with sides as materialized (from summarise_readings(compared_table)),

pairs as (
    select project, arm, metric, list_sort(list(gap)) as gaps
    from (
        select project, arm, metric, sum(case when is_baseline then -value else value end) as gap
        from query_table(compared_table)
        where test_name = 'paired' and isfinite(value)
        group by project, arm, metric, seed
    )
    group by project, arm, metric
),

errors as (
    select
        project, arm, metric, own, base,
        case test_name
            when 'paired' then list_std(gaps) / sqrt(len(gaps))
            when 'one_sample' then own.std / sqrt(own.n_seeds)
            else welch_std_error(own.std, own.n_seeds, base.std, base.n_seeds)
        end as raw_error,
        case test_name
            when 'paired' then len(gaps) - 1
            when 'one_sample' then own.n_seeds - 1
            else welch_df(own.std, own.n_seeds, base.std, base.n_seeds)
        end as raw_df,
        -- Rounding leaves a trace of spread where there is none, which would make any difference certain.
        1e-13 * greatest(abs(own.mean), abs(base.mean)) as rounding
    from (from sides where not is_baseline) as own
    left join (from sides where is_baseline) as base using (project, arm, metric)
    left join pairs using (project, arm, metric)
)

select
    project, arm, metric, own, base,
    case when abs(own.mean - base.mean) < rounding then 0 else own.mean - base.mean end as gap,
    not isfinite(raw_error) as overflows,
    case when raw_error > rounding and not overflows and base.mean is not null then raw_error end as std_error,
    case when std_error is not null then raw_df end as df
from errors;

{% endmacro %}
