{{ empty_without(source('lake', 'config')) }}

select distinct on (logs.log_id, config.key)
    logs.log_id,
    config.key,
    config.value,
    config.parsed_from,
    -- DuckDB reads 1_000 as a number, but 20250101_1200 is a name.
    case when not contains(config.value, '_') and len(config.value) < 40 then try_cast(config.value as double) end
        as value_num
from {{ source('lake', 'config') }} as config
inner join {{ ref('stg_logs') }} as logs on config.load_id = logs.load_id and config.log_number = logs.log_number
order by logs.log_id, config.key, logs.path
