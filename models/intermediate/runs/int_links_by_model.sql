{{ config(materialized='ephemeral') }}

with names as (select * from {{ ref('int_log_names') }}),

linked as (select * from {{ ref('int_links_by_folder') }}),

stages as (select * from {{ ref('stg_stages') }}),

parts as (select * from {{ ref('stg_logs') }}),

logs as (select * from {{ ref('int_logs') }}),

model_homes as (
    select
        linked.leader_id,
        leaders.identity,
        list_reverse(linked.parts) as upwards,
        unnest([linked.run_parts, linked.stated_parts]) as parts
    from linked
    inner join names as leaders on linked.leader_id = leaders.log_id
    where linked.log_kind != 'evaluation' and (linked.log_kind = 'inventory' or not linked.is_table_row)
    union distinct
    select
        linked.leader_id,
        linked.identity,
        list_reverse(linked.parts) as upwards,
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

flattened as (
    select
        log_id,
        regexp_replace(evaluated_model, '_((checkpoint|global_step|step)[-_][0-9]+.*|final|merged)?_?$', '') as model
    from logs
    where
        log_id in (select evaluations.log_id from evaluations)
        and regexp_full_match(evaluated_model, '[^/]*_[^/]*')
),

model_matches as (
    select
        evaluations.log_id,
        model_homes.leader_id,
        model_homes.identity,
        model_homes.upwards,
        evaluations.weight,
        {{ shared_tail('evaluations.parts', 'model_homes.parts') }} as n_shared
    from evaluations
    inner join model_homes on evaluations.parts[-1] = model_homes.parts[-1]
    -- A model is often evaluated on another machine, where only its folder's own name is the same.
    where
        n_shared >= least(2, len(evaluations.parts), len(model_homes.parts))
        or (evaluations.weight = 2 and regexp_matches(evaluations.parts[-1], '(?i).[-_]seed[-_=]?[0-9]'))
    union all
    -- lighteval writes a local path with _ for /, so the folder above must show where the run's name begins.
    select
        flattened.log_id,
        model_homes.leader_id,
        model_homes.identity,
        model_homes.upwards,
        2 as weight,
        1 + ends_with(flattened.model, '_' || array_to_string(model_homes.parts[-2:], '_'))::integer as n_shared
    from flattened
    inner join model_homes on ends_with(flattened.model, '_' || model_homes.parts[-1])
    where
        len(model_homes.parts) > 1 and (
            n_shared = 2
            or regexp_matches(
                flattened.model[:-len(model_homes.parts[-1]) - 1], '_(outputs?|checkpoints?|ckpts?|runs|models|saves)_$'
            )
        )
),

-- Two studies may each have an outputs/grpo_seed1. The one that lies nearer the evaluation is meant.
closest as (
    select
        model_matches.*,
        [
            model_matches.weight,
            model_matches.n_shared,
            {{ shared_tail('list_reverse(names.parts)', 'model_matches.upwards') }}
        ] as closeness
    from model_matches
    inner join names on model_matches.log_id = names.log_id
    qualify closeness = max(closeness) over (partition by model_matches.log_id)
),

new_links as (
    select
        log_id,
        min(leader_id) as leader_id,
        min(identity) as identity,
        min(weight) = 1 as is_by_folder_alone
    from closest
    group by log_id
    having count(distinct closest.identity) = 1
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
