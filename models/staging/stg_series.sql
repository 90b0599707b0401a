{{ config(materialized='table') }}

{%- set evaluation_word = 'evals?|evaluation|val|valid|validation|test' %}

with series as (select * from {{ source('lake', 'series') }}),

logs as (select * from {{ ref('stg_logs') }}),

-- What a file's name says once its run's name is taken off: `test` in test.jsonl, and in grpo_seed1_test.jsonl.
files as (
    select
        log_id,
        parse_dirpath(path) as folder,
        regexp_extract(lower(parse_filename(path)), '^(.*seed[-_=]?[0-9]+)?[-_]?([^.]*)', ['run', 'rest']) as stem,
        stem['rest'] as title,
        {{ is_generic_name('title') }} as is_generic,
        regexp_matches(title, '(^|[-_])({{ evaluation_word }}|dev|held_?out|holdout)($|[-_])')
        and not contains(title, 'train') as is_evaluation
    from logs
    where log_kind in ('jsonl', 'table')
),

curves as (
    select distinct
        files.*,
        series.key
    from series
    inner join logs on series.load_id = logs.load_id and series.log_number = logs.log_number
    inner join files on logs.log_id = files.log_id
    where series.first_step is not null and series.key not in ('_timestamp', '_runtime', 'epoch')
),

-- An evaluation's file has keys of its own, or it would pass for a resume of the training log beside it.
prefixes as (
    select
        log_id,
        key,
        case
            when is_generic then 'eval/'
            when regexp_matches(title, '{{ evaluation_word }}') then title || '/'
            else 'eval/' || title || '/'
        end as prefix
    from curves as own
    where
        is_evaluation and not starts_with(key, 'eval') and (
            (is_generic and key in ('loss', 'reward'))
            or exists (
                select 1 from curves as beside
                where
                    beside.folder = own.folder and beside.stem['run'] = own.stem['run'] and beside.key = own.key
                    and beside.title != own.title and (beside.is_generic or beside.is_evaluation)
                    and not (own.is_generic and beside.is_evaluation)
            )
        )
)

select
    logs.log_id,
    series.* exclude (log_number, key),
    concat(prefixes.prefix, series.key) as key
from series
inner join logs on series.load_id = logs.load_id and series.log_number = logs.log_number
left join prefixes on logs.log_id = prefixes.log_id and series.key = prefixes.key and series.first_step is not null
