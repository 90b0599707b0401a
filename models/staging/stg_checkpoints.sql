select * from {{ source('lake', 'checkpoints') }}
