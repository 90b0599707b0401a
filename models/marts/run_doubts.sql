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
order by all
