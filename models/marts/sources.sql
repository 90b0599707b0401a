select
    path,
    generation,
    format,
    status,
    hash,
    "rows",
    size as size_bytes,
    make_timestamp(load_id // 1000) as ingested_at,
    load_id
from {{ source('lake', 'loads') }}
where status != 'skipped'
order by path, generation
