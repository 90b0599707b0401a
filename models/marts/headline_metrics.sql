with runs as (select * from {{ ref('runs') }}),

series as (select * from {{ ref('run_metrics') }}),

roles as (select * from {{ ref('metric_roles') }}),

-- An arm with no headline is shown by whatever else it measured.
shown as (
    select
        runs.project,
        roles.*
    from series
    inner join runs on series.run_id = runs.run_id
    inner join roles on series.metric = roles.metric
    where roles.role = 'result'
    qualify
        roles.headline_rank is not null or count(roles.headline_rank) over (partition by runs.project, runs.arm) = 0
)

select
    project,
    metric,
    row_number() over (
        partition by project
        -- Of equals, the plainest name is first. The same score of several tasks stays together.
        order by
            headline_rank asc, is_timer asc, higher_is_better is null asc, count(*) desc,
            len(string_split(metric, '/')) asc, length(string_split(metric, '/')[-1]) asc, metric asc
    ) as place,
    count(*) as n_runs
from shown
group by project, metric, headline_rank, is_timer, higher_is_better
order by project, place
