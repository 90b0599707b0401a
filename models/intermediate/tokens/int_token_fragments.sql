{{ config(
    materialized='incremental',
    incremental_strategy='append',
    post_hook="delete from {{ this }} as old where not exists (
        select 1 from {{ ref('int_token_steps') }} as steps where (steps.run_id, steps.step_key) = (old.run_id, old.step_key)
    )"
) }}

with new_steps as (
    select * from {{ ref('int_token_steps') }} as steps
    {% if is_incremental() %}
        anti join {{ this }} as built on steps.run_id = built.run_id and steps.step_key = built.step_key
    {% endif %}
),

new_loads as (
    select
        step,
        step_key,
        unnest(load_ids) as load_id
    from new_steps
),

keyed as (
    select
        fragments.*,
        new_loads.step_key
    from {{ ref('stg_token_fragments') }} as fragments
    inner join new_loads on fragments.load_id = new_loads.load_id and fragments.step = new_loads.step
)

select
    new_steps.run_id,
    stitched.*
from ({{ stitch_fragments('keyed') }}) as stitched
inner join new_steps on stitched.step_key = new_steps.step_key
order by new_steps.run_id, stitched.step
