select * from {{ source('lake', 'rollout_records') }}
