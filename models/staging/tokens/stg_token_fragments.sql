select * from {{ source('lake', 'token_fragments') }}
