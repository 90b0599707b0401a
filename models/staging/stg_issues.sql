select * from {{ source('lake', 'issues') }}
