select * from {{ source('lake', 'sample_texts') }}
