{{ config(materialized='table') }}

with series as (select * from {{ source('lake', 'series') }}),

logs as (select * from {{ ref('stg_logs') }})

select
    logs.log_id,
    series.* exclude (log_number)
from series
inner join logs on series.load_id = logs.load_id and series.log_number = logs.log_number
