{{ config(materialized='ephemeral') }}

-- Tries each proposed pattern on the logs under its folder, as `ingest --pattern` would, and keeps one that works.
with proposals as (select * from {{ ref('int_proposals') }} where pattern is not null),

logs as (
    select
        log_runs.run_id,
        names.path,
        names.folder as place,
        links.seed,
        {{ name_subject('names.name_as_path') }} as name_subject,
        {{ path_subject('names.path') }} as path_subject
    from {{ ref('int_log_names') }} as names
    inner join {{ ref('int_log_runs') }} as log_runs on names.log_id = log_runs.log_id
    inner join {{ ref('int_log_links') }} as links on names.log_id = links.log_id
    where exists (select 1 from proposals)
),

-- A pattern takes the deepest match, so a short one may match a file below the run. A longer form says what lies
-- there, as '{arm}_{seed}/*' does.
forms as (
    select *
    from (
        select distinct
            proposals.folder,
            proposals.pattern,
            substr(logs.path_subject, len({{ without_url_parts('proposals.place') }}) + 1) as below_place,
            unnest([proposals.pattern, proposals.pattern || regexp_replace(below_place, '[^/]+', '*', 'g')]) as form
        from proposals
        inner join logs on proposals.run_id = logs.run_id and proposals.place = logs.place
    )
    qualify
        row_number() over (partition by folder, pattern, form order by below_place) = 1
        and dense_rank() over (partition by folder order by len(form), form) <= 6
),

logs_by_folder as (
    select
        *,
        unnest(list_transform(range(2, 9), lambda n: array_to_string(string_split(path, '/')[:-n], '/'))) as folder
    from logs
),

trials as (
    select
        forms.*,
        logs.seed,
        coalesce(proposals.place = logs.place, false) as is_meant,
        {{ pattern_regex('forms.form') }} as regex,
        coalesce(regexp_matches(logs.name_subject, regex), false) as matches_name,
        regexp_extract(logs.path_subject, regex, 1) as above_match,
        -- A match in the path must start right below the folder.
        matches_name or above_match = {{ without_url_parts('forms.folder') }} || '/' as matches_rightly
    from logs_by_folder as logs
    inner join forms on logs.folder = forms.folder
    left join proposals on logs.run_id = proposals.run_id and forms.pattern = proposals.pattern
),

judged as (
    select
        folder,
        pattern,
        form,
        bool_and(is_meant or (above_match = '' and not matches_name) or (matches_rightly and seed is null))
            as spares_others
    from trials
    group by folder, pattern, form
    having bool_and(matches_rightly or not is_meant)
)

select distinct on (folder, pattern) *
from judged
order by folder asc, pattern asc, spares_others desc, len(form) asc, form asc
