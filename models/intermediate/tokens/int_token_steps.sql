with loads as (select * from {{ ref('int_token_loads') }}),

files as (select * from {{ ref('int_token_files') }}),

keyed as ({{ placed_fragments(source('lake', 'token_fragments'), 'files') }}),

ranks as (
    select
        step_key,
        rank,
        max(world_size) as world_size,
        coalesce(max(max(sp_size)) over (partition by step_key), 1) as step_sp_size,
        count(digest) as n_slices,
        count(*) filter (where is_disputed) as n_disputed,
        count(*) as n_lines,
        max(sample_idx) + 1 as n_written
    from ({{ distinct_slices('keyed') }})
    group by step_key, rank
),

landed as (
    select
        run_id,
        step,
        step_key,
        min(attempt_id) as attempt_id,
        min(run_name) as run_name,
        min(path) as path,
        bool_and(is_whole) as is_whole,
        min(kind) as kind
    from files
    group by run_id, step, step_key
),

trained as (select * from landed where kind = 'trainer'),

listed as (
    select listings.*, loads.run_id, loads.attempt_id, loads.path
    from {{ source('lake', 'token_listings') }} as listings
    inner join loads on listings.load_id = loads.load_id and listings.run_name is not distinct from loads.run_name
    where
        loads.attempt_id in (select trained.attempt_id from trained)
        and (loads.superseded_from_step is null or listings.step < loads.superseded_from_step)
),

-- A download that stopped at the end of a line is told only by its size.
short_files as (
    select
        listed.run_id,
        listed.step,
        coalesce(listed.rank, 0) as rank
    from listed
    inner join loads on listed.attempt_id = loads.attempt_id and listed.file_name = parse_filename(loads.path)
    group by all
    having max(loads.size) < min(listed.size_bytes)
),

-- Ranks that share packed rows must write the same number of slices. The others only usually do.
judged_ranks as (
    select
        ranks.*,
        short_files.rank is not null or ranks.n_slices < case
            when landed.is_whole then ranks.n_lines
            else max(ranks.n_written) over (partition by ranks.step_key, ranks.rank // ranks.step_sp_size)
        end as is_short,
        not landed.is_whole and ranks.n_slices < max(ranks.n_written) over (partition by ranks.step_key)
            as has_fewer_lines
    from ranks
    inner join landed on ranks.step_key = landed.step_key
    left join short_files
        on landed.run_id = short_files.run_id and landed.step = short_files.step and ranks.rank = short_files.rank
),

coverage as (
    select
        step_key,
        max(world_size) as stated_world_size,
        max(step_sp_size) as sp_size,
        coalesce(list(rank order by rank) filter (where rank is not null), []) as seen_ranks,
        coalesce(list(rank order by rank) filter (where is_short and rank is not null), []) as short_ranks,
        bool_or(rank is null) as has_unknown_ranks,
        bool_or(has_fewer_lines and not is_short and rank is not null) as has_uneven_ranks,
        sum(n_disputed)::bigint as n_disputed
    from judged_ranks
    group by step_key
),

skipped as (
    select  -- noqa: AM07
        run_id,
        unnest(range(step + 1, least(next_step, step + 10001))) as step,
        path
    from (select *, lead(step, 1, 0) over (partition by run_id order by step) as next_step from trained) as gaps
    union all
    select
        listed.run_id,
        listed.step,
        listed.path
    from listed
    anti join trained on listed.run_id = trained.run_id and listed.step = trained.step
),

absent as (
    select
        run_id,
        step,
        min(path) as path
    from skipped
    group by run_id, step
)

select  -- noqa: AM07
    landed.* exclude (is_whole, kind),
    list_sort(list_distinct(flatten(
        list(distinct coverage.seen_ranks) over (partition by landed.run_id, landed.kind)
    ))) as ranks_of_run,
    -- Under context parallelism only some of prime-rl's ranks write.
    case
        when landed.is_whole then ranks_of_run
        else range(coalesce(coverage.stated_world_size, (ranks_of_run[-1] // coverage.sp_size + 1) * coverage.sp_size))
    end as expected_ranks,
    len(expected_ranks) as world_size,
    len(coverage.seen_ranks) as n_ranks,
    list_filter(expected_ranks, lambda r: not list_contains(coverage.seen_ranks, r)) as missing_ranks,
    coverage.short_ranks,
    coverage.has_unknown_ranks,
    coverage.has_uneven_ranks,
    coverage.n_disputed,
    absent.step is not null as lacks_shards,
    not lacks_shards and not coverage.has_unknown_ranks
    and len(missing_ranks) + len(coverage.short_ranks) + coverage.n_disputed = 0 as is_complete
from landed
inner join coverage on landed.step_key = coverage.step_key
left join absent on landed.run_id = absent.run_id and landed.step = absent.step
union all by name
select
    absent.*,
    0 as n_ranks,
    true as lacks_shards,
    false as is_complete
from absent
anti join landed on absent.run_id = landed.run_id and absent.step = landed.step
