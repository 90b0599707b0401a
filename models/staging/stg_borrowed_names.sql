{{ empty_without(source('lake', 'logs') ~ " where kind = 'tokens' and name is null") }}

-- The Hub's conversion of token shards has no run name. It takes that of the shards that it has slices in common with.
with token_slices as (
    select fragments.step, fragments.digest, logs.name, parse_dirpath(loads.path) as folder, logs.kind
    from {{ source('lake', 'token_fragments') }} as fragments
    inner join {{ source('lake', 'logs') }} as logs on fragments.load_id = logs.load_id
    inner join {{ source('lake', 'loads') }} as loads on fragments.load_id = loads.load_id
    where fragments.n_response_tokens > 0 and fragments.is_whole is not true
)

select
    nameless.folder,
    min(named.name) as name
from token_slices as nameless
inner join token_slices as named on nameless.step = named.step and nameless.digest = named.digest
where nameless.kind = 'tokens' and nameless.name is null and named.name is not null
group by nameless.folder
having count(distinct named.name) = 1
