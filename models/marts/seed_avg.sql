with runs as (select * from {{ ref('runs') }}),

curves as (select * from {{ ref('curves') }}),

roles as (select * from {{ ref('metric_roles') }}),

-- Finding a t quantile is costly, so it is done once for each number of seeds, not once a row.
margins as (
    select
        n_seeds,
        t_margin(1, n_seeds) as margin_per_std
    from (select distinct row_number() over (partition by project, arm) as n_seeds from runs) as counts
),

gathered as (
    select
        project,
        arm,
        metric,
        step,
        finite_values(list(value)) as finite,
        count(*) as n_logged
    from curves
    group by project, arm, metric, step
),

averaged as (
    select
        * exclude (finite),
        len(finite) as n_seeds,
        list_avg(finite) as mean,
        list_std(finite) as std
    from gathered
)

select
    averaged.project,
    averaged.arm,
    averaged.metric,
    averaged.step,
    averaged.n_seeds,
    averaged.mean,
    averaged.std,
    averaged.mean - margins.margin_per_std * averaged.std as ci_low,
    averaged.mean + margins.margin_per_std * averaged.std as ci_high,
    averaged.n_logged - averaged.n_seeds as n_non_finite
from averaged
left join roles on averaged.metric = roles.metric
left join margins
    on
        case
            when not _is_setting(roles.role, roles.higher_is_better, averaged.step, averaged.std) then averaged.n_seeds
        end = margins.n_seeds
