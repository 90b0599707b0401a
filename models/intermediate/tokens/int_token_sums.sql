{{ config(
    materialized='incremental',
    incremental_strategy='append',
    post_hook="delete from {{ this }} as old where not exists (
        select 1 from {{ ref('int_token_steps') }} as steps where steps.step_key = old.step_key
    )"
) }}

{% set built -%}
    {% if is_incremental() %}select step_key from {{ this }}{% else %}select '' as step_key{% endif %}
{%- endset %}

{% set unsummed -%}
    select * from {{ ref('int_token_fragments') }}
    where step_key not in ({{ built }} union all select step_key from {{ ref('stg_token_sums') }})
{%- endset %}

with fragments as materialized (
    {{ unsummed }}
),

-- Only the files of steps that nobody has summed are opened.
tokens as (
    select * from {{ token_files(
        "(load_id, regexp_extract(path, 'token_step=([0-9]+)', 1))"
        ~ " in (select (load_id, step::varchar) from (" ~ unsummed ~ "))"
    ) }}
)

select * from ({{ sum_tokens('fragments', 'tokens') }})
union all by name
select * exclude (load_id)
from {{ ref('stg_token_sums') }}
where
    step_key in (select steps.step_key from {{ ref('int_token_steps') }} as steps)
    and step_key not in ({{ built }})
