select
    roles.metric,
    roles.higher_is_better,
    roles.headline_rank,
    roles.is_timer,
    shared.description
from {{ ref('metric_roles') }} as roles
left join {{ ref('shared_metrics') }} as shared on roles.metric = shared.metric
order by roles.metric
