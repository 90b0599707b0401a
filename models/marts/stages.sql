{{ config(materialized='table') }}
{{ empty_without(source('lake', 'stages')) }}

with log_runs as (select * from {{ ref('int_log_runs') }} where not is_excluded)

select distinct on (log_runs.run_id, stages.stage_name)
    log_runs.run_id,
    stages.stage_name,
    stages.stage_number,
    stages.stage_type,
    stages.base_model,
    stages.output_model,
    {{ utc_timestamp('stages.logged_at') }} as logged_at
from {{ source('lake', 'stages') }} as stages
inner join {{ ref('stg_logs') }} as parts on stages.load_id = parts.load_id and stages.log_number = parts.log_number
inner join log_runs on parts.log_id = log_runs.log_id
order by log_runs.run_id asc, stages.stage_name asc, stages.logged_at desc, parts.path asc, stages.line desc
