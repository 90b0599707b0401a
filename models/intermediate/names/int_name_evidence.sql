-- Every project, arm and seed that is on offer for each log, with where it comes from. The lowest rank wins.
with placed as (select * from {{ ref('int_log_places') }}),

matches as (select * from {{ ref('int_pattern_matches') }}),

with_folders as (
    select
        placed.*,
        matches as matched,
        placed.is_armed_by_algorithm and not (placed.arm is not null and placed.is_name_shared is true)
            as is_named_by_algorithm,
        (coalesce(placed.arm, placed.name_arm) is not null and placed.is_name_shared is not true)
        or is_named_by_algorithm or (placed.group_name is not null and placed.place.seed is null)
            as names_its_arm,
        -- A run's project is the folder above the run's own, and a loose file's is the folder that it lies in.
        case
            when placed.file_has_several_arms and placed.place.arm = placed.place.folders[-1] then placed.place.folders
            when placed.is_in_own_folder then placed.place.above_arm
            when placed.is_unnamed and placed.place.is_arm_wordless and not names_its_arm then placed.place.above_arm
            when names_its_arm or placed.is_unnamed or placed.is_table_row then placed.place.folders
            else placed.place.above_arm
        end as project_folders,
        case
            when matches.is_in_path and matches.arm is not null then string_split(rtrim(matches.found[1], '/'), '/')
        end
            as above_match
    from placed
    left join matches on placed.log_id = matches.log_id
),

-- A pattern's project is the folder above the match. A generic one, such as `results`, counts only if all the logs
-- around it are in it and match, since the others would be left in a project of their own.
patterned as (
    select
        *,
        list_filter(above_match, lambda name: list_contains(place.folders, name)) as named_above_match,
        case
            when
                count(distinct coalesce(above_match, [])) over (
                    partition by coalesce(named_above_match, project_folders)
                ) = 1
                then list_filter(above_match, lambda name: name != '')
            else named_above_match
        end as pattern_folders
    from with_folders
),

offers as (
    select
        log_id,
        pattern_folders,
        project_folders,
        unnest([
            {% for field, source, value in [
                ('project', 'label', 'user_project'),
                ('project', 'pattern', 'matched.project'),
                ('project', 'stated', 'project'),
                ('project', 'pattern_folder', 'pattern_folders[-1]'),
                ('project', 'path', "coalesce(project_folders[-1], case when log_kind = 'evaluation' then own_container end)"),
                ('project', 'nothing', "'default'"),
                ('arm', 'label', 'user_arm'),
                ('arm', 'pattern', 'matched.arm'),
                ('arm', 'stated', 'case when names_its_arm then arm end'),
                ('arm', 'algorithm', 'case when is_named_by_algorithm then algorithm end'),
                ('arm', 'run_name', 'case when names_its_arm then name_arm end'),
                ('arm', 'group', 'case when place.seed is null then group_name end'),
                ('arm', 'generated', "case when is_unnamed then '' end"),
                ('arm', 'path', 'place.arm'),
                ('arm', 'shared_by_siblings', 'coalesce(arm, name_arm)'),
                ('arm', 'nothing', "'default'"),
                ('seed', 'label', 'user_seed'),
                ('seed', 'pattern', 'matched.seed'),
                ('seed', 'stated', 'seed'),
                ('seed', 'seed_in_run_name', 'name_seed'),
                ('seed', 'path', 'place.seed'),
                ('seed', 'config', 'config_seed'),
            ] %}
                { 'field': '{{ field }}', 'source': '{{ source }}', 'value': ({{ value }})::varchar },
            {% endfor %}
        ]) as offer
    from patterned
)

select
    offers.log_id,
    offers.offer.field,
    offers.offer.value,
    sources.*,
    case
        when sources.source = 'pattern_folder' then offers.pattern_folders
        when sources.source = 'path' and offers.offer.field = 'project' then nullif(offers.project_folders, [])
    end as folders
from offers
inner join {{ ref('name_sources') }} as sources on offers.offer.source = sources.source
where offers.offer.value is not null
