-- A log's title is what it is called without its run's name: `test` in test.jsonl, grpo_seed1_test.jsonl and
-- test/log.csv.
with logs as (select * from {{ ref('stg_logs') }}),

names as (
    select
        load_id,
        log_number,
        log_id,
        parse_dirpath(path) as parent,
        case when log_kind != 'tensorboard' then lower(parse_filename(path)) else '' end as file_name,
        regexp_extract(file_name, {{ spelling('seed', before='^.*') }}) as run_name,
        regexp_extract(lower(parse_filename(parent)), '^(?:[a-z]+_)?([a-z]+)$', 1) as folder_title
    from logs
    where log_kind in ('jsonl', 'table', 'tensorboard')
),

places as (
    select
        *,
        regexp_extract(substr(file_name, len(run_name) + 1), '^[-_]?([^.]*)', 1) as file_title,
        -- Keras writes to train/ and validation/, and add_scalars to loss_train/ and loss_val/.
        {{ is_split_word('folder_title') }} and run_name = '' and {{ is_generic_name('file_title') }}
        and not {{ is_held_out('file_name') }} as is_split_by_folder
    from names
),

titles as (
    select
        load_id,
        log_number,
        log_id,
        is_split_by_folder,
        concat(case when is_split_by_folder then parse_dirpath(parent) else parent end, '/', run_name) as home,
        case when is_split_by_folder then folder_title else file_title end as title,
        regexp_extract(title, '[a-z]*$') as last_word
    from places
)

select
    *,
    {{ is_generic_name('title') }} as is_generic,
    ({{ is_held_out('title') }} or {{ is_held_out('last_word') }}) and not contains(title, 'train') as is_evaluation
from titles
