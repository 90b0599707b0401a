{{ config(materialized='table') }}

with config as (select * from {{ source('lake', 'config') }}),

logs as (select * from {{ ref('stg_logs') }}),

secrets as (select * from {{ ref('secret_texts') }} where secret = 'wandb_key')

select distinct on (logs.log_id, config.key)
    logs.log_id,
    config.key,
    -- Older versions let a W&B key land. Its label may be the config key, so the two are looked at together.
    case
        when regexp_matches(config.value, '[0-9a-f]{40}')
            then substr(
                regexp_replace(config.key || '=' || config.value, (select pattern from secrets), '\1[redacted]', 'g'),
                len(config.key) + 2
            )
        else config.value
    end as value,
    config.parsed_from,
    -- DuckDB reads 1_000 as a number, but 20250101_1200 is a name.
    case when not contains(config.value, '_') and len(config.value) < 40 then try_cast(config.value as double) end as value_num
from config
inner join logs on config.load_id = logs.load_id and config.log_number = logs.log_number
order by logs.log_id, config.key, logs.path
