{{ config(materialized='view') }}

select * exclude (run_key) from {{ ref('int_superseded') }}
