{{ empty_without(ref('int_logs') ~ ' where states_settings') }}

-- Logs of equal project, arm and seed are a `group`. A group is one run, unless two of its logs began training with
-- different hyperparameters: `grpo_seed1` at two learning rates is two runs. Each such run is a `variant`.
with segments as (
    select
        links.log_id,
        -- A config file starts where the logs of its folder do.
        coalesce(own.first_training_step, min(own.first_training_step) over same_unit) as first_training_step,
        if(own.first_training_step is null, bool_or(own.starts_at_beginning) over same_unit, own.starts_at_beginning)
            as starts_at_beginning
    from {{ ref('int_segments') }} as own
    inner join {{ ref('int_log_links') }} as links on own.log_id = links.log_id
    where own.segment = 0
    window same_unit as (partition by links.group_id, links.unit)
),

config as (select * from {{ ref('int_config') }} where is_setting or id_text is not null),

-- Formats spell configs differently, so only the group's best-informed kind of log is compared.
configured as (
    select
        links.log_id,
        links.group_id,
        links.unit,
        links.task,
        logs.started_at,
        logs.path,
        logs.generation,
        segments.first_training_step,
        segments.starts_at_beginning
    from {{ ref('int_log_links') }} as links
    inner join {{ ref('int_logs') }} as logs on links.log_id = logs.log_id
    left join segments on links.log_id = segments.log_id
    where logs.log_kind = 'inventory' or links.log_id in (select config.log_id from config)
    qualify logs.config_precedence = min(logs.config_precedence) over (partition by links.group_id)
),

-- A resumed attempt keeps its run's config, whatever it changed.
fresh_starts as (
    select * from configured
    qualify
        first_training_step is null or starts_at_beginning
        or first_training_step = min(first_training_step) over (partition by group_id)
),

-- If a run was started from scratch more than once in one folder, the last start's config is used.
last_starts as (
    select distinct on (group_id, unit) *
    from fresh_starts
    order by
        group_id asc, unit asc, first_training_step is null asc, started_at desc nulls last,
        {{ natural_order('path') }} desc, generation desc, log_id asc
),

-- A start's signature is its values of the keys on which the group's starts differ, such as [lr=1e-06].
differing_values as (
    select
        last_starts.log_id,
        config.key,
        config.comparable
    from (select * from last_starts qualify count(*) over (partition by group_id) > 1) as last_starts
    inner join config on last_starts.log_id = config.log_id and config.is_setting and not config.is_ignored
    -- Where a layout states the arm, a key may differ from task to task.
    qualify
        count(distinct config.comparable) over (
            partition by last_starts.group_id, config.key, case when config.is_left_out then last_starts.task end
        ) > 1
),

signed as (
    select
        last_starts.*,
        coalesce(signatures.signature, []) as signature
    from last_starts
    left join (
        select
            log_id,
            list(key || '=' || comparable order by key) as signature
        from differing_values
        group by log_id
    ) as signatures on last_starts.log_id = signatures.log_id
),

-- A start that lacks some of those keys, and agrees on the rest, is no variant of its own.
variants as (
    select
        group_id,
        signature,
        list(unit order by unit) as units,
        min(started_at) as started_at,
        arg_min(log_id, (started_at, path, log_id)) as first_log_id
    from signed
    anti join signed as fuller
        on
            signed.group_id = fuller.group_id and len(fuller.signature) > len(signed.signature)
            and list_has_all(fuller.signature, signed.signature)
    group by group_id, signature
),

digests as (
    select
        log_id as first_log_id,
        md5(string_agg(id_text, chr(10) order by key)) as digest
    from config
    where log_id in (select variants.first_log_id from variants)
    group by log_id
)

select
    variants.*,
    -- An id hashes a frozen list of keys. Variants that differ only in other keys add those, to get ids of their own.
    concat(
        digests.digest, case when count(*) over (partition by group_id, digests.digest) > 1 then signature::varchar end
    )
        as fingerprint
from variants
left join digests using (first_log_id)
