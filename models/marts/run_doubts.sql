{{ config(materialized='table') }}

select distinct
    unnest(findings.run_ids) as run_id,
    findings.code,
    findings.metric,
    findings.note as text
from {{ ref('int_findings') }} as findings
inner join {{ ref('finding_codes') }} as codes on findings.code = codes.code
where codes.could_change_number and findings.note is not null
union
select
    run_id,
    'scored_subset' as code,
    metric,
    'only part of the task was scored (' || substr(setting, len('subset=') + 1) || ')' as text
from (
    select run_id, metric, unnest(evaluation_settings) as setting
    from {{ ref('int_pieces') }}
    where evaluation_settings is not null
)
where starts_with(setting, 'subset=')
union
select
    scores.run_id,
    'unscored_answers' as code,
    linked.metric,
    'some answers have no score' as text
from {{ ref('task_scores') }} as scores
inner join {{ ref('int_question_metrics') }} as linked
    on scores.run_id = linked.run_id and scores.task = linked.task and scores.score = linked.score
where scores.n_unscored > 0
order by all
