{{ config(materialized='ephemeral') }}

with names as (select * from {{ ref('int_log_names') }}),

linked as (select * from {{ ref('int_links_by_folder') }}),

stages as (select * from {{ source('lake', 'stages') }}),

parts as (select * from {{ ref('stg_logs') }}),

logs as (select * from {{ ref('int_logs') }}),

model_homes as (
    select
        linked.leader_id,
        leaders.identity,
        unnest([linked.run_parts, linked.stated_parts]) as parts
    from linked
    inner join names as leaders on linked.leader_id = leaders.log_id
    where linked.log_kind != 'evaluation' and (linked.log_kind = 'inventory' or not linked.is_table_row)
    union all
    select
        linked.leader_id,
        linked.identity,
        string_split(trim(stages.output_model, '/'), '/') as parts
    from stages
    inner join parts on stages.load_id = parts.load_id and stages.log_number = parts.log_number
    inner join linked on parts.log_id = linked.log_id
),

evaluations as (
    select
        log_id,
        unnest([stated_parts, run_parts]) as parts,
        unnest([2, 1]) as weight
    from linked
    where log_kind = 'evaluation' and link is null and user_arm is null
),

model_matches as (
    select
        evaluations.log_id,
        model_homes.leader_id,
        model_homes.identity,
        evaluations.weight,
        {{ shared_tail('evaluations.parts', 'model_homes.parts') }} as n_shared
    from evaluations
    inner join (select distinct * from model_homes) as model_homes on evaluations.parts[-1] = model_homes.parts[-1]
    -- A model is often evaluated on another machine, where only its folder's own name is the same.
    where
        n_shared >= least(2, len(evaluations.parts), len(model_homes.parts))
        or (evaluations.weight = 2 and regexp_matches(evaluations.parts[-1], '(?i).[-_]seed[-_=]?[0-9]'))
    qualify (evaluations.weight, n_shared) = max((evaluations.weight, n_shared)) over (partition by evaluations.log_id)
),

new_links as (
    select
        log_id,
        min(leader_id) as leader_id,
        min(identity) as identity,
        min(weight) = 1 as is_by_folder_alone
    from model_matches
    group by log_id
    having count(distinct model_matches.identity) = 1
),

base_models as (
    select distinct
        leaders.identity,
        coalesce(logs.base_model, logs.config_base_model) as model
    from linked
    inner join names as leaders on linked.leader_id = leaders.log_id
    inner join logs on linked.log_id = logs.log_id
),

-- People keep the untrained model's scores in a run's folder too, where they would pass for its final ones.
of_starting_models as (
    select linked.log_id
    from new_links
    inner join linked on new_links.log_id = linked.log_id
    inner join logs on new_links.log_id = logs.log_id
    left join base_models on new_links.identity = base_models.identity and logs.evaluated_model = base_models.model
    where
        new_links.is_by_folder_alone and linked.stated_step is null and (
            base_models.model is not null
            or (
                -- A name on the Hub, and not a relative path or this run's upload.
                regexp_full_match(logs.evaluated_model, '\w[-\w.]*/[-\w.]+')
                and len(linked.stated_parts) = 2
                and not contains(lower(logs.evaluated_model), lower(linked.arm))
            )
        )
)

select
    linked.* replace (
        coalesce(new_links.leader_id, linked.leader_id) as leader_id,
        case when new_links.log_id is not null then 'the run that made the model' else linked.link end as link
    ),
    linked.log_id in (select of_starting_models.log_id from of_starting_models) as is_of_starting_model
from linked
left join new_links on linked.log_id = new_links.log_id
