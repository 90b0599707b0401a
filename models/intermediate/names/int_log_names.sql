-- The best evidence for each log's names. Your own settings are kept apart from the rest, since they hold for this log
-- even where it takes its other names from a log that it is linked to.
with placed as (select * from {{ ref('int_log_places') }}),

best as (
    select
        log_id,
        {% for field, type in [('project', 'varchar'), ('arm', 'varchar'), ('seed', 'bigint')] %}
            (arg_min(value, rank) filter (where field = '{{ field }}' and is_yours))::{{ type }} as user_{{ field }},
            (arg_min(value, rank) filter (where field = '{{ field }}' and not is_yours))::{{ type }} as {{ field }},
            arg_min(source, rank) filter (where field = '{{ field }}' and not is_yours) as {{ field }}_source,
            arg_min(shown_as, rank) filter (where field = '{{ field }}' and not is_yours) as {{ field }}_from,
        {% endfor %}
        arg_min_null(folders, rank) filter (where field = 'project' and not is_yours) as project_folders
    from (select *, source in ('label', 'pattern') as is_yours from {{ ref('int_name_evidence') }})
    group by log_id
),

named as (
    select
        best.*,
        placed.* exclude (log_id, project, arm, seed, user_project, user_arm, user_seed),
        placed.arm as stated_arm,
        placed.place.folder,
        case
            when best.arm_source = 'run_name' then placed.name_seed_reason
            else placed.place.seed_reason
        end as seed_reason,
        regexp_full_match(coalesce(placed.own_name, placed.place.run_name), '[0-9]+') as is_seed_a_folder,
        coalesce(placed.place.run_parts, []) as run_parts,
        matched.pattern,
        matched.task,
        matched.step as pattern_step,
        coalesce(placed.own_name, placed.place.run_name) as run_name,
        best.project_source = 'stated' as states_project,
        best.arm_source not in ('path', 'nothing') as is_self_named,
        -- What tells this run from another of its name, where no seed does.
        coalesce(
            case
                when
                    matched.is_in_path and matched.arm is not null
                    and best.arm_source in ('path', 'generated', 'nothing')
                    then matched.folder
            end,
            case when placed.log_kind != 'evaluation' then placed.stated_folder end,
            case when placed.is_in_own_folder and not placed.is_table_row then placed.place.folder end,
            placed.wandb_id,
            case
                when placed.log_kind in ('mlflow', 'trackio') then placed.key
                when placed.log_kind = 'wandb_chart' then concat(parse_dirpath(placed.path), '#', placed.own_name, '#')
                when placed.log_kind = 'table' and is_self_named
                    then concat(parse_dirpath(placed.path), '#', placed.own_name, '#', placed.key)
                when placed.is_table_row then concat(placed.path, '#', placed.key)
            end,
            {{ without_compression('placed.place.folder') }},
            parse_dirpath(placed.path)
        ) as home,
        {{ without_compression('substr(placed.path, coalesce(placed.place.prefix_length, 0) + 1)') }} as path_from_run
    from placed
    inner join best on placed.log_id = best.log_id
    left join {{ ref('int_pattern_matches') }} as matched on placed.log_id = matched.log_id
)

select
    *,
    -- Logs with equal identities are already one run.
    to_json([
        coalesce(user_project, project),
        coalesce(user_arm, arm),
        coalesce(user_seed::varchar, seed::varchar, '@' || home)
    ])::varchar as identity
from named
