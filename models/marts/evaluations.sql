select
    run_id,
    metric,
    given_step as step,
    min(evaluation_task) as task,
    arg_min(array_to_string(evaluation_settings, ', '), piece_rank) as settings,
    count(*) as n_evaluations
from (
    select * from {{ ref('int_pieces') }}
    where log_kind = 'evaluation'
    qualify piece_rank = min(piece_rank) over (partition by run_id, metric, given_step)
)
group by run_id, metric, given_step
