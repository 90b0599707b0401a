with logged as (select distinct metric from {{ ref('run_metrics') }}),

shared as (select * from {{ ref('shared_metrics') }}),

directions as (select * from {{ ref('stg_settings') }} where kind = 'direction'),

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
            regexp_replace(lower(metric), '(brier|fid)_score', '\1'),
            '(^|[/_-])(acc|accuracy|accuracies|rewards?|scores?|hns|f1|em|exact_match|extractive_match|bleu|rouge\w*'
            || '|(pass|maj|avg|best|mean)(@|_at_)[0-9]+|pass[0-9]+'
            || '|(correct|win|success|solve)_rate|eprewmean|return)($|[/_@-])'
        ) as speaks_of_score,
        regexp_matches(
            lower(metric),
            '(^|[/_-])(loss|bpb|ppl|perplexity|nll|error|wer|cer|r?mse|mae|ece|brier|fid|regret|abs_diff|k3)($|[/_-])'
        ) as speaks_of_error,
        -- A score beside such a word may measure the harm, its detection or an attacker's success.
        regexp_matches(
            lower(metric),
            '(^|[^a-z])((toxic|harmful|jailbr|cheat|exploit|hallucinat|sycophan|decept|violat|misalign|danger|fail'
            || '|leak|forget|(over)?refus|repetit|contaminat)[a-z]*|harms?|unsafe|attacks?|asr|hack(s|ed|ing)?'
            || '|injection|bias(ed)?|risk|cost|errors|err|mistakes?|wrong|incorrect|invalid|false)($|[^a-z])'
        ) as speaks_of_harm,
        -- The harm itself is measured, unless a reward function is named after what it punishes.
        regexp_matches(
            lower(metric),
            '(^|/)((eval|val|test|train)_)?'
            || '(toxicity(_score|_rate)?|(toxic|harm|harmful|harmfulness|hallucination|reward_hacking)_rate'
            || '|harmful(ness)?_score)(/mean)?$'
        ) and not regexp_matches(lower(metric), 'reward[a-z_]*/') as is_harm,
        regexp_matches(
            replace(lower(metric), 'abs_diff', ''),
            '(^|[^a-z])(gaps?|diff|difference|delta|drop|decrease|reduction|degradation|disparity|ratio)($|[^a-z])'
        ) as speaks_of_gap,
        regexp_matches(
            lower(metric),
            '(^|[/_-])(std|stderr|var|variance|count|n|num|len|length|rejected|penalty|coef|weight|scale|kl|entropy)'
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
            when read.is_no_outcome or read.speaks_of_gap then null
            when read.is_harm then false
            when read.speaks_of_error and not read.speaks_of_score then false
            when read.speaks_of_score and not (read.speaks_of_error or read.speaks_of_harm) then true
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
