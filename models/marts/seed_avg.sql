with runs as (select * from {{ ref('runs') }}),

metrics as (select * from {{ ref('metrics') }}),

-- Finding a t quantile is costly, so it is done once for each number of seeds, not once a row.
margins as (
    select
        n_seeds,
        t_margin(1, n_seeds) as margin_per_std
    from (select distinct row_number() over (partition by project, arm) as n_seeds from runs) as counts
),

gathered as (
    select
        runs.project,
        runs.arm,
        metrics.metric,
        metrics.step,
        finite_values(list(metrics.value)) as finite,
        count(*) as n_logged
    from metrics
    inner join runs on metrics.run_id = runs.run_id
    group by runs.project, runs.arm, metrics.metric, metrics.step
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
left join margins on averaged.n_seeds = margins.n_seeds
