-- Equal bytes at an equal path from the run's folder down, in one project, are a copy unless given other names.
with twins as (
    select
        names.log_id,
        names.folder,
        names.log_kind in ('checkpoint', 'config') as is_often_equal,
        first_value(names.log_id) over (
            partition by
                names.hash, names.path_from_run, names.log_kind, names.key, projects.project, names.user_arm,
                names.user_seed
            order by len(names.path) asc, names.path asc, names.generation desc, names.log_id asc
        ) as original_log_id
    from {{ ref('int_log_names') }} as names
    inner join {{ ref('int_project_names') }} as projects on names.log_id = projects.log_id
    where names.hash is not null
)

select
    log_id,
    original_log_id
from twins
where log_id != original_log_id
-- Two runs' checkpoint listings or configs can be equal, so those are copies only beside a log that is.
qualify bool_or(not is_often_equal) over (partition by folder)
