select * from {{ source('lake', 'settings') }}
