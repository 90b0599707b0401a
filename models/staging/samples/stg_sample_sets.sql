{{ empty_without(source('lake', 'sample_sets')) }}

with loads as (select * from {{ source('lake', 'loads') }}),

excluded as (select regex from {{ source('lake', 'settings') }} where kind = 'excluded_path'),

sets as (
    select
        sets.*,
        loads.path,
        loads.format,
        loads.generation,
        coalesce(loads.content_hash, loads.hash) as hash
    from {{ source('lake', 'sample_sets') }} as sets
    inner join loads on sets.load_id = loads.load_id
    where not exists (select 1 from excluded where regexp_matches(loads.real_path, excluded.regex))
),

-- A results file has the final scores of one log. It names the model, which a file of samples often does not.
results as (
    select
        wanted.load_id,
        arg_max(loads.load_id, (loads.generation, loads.path)) as results_load_id
    from (select distinct load_id, aggregate_folder, aggregate_name from sets) as wanted
    inner join loads on wanted.aggregate_folder = regexp_replace(loads.path, '/[^/]*$', '')
    where
        loads.load_id != wanted.load_id
        and regexp_full_match(parse_filename(loads.path), wanted.aggregate_name || '(?:[.](?:gz|zstd?))?')
        and loads.load_id in (
            select series.load_id from {{ source('lake', 'series') }} as series
            group by series.load_id
            having max(series.log_number) = 0 and bool_or(series.first_step is null)
        )
    group by wanted.load_id
)

select
    sets.* exclude (aggregate_folder, aggregate_name),
    results.results_load_id is not null as has_results_file,
    coalesce(results.results_load_id, sets.load_id) as owner_load_id,
    case when has_results_file then 0 else sets.log_number end as owner_log_number
from sets
left join results on sets.load_id = results.load_id
