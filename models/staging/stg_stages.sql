select * from {{ source('lake', 'stages') }}
