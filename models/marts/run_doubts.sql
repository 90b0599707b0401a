with findings as (select * from {{ ref('int_findings') }}),

codes as (select * from {{ ref('finding_codes') }})

select distinct
    unnest(findings.run_ids) as run_id,
    findings.code,
    findings.metric,
    findings.note as text
from findings
inner join codes on findings.code = codes.code
where codes.could_change_number and findings.note is not null
union
select
    run_id,
    'scored_subset' as code,
    metric,
    'only part of the task was scored (' || substr(setting, len('subset=') + 1) || ')' as text
from (
    select run_id, metric, unnest(evaluation_settings) as setting
    from {{ ref('int_pieces') }}
    where evaluation_settings is not null
)
where starts_with(setting, 'subset=')
order by all
