with config as (select * from {{ ref('stg_config') }}),

rules as (
    select
        class,
        unnest(string_split(keys, ' ')) as pattern
    from {{ ref('config_keys') }}
),

keys as (
    select
        key,
        '.' || replace(key, '/', '.') as dotted,
        lower(dotted) as lowered,
        string_split(lowered, '.')[-1] as last_part
    from (select distinct key from config)
),

matches as (
    select
        keys.key,
        rules.*
    from keys
    inner join rules on keys.last_part glob rules.pattern
    where not contains(rules.pattern, '.')
    union all
    select
        keys.key,
        tails.* exclude (tail)
    from keys
    inner join (
        select
            *,
            case when starts_with(pattern, '.') then pattern else '*.' || pattern end as tail
        from rules
        where contains(pattern, '.')
    ) as tails
        -- Capitals in a pattern match an environment variable, as in `env.CUDA_HOME`.
        on (case when tails.tail = lower(tails.tail) then keys.lowered else keys.dotted end) glob tails.tail
),

-- The longest pattern says most about a key: `data_dir` outranks `*_dir`.
classed as (
    select
        key,
        arg_max(class, (len(pattern), class)) as class
    from matches
    group by key
)

select
    keys.key,
    case classed.class when 'set' then 'hyperparameter' else coalesce(classed.class, 'unknown') end as key_class,
    coalesce(classed.class = 'set', false) as is_set,
    {{ is_run_id_key('keys.key') }} as is_in_run_id
from keys
left join classed on keys.key = classed.key
