select distinct
    run_id,
    former_id
from {{ ref('int_former_ids') }}
