select * from {{ source('lake', 'evaluation_settings') }}
