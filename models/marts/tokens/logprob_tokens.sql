select * exclude (stated_step, origin, load_id) from {{ ref('int_tokens') }}
