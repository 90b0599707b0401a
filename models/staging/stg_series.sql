{{ config(materialized='table') }}

with series as (select * from {{ source('lake', 'series') }}),

logs as (select * from {{ ref('stg_logs') }})

select
    logs.log_id,
    series.* exclude (log_number, key),
    -- In eval.jsonl or val_metrics.csv, a bare `loss` or `reward` is the evaluation's, and no rival of training's.
    case
        when
            series.key in ('loss', 'reward') and logs.log_kind in ('jsonl', 'table') and series.first_step is not null
            and regexp_matches(
                parse_filename(logs.path), '(?i)^(eval|val|valid|validation)([-_](metrics|log|results))?\.'
            )
            then 'eval/' || series.key
        else series.key
    end as key
from series
inner join logs on series.load_id = logs.load_id and series.log_number = logs.log_number
