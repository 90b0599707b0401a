with together as (
    select
        path as file,
        case status when 'failed' then 'error' else 'skipped' end as severity,
        cause,
        remedy,
        'ingest' as found_by
    from {{ source('lake', 'loads') }}
    where cause is not null
    union all by name
    select
        loads.path as file,
        issues.* exclude (load_id),
        'warning' as severity,
        'ingest' as found_by
    from {{ source('lake', 'issues') }} as issues
    inner join {{ source('lake', 'loads') }} as loads on issues.load_id = loads.load_id
    union all by name
    select
        file,
        line,
        cause,
        remedy,
        run_ids[1] as run_id,
        'warning' as severity,
        'build' as found_by
    from {{ ref('int_findings') }}
)

select distinct
    file,
    line,
    severity,
    cause,
    remedy,
    run_id,
    found_by
from together
order by file, line, cause
