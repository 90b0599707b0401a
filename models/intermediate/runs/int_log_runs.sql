-- Logs of equal project, arm and seed are one run, unless two of them began training with different hyperparameters.
with logs as (select * from {{ ref('int_logs') }}),

links as (select * from {{ ref('int_log_links') }}),

segments as (select * from {{ ref('int_segments') }}),

settings as (select * from {{ ref('int_config') }} where is_setting),

id_texts as (select * from {{ ref('int_config') }} where id_text is not null),

excluded as (select name from {{ ref('stg_settings') }} where kind = 'excluded_run'),

grouped as (
    select
        links.*,
        logs.log_kind,
        logs.config_precedence,
        logs.started_at,
        logs.path,
        logs.generation,
        segments.first_training_step,
        segments.starts_at_beginning,
        md5(to_json([links.project, links.arm, coalesce(links.seed::varchar, '@' || links.home)])) as group_id
    from links
    inner join logs on links.log_id = logs.log_id
    left join segments on links.log_id = segments.log_id and segments.segment = 0
),

-- Formats spell configs differently, so only the group's best-informed kind of log is compared.
configured as (
    select *
    from grouped
    where
        log_kind = 'inventory' or log_id in (select settings.log_id from settings)
        or log_id in (select id_texts.log_id from id_texts)
    qualify config_precedence = min(config_precedence) over (partition by group_id)
),

-- A resume founds nothing, whatever it changed. Of a unit's fresh starts, the last stands.
founders as (
    select distinct on (group_id, unit) *
    from (
        select * from configured
        qualify
            first_training_step is null or starts_at_beginning
            or first_training_step = min(first_training_step) over (partition by group_id)
    )
    order by
        group_id asc, unit asc, first_training_step is null asc, started_at desc nulls last,
        {{ natural_order('path') }} desc, generation desc
),

contested as (
    select
        founders.group_id,
        settings.key
    from founders
    inner join settings on founders.log_id = settings.log_id and not settings.is_ignored
    group by founders.group_id, settings.key
    having count(distinct settings.comparable) > 1
),

contested_values as (
    select
        grouped.group_id,
        grouped.log_id,
        list(settings.key || '=' || settings.comparable order by settings.key) as signature
    from grouped
    inner join settings on grouped.log_id = settings.log_id
    semi join contested on grouped.group_id = contested.group_id and settings.key = contested.key
    group by grouped.group_id, grouped.log_id
),

signed as (
    select
        founders.*,
        coalesce(contested_values.signature, []) as signature
    from founders
    left join contested_values on founders.log_id = contested_values.log_id
),

-- A founder that lacks some of the keys, and agrees on the rest, is no variant of its own.
variants as (
    select
        group_id,
        signature,
        list(unit) as units,
        min(started_at) as started_at,
        arg_min(log_id, (started_at, path, log_id)) as founder_id
    from signed
    where
        not exists (
            select 1 from signed as fuller
            where
                fuller.group_id = signed.group_id and len(fuller.signature) > len(signed.signature)
                and list_has_all(fuller.signature, signed.signature)
        )
    group by group_id, signature
),

-- An id hashes a frozen list of keys. Variants that differ only in other keys add those, to get ids of their own.
fingerprints as (
    select
        founder_id,
        concat(digest, case when count(*) over (partition by group_id, digest) > 1 then signature::varchar end)
            as fingerprint
    from (
        select
            variants.group_id,
            variants.founder_id,
            variants.signature,
            md5(string_agg(id_texts.id_text, chr(10) order by id_texts.key)) as digest
        from variants
        left join id_texts on variants.founder_id = id_texts.log_id
        group by variants.group_id, variants.founder_id, variants.signature
    )
),

-- A unit goes to the variant that it founded, else the one that it agrees with most, else the last one before it.
fits as (
    select
        grouped.group_id,
        grouped.unit,
        variants.founder_id,
        bool_or(list_contains(variants.units, grouped.unit))::integer * 1000000
        + coalesce(max(len(list_intersect(contested_values.signature, variants.signature))), 0) as fit,
        min(variants.started_at) filter (where variants.started_at <= grouped.started_at) as started_before
    from grouped
    inner join variants on grouped.group_id = variants.group_id
    left join contested_values on grouped.log_id = contested_values.log_id
    group by grouped.group_id, grouped.unit, variants.founder_id
),

chosen as (
    select
        *,
        count(*) over (partition by group_id, unit, fit) > 1 as is_guessed
    from fits
    qualify row_number() over (partition by group_id, unit order by fit desc, started_before desc, founder_id asc) = 1
),

identified as (
    select
        grouped.log_id,
        -- The run's own hyperparameters are always in its id, so the id is the same with or without a namesake.
        left(md5(concat(grouped.group_id, fingerprints.fingerprint)), 12) as run_id,
        coalesce(chosen.is_guessed, false) as is_guessed
    from grouped
    left join chosen on grouped.group_id = chosen.group_id and grouped.unit = chosen.unit
    left join fingerprints on chosen.founder_id = fingerprints.founder_id
)

select
    *,
    run_id in (select excluded.name from excluded) as is_excluded
from identified
