with config as (select * from {{ ref('stg_config') }}),

logs as (select * from {{ ref('int_logs') }}),

links as (select * from {{ ref('int_log_links') }}),

ignored as (select regex from {{ ref('stg_settings') }} where kind = 'ignored_config'),

-- The base model counts as a hyperparameter wherever it is stated, and so does the model of a loose evaluation.
with_models as (
    select
        *,
        true as is_logged
    from config
    union all by name
    select
        logs.log_id,
        'base_model' as key,
        coalesce(
            logs.base_model,
            regexp_replace(logs.evaluated_model, '/(?:checkpoint|global_step|step)[-_][0-9]+(?:/.*)?$', '')
        ) as value,
        false as is_logged
    from logs
    inner join links on logs.log_id = links.log_id
    where
        (logs.base_model is not null or (links.is_unmatched_evaluation and logs.evaluated_model is not null))
        and logs.log_id not in (select config.log_id from config where config.key = 'base_model')
    union all by name
    -- So does the algorithm of a table's row, where another column names the arm.
    select
        log_id,
        'algorithm' as key,
        algorithm as value,
        false as is_logged
    from logs
    where
        is_table_row and algorithm != arm
        and log_id not in (select config.log_id from config where config.key = 'algorithm')
),

keys as (
    select
        key,
        {{ is_hyperparameter_key('key') }} as is_setting,
        exists(select 1 from ignored where regexp_matches(distinct_keys.key, ignored.regex)) as is_ignored
    from (select distinct key from with_models) as distinct_keys
)

select
    with_models.*,
    -- A trainer state holds only what follows from the hardware, and a `${...}` is not yet a value.
    keys.is_setting and logs.config_precedence is not null and not coalesce(contains(with_models.value, '${'), false)
        as is_setting,
    keys.is_ignored,
    -- One spelling of each value, with the run's own name and seed masked.
    case
        when with_models.value_num is not null
            then regexp_replace(with_models.value_num::varchar, '\.0$', '')
        when with_models.value is null or with_models.value in ('None', 'null') then 'null'
        when lower(with_models.value) in ('true', 'false') then lower(with_models.value)
        when starts_with(with_models.value, '[') then regexp_replace(with_models.value, '[ "'']', '', 'g')
        else with_models.value
    end as spelling,
    regexp_replace(
        case
            -- A short name, such as `1` or `a`, would be found in values that have nothing to do with it.
            when links.run_name != links.arm and len(links.run_name) >= 4 and with_models.value_num is null
                then replace(spelling, links.run_name, '*')
            else spelling
        end,
        '(?i)seed[-_=]?[0-9]+', 'seed*', 'g'
    ) as comparable
from with_models
inner join keys on with_models.key = keys.key
inner join logs on with_models.log_id = logs.log_id
inner join links on with_models.log_id = links.log_id
