select * from {{ source('lake', 'group_scores') }}
