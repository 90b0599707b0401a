{{ config(materialized='table') }}

with parts as (
    select log_id, load_id, log_number, path, generation from {{ ref('stg_logs') }}
    union all
    select logs.log_id, sets.load_id, sets.log_number, sets.path, sets.generation
    from {{ ref('stg_sample_sets') }} as sets
    inner join {{ ref('stg_logs') }} as logs on sets.owner_load_id = logs.load_id
    where sets.has_results_file
),

log_runs as (select * from {{ ref('int_log_runs') }} where not is_excluded)

select distinct on (log_runs.run_id, parts.path)
    log_runs.run_id,
    parts.path,
    loads.format,
    links.project_from,
    links.arm_from,
    links.seed_from
from parts
inner join {{ ref('int_log_links') }} as links on parts.log_id = links.log_id
inner join log_runs on parts.log_id = log_runs.log_id
inner join {{ source('lake', 'loads') }} as loads on parts.load_id = loads.load_id
order by log_runs.run_id asc, parts.path asc, parts.generation desc, parts.log_number asc
