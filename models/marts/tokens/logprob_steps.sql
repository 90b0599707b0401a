select * from {{ ref('int_logprob_steps') }}
