select * from {{ source('lake', 'token_sums') }}
