with logged as (select distinct metric from {{ ref('run_metrics') }}),

shared as (select * from {{ ref('shared_metrics') }}),

directions as (select * from {{ source('lake', 'settings') }} where kind = 'direction'),

stated as (
    select
        metric,
        case when count(distinct higher_is_better) = 1 then any_value(higher_is_better) end as higher_is_better,
        bool_or(is_timer) as is_timer
    from {{ ref('int_curves') }}
    group by metric
),

chosen as (
    select
        logged.metric,
        arg_max(directions.value = 'higher', directions.rank) as higher_is_better
    from logged
    inner join directions on regexp_matches(logged.metric, directions.regex)
    group by logged.metric
),

-- Where nothing states a direction, a name gives one only if it speaks of a score or of an error, and not of both.
read as (
    select
        metric,
        regexp_matches(
            lower(metric),
            '(^|[/_-])(acc|accuracy|accuracies|rewards?|scores?|hns|f1|em|exact_match|extractive_match|bleu|rouge\w*'
            || '|(pass|maj|avg|best|mean)(@|_at_)[0-9]+|pass[0-9]+'
            || '|(correct|win|success|solve)_rate|eprewmean|return)($|[/_@-])'
        ) as speaks_of_score,
        regexp_matches(
            lower(metric), '(^|[/_-])(loss|bpb|ppl|perplexity|nll|error|wer|mse|regret|abs_diff|k3)($|[/_-])'
        )
            as speaks_of_error,
        regexp_matches(
            lower(metric),
            '(^|[/_-])(std|stderr|var|variance|count|n|num|len|length|rejected|penalty|coef|weight|kl|entropy)'
            || '($|[/_@-])|(random|human)_score'
        ) as is_no_outcome
    from logged
)

select
    read.metric,
    coalesce(
        chosen.higher_is_better,
        shared.higher_is_better,
        stated.higher_is_better,
        case
            when shared.metric is not null then null
            when stated.is_timer then false
            when not read.is_no_outcome and read.speaks_of_score != read.speaks_of_error then read.speaks_of_score
        end
    ) as higher_is_better,
    coalesce(
        shared.headline_rank,
        -- Held-out scores are what a paper reports.
        case
            when
                regexp_matches(
                    read.metric, '^val-core/.*mean(@|_at_)[0-9]+$|^(val|eval)_(acc|accuracy|bpb)$|^validation/accuracy$'
                )
                or stated.higher_is_better is not null and not read.is_no_outcome
                then 2
        end
    ) as headline_rank,
    coalesce(stated.is_timer, false) as is_timer,
    shared.description
from read
left join shared on read.metric = shared.metric
left join stated on read.metric = stated.metric
left join chosen on read.metric = chosen.metric
order by read.metric
