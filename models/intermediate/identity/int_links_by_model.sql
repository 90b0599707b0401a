{{ config(materialized='ephemeral') }}

with names as (select * from {{ ref('int_log_names') }}),

linked as (select * from {{ ref('int_links_by_folder') }}),

stages as (select * from {{ source('lake', 'stages') }}),

parts as (select * from {{ ref('stg_logs') }}),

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
        min(leader_id) as leader_id
    from model_matches
    group by log_id
    having count(distinct identity) = 1
)

select
    linked.* replace (
        coalesce(new_links.leader_id, linked.leader_id) as leader_id,
        case when new_links.log_id is not null then 'the run that made the model' else linked.link end as link
    )
from linked
left join new_links on linked.log_id = new_links.log_id
