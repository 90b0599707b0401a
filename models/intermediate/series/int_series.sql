{% set evaluation_word = 'evals?|evaluation|val|valid|validation|test' %}

with series as (select * from {{ ref('stg_series') }}),

logs as (select * from {{ ref('stg_logs') }}),

places as (
    select
        log_id,
        parse_dirpath(path) as parent,
        case when log_kind != 'tensorboard' then lower(parse_filename(path)) else '' end as file_name,
        regexp_extract(file_name, '^(.*seed[-_=]?[0-9]+)?[-_]?([^.]*)', ['run', 'rest']) as stem,
        -- Keras writes to train/ and validation/, and add_scalars to loss_train/ and loss_val/.
        regexp_extract(lower(parse_filename(parent)), '^(?:[a-z]+_)?(train|training|{{ evaluation_word }}|dev)$', 1)
            as split,
        split != '' and stem['run'] = '' and {{ is_generic_name("stem['rest']") }}
        and not regexp_matches(file_name, '{{ evaluation_word }}') as is_split_by_folder
    from logs
    where log_kind in ('jsonl', 'table', 'tensorboard')
),

-- What a log is called once its run's name is taken off: `test` in test.jsonl, grpo_seed1_test.jsonl and test/log.csv.
files as (
    select
        log_id,
        is_split_by_folder,
        concat(case when is_split_by_folder then parse_dirpath(parent) else parent end, '/', stem['run']) as home,
        case when is_split_by_folder then split else stem['rest'] end as title,
        {{ is_generic_name('title') }} as is_generic,
        regexp_matches(title, '(^|[-_])({{ evaluation_word }}|dev|held_?out|holdout)($|[-_])')
        and not contains(title, 'train') as is_evaluation
    from places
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
            (is_generic and not is_split_by_folder and key in ('loss', 'reward'))
            or exists (
                select 1 from curves as beside
                where
                    beside.home = own.home and beside.key = own.key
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
