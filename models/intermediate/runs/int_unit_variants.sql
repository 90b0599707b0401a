{{ empty_without(ref('int_run_variants')) }}

with stated_values as (
    select
        config.log_id,
        list(config.key || '=' || config.comparable order by config.key) as signature
    from {{ ref('int_config') }} as config
    inner join {{ ref('int_log_links') }} as links on config.log_id = links.log_id
    where
        config.is_setting
        and links.group_id in (select group_id from {{ ref('int_run_variants') }} where len(signature) > 0)
    group by config.log_id
),

-- Where a group is several runs, a unit of logs goes to the variant that it started.
starters as (
    select group_id, unnest(units) as unit, fingerprint, false as is_guessed from {{ ref('int_run_variants') }}
),

-- Any other goes to the one whose config it agrees with most, else to the last one that started before it.
-- With neither to go by, it is a run of its own.
fits as (
    select
        links.group_id,
        links.unit,
        variants.fingerprint,
        variants.first_log_id,
        coalesce(max(len(list_intersect(stated_values.signature, variants.signature))), 0) as fit,
        min(variants.started_at) filter (where variants.started_at <= logs.started_at) as started_before
    from (select * from {{ ref('int_log_links') }} anti join starters using (group_id, unit)) as links
    inner join {{ ref('int_logs') }} as logs on links.log_id = logs.log_id
    inner join {{ ref('int_run_variants') }} as variants on links.group_id = variants.group_id
    left join stated_values on links.log_id = stated_values.log_id
    group by links.group_id, links.unit, variants.fingerprint, variants.first_log_id
)

select * from starters
union all
select group_id, unit, if(is_guessed and started_before is null, 'undecided', fingerprint) as fingerprint, is_guessed
from (select *, count(*) over (partition by group_id, unit, fit) > 1 as is_guessed from fits)
qualify row_number() over (partition by group_id, unit order by fit desc, started_before desc, first_log_id asc) = 1
