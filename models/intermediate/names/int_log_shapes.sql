-- What a log holds, as far as naming needs to know. Logs with equal keys and other first values are different runs.
with series as (select * from {{ ref('int_series') }}),

keys as (select * from {{ ref('int_keys') }})

select
    series.log_id,
    list(distinct series.key order by series.key) as keys,
    min(series.first_step) as first_step,
    bit_xor(hash(series.key, series.first_value)) as first_values
from series
inner join keys on series.key = keys.key
where series.stretch = 0 and not keys.is_clock and not keys.is_timer and series.key not in ('epoch', 'step', 'seed')
group by series.log_id
