select * from {{ source('lake', 'stated_tasks') }}
