select distinct
    attempts.run_id,
    settings.task,
    settings.setting,
    settings.value
from {{ source('lake', 'evaluation_settings') }} as settings
inner join {{ ref('stg_logs') }} as logs using (load_id, log_number)
inner join {{ ref('int_attempts') }} as attempts on logs.log_id = attempts.log_id
