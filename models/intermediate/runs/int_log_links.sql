-- A log that an id or a folder ties to another takes its names from the better-informed of the two: its leader.
with names as (select * from {{ ref('int_log_names') }}),

linked as (select * from {{ ref('int_links_by_model') }})

select
    own.log_id,
    own.leader_id,
    own.task,
    case when own.is_of_starting_model then 0 else own.stated_step end as stated_step,
    own.is_of_starting_model,
    own.pattern,
    own.config_seed,
    own.path_from_run,
    case when own.is_in_own_folder then own.path_project end as path_project,
    -- The folder that the project's folder lies in, where the path is all that names the project.
    case
        when own.link is null and own.user_project is null and not own.states_project
            then own.parts[-1 - list_position(list_reverse(own.parts), own.project)]
    end as above_project,
    leader.run_name,
    leader.home,
    case when own.is_in_own_folder and not own.is_table_row then own.folder end as folder,
    -- Logs of one unit are one run, even if a restart changed its hyperparameters.
    case
        when leader.is_in_own_folder and not leader.is_table_row then leader.folder
        when contains(leader.path, '/.hydra/') then parse_dirpath(leader.path)
        else leader.log_id
    end as unit,
    {% for field in ['project', 'arm', 'seed'] %}
        coalesce(own.user_{{ field }}, leader.user_{{ field }}, leader.{{ field }}) as {{ field }},
        case
            when coalesce(own.user_{{ field }}, leader.user_{{ field }}) is not null then 'your settings'
            when leader.{{ field }} is not null then coalesce(own.link, own.{{ field }}_from)
        end as {{ field }}_from,
    {% endfor %}
    own.log_kind = 'evaluation' and own.link is null as is_unmatched_evaluation
from linked as own
inner join names as leader on own.leader_id = leader.log_id
