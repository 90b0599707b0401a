select * from {{ source('lake', 'run_ids') }}
