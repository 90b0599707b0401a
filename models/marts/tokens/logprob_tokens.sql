{{ config(materialized='view') }}

select * exclude (origin, load_id) from {{ ref('int_tokens') }}
