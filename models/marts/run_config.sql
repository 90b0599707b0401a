select
    run_id,
    key,
    value,
    value_num,
    is_hyperparameter
from {{ ref('int_run_config') }}
where is_logged
