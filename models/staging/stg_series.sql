select * from {{ source('lake', 'series') }}
