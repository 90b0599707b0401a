{{ config(materialized='view') }}

select * from {{ ref('int_logprob_sums') }}
