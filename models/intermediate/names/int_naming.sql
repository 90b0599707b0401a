-- Applies your layouts and patterns to each log's path and name, and proposes a layout for whatever they leave open.
-- That compares every name with its siblings, which `name_logs` does in Python: see ingest/layouts/naming/.
with hyperparameters as (
    select
        log_id,
        md5(string_agg(key || '=' || spelling, chr(10) order by key)) as digest,
        json_group_object(key, value) as given
    from {{ ref('int_config_values') }}
    where key_class != 'bookkeeping'
    group by log_id
),

described as (
    select
        logs.log_id,
        logs.path,
        logs.real_path,
        logs.naming_path,
        logs.stated_path,
        logs.evaluated_model,
        logs.log_kind as kind,
        logs.key,
        logs.format,
        logs.reading,
        logs.is_table_row,
        logs.step_basis,
        logs.wandb_id,
        -- What the log or its config states.
        logs.project,
        logs.name_as_path as name,
        logs.has_generated_name,
        logs.group_name,
        logs.arm,
        logs.algorithm,
        logs.seed,
        logs.config_seed,
        hyperparameters.digest as settings,
        case when logs.is_table_row then hyperparameters.given end as row_settings,
        -- What your labels state.
        logs.user_project,
        logs.user_arm,
        logs.user_seed,
        shapes.* exclude (log_id)
    from {{ ref('int_logs') }} as logs
    left join hyperparameters on logs.log_id = hyperparameters.log_id
    left join {{ ref('int_log_shapes') }} as shapes on logs.log_id = shapes.log_id
),

request as (
    select
        (select list(described order by described.path, described.key, described.log_id) from described) as logs,
        (
            select list({ 'layout': settings.value::json, 'regex': settings.regex } order by settings.rank)
            from {{ source('lake', 'settings') }} as settings
            where settings.kind = 'layout'
        ) as rules,
        (select list(regex) from {{ source('lake', 'settings') }} where kind = 'excluded_unmatched') as closed
),

answer as materialized (select name_logs(to_json(request)::varchar) as names from request)

select
    unnest(
        from_json(names, '[{
            "log_id": "varchar", "project": "varchar", "arm": "varchar", "seed": "bigint", "task": "varchar",
            "step": "bigint", "repeat": "varchar", "home": "varchar", "side": "varchar",
            "project_from": "varchar", "arm_from": "varchar", "seed_from": "varchar",
            "user_project": "varchar", "user_arm": "varchar", "user_seed": "bigint",
            "is_self_named": "boolean", "is_in_own_folder": "boolean", "folder": "varchar", "folder_project": "varchar",
            "last_folder": "varchar", "above_project": "varchar", "run_name": "varchar", "path_from_run": "varchar",
            "parts": "varchar[]", "run_parts": "varchar[]", "stated_parts": "varchar[]", "own_names": "varchar[]",
            "stated_config": "varchar[]", "ignored_config": "varchar[]",
            "has_stated_arm": "boolean", "has_stated_run": "boolean",
            "layout": "varchar", "holes": "varchar",
            "doubts": [{"code": "varchar", "cause": "varchar", "remedy": "varchar", "note": "varchar"}]
        }]'),
        max_depth := 2
    )
from answer
