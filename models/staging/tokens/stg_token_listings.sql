select * from {{ source('lake', 'token_listings') }}
