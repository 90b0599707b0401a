{{ config(materialized='table') }}

with config as (select * from {{ source('lake', 'config') }}),

logs as (select * from {{ ref('stg_logs') }}),

secrets as (select list(pattern order by secret) as patterns from {{ ref('secret_texts') }})

select distinct on (logs.log_id, config.key)
    logs.log_id,
    config.key,
    -- A secret's label may be the config key, so the two are searched together. The first test only saves time.
    case
        when
            len(config.value) >= 16
            and regexp_matches(config.key || config.value, '(?i)wandb|key|token|login|api|auth|webhook')
            then substr(
                list_reduce(  -- noqa: LT01
                    (select secrets.patterns from secrets),  -- noqa: PRS
                    lambda so_far, pattern: regexp_replace(so_far, pattern, '\1[redacted]', 'g'),
                    config.key || '=' || config.value
                ),
                len(config.key) + 2
            )
        else config.value
    end as value,
    config.parsed_from,
    -- DuckDB reads 1_000 as a number, but 20250101_1200 is a name.
    case when not contains(config.value, '_') and len(config.value) < 40 then try_cast(config.value as double) end
        as value_num
from config
inner join logs on config.load_id = logs.load_id and config.log_number = logs.log_number
order by logs.log_id, config.key, logs.path
