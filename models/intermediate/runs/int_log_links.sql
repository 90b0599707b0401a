-- Each log that is part of a run, with the run's names and where they come from.
with logs as (select * from {{ ref('int_log_arms') }}),

names as (select * from {{ ref('int_log_names') }}),

led as (
    select
        logs.*,
        leaders.link,
        leaders.shown_as,
        list(coalesce(logs.base_model, logs.config_base_model)) filter (where logs.log_kind != 'evaluation')
            over (partition by logs.project, logs.arm, logs.seed) as base_models
    from logs
    inner join {{ ref('int_log_leaders') }} as leaders on logs.log_id = leaders.log_id
    where not logs.is_summary
)

select
    own.log_id,
    own.leader_id,
    coalesce(own.task, tasks.task) as task,
    tasks.task is not null as is_task_from_path,
    -- People keep the untrained model's scores in a run's folder too, where they would pass for its final ones. It is
    -- the run's base model, or a name on the Hub that is not this run's upload.
    coalesce(
        own.link = 'model folder' and own.step_in_path is null and (
            list_contains(own.base_models, own.evaluated_model)
            or (
                regexp_full_match(own.evaluated_model, '\w[-\w.]*/[-\w.]+') and len(own.stated_parts) = 2
                and not contains(lower(own.evaluated_model), lower(own.spelled_arm))
            )
        ),
        false
    ) as is_of_starting_model,
    case when is_of_starting_model then 0 else own.step_in_path end as stated_step,
    own.log_kind = 'evaluation' and own.link is null as is_unmatched_evaluation,
    own.path_from_run,
    own.above_project,
    own.dropped,
    own.drops_number,
    own.arm_source,
    leader.run_name,
    leader.home,
    case when own.is_in_own_folder and not own.is_table_row then own.folder end as folder,
    -- Logs of one unit are one run, even if a restart changed its hyperparameters.
    case
        when leader.is_in_own_folder and not leader.is_table_row and leader.log_kind != 'evaluation' then leader.folder
        when contains(leader.path, '/.hydra/') then parse_dirpath(leader.path)
        else leader.log_id
    end as unit,
    {% for field in ['project', 'arm', 'seed'] %}
        own.{{ field }},
        case
            when coalesce(own.user_{{ field }}, leader.user_{{ field }}) is not null then 'your settings'
            when own.{{ field }} is not null
                then coalesce(own.shown_as, own.{{ field }}_from, 'a log of the same folder')
        end as {{ field }}_from,
    {% endfor %}
    -- The names as the run alone would give them. Its id is made of these, so that new siblings do not change it.
    case
        when own.arm_source in ('path', 'run_name') and leader.seed_reason in ('confirmed', 'repeat', 'customary')
            then case
                when leader.is_seed_a_folder and own.project_source = 'path' and leader.seed_reason = 'confirmed'
                    then [leader.place.arm, case when own.arm_source = 'path' then '' else own.seed::varchar end]
                when leader.is_seed_a_folder then [own.spelled_project, own.spelled_arm]
                else [own.spelled_project, leader.run_name]
            end
        when own.arm_source = 'path' and leader.is_name_shared
            then [own.spelled_project, coalesce(leader.stated_arm, leader.name_arm, own.spelled_arm)]
        else [own.spelled_project, own.spelled_arm]
    end as own_names,
    coalesce(own.seed::varchar, '@' || leader.home) as seed_or_home,
    md5(to_json([own.project, own.arm, seed_or_home])) as group_id,
    md5(to_json(own_names || [seed_or_home])) as own_group_id
from led as own
inner join names as leader on own.leader_id = leader.log_id
left join {{ ref('int_log_tasks') }} as tasks on own.log_id = tasks.log_id
