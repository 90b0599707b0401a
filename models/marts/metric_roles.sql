{{ config(materialized='table') }}

with logged as (select * from {{ ref('int_metrics') }}),

shared as (select * from {{ ref('shared_metrics') }}),

clues as (select * from {{ ref('metric_clues') }}),

directions as (select * from {{ source('lake', 'settings') }} where kind = 'direction'),

chosen as (
    select
        logged.metric,
        arg_max(directions.value = 'higher', directions.rank) as higher_is_better
    from logged
    inner join directions on regexp_matches(logged.metric, directions.regex)
    group by logged.metric
),

-- A Brier score is no score, and an absolute difference no gap.
spelled as (
    select
        metric,
        regexp_replace(
            replace(replace(lower(metric), '@', ' at '), 'abs_diff', 'absdiff'), '(brier|fid)_score', '\1'
        ) as plain,
        ' ' || regexp_replace(plain, '[^a-z0-9]+', ' ', 'g') || ' ' as all_words,
        replace(regexp_extract(plain, '(?:(?:eval|val|test|train)_)?([^/]*)(?:/mean)?$', 1), '_', ' ') as own_name
    from logged
),

named as (
    select
        spelled.metric,
        coalesce(list(clues.meaning) filter (where clues.meaning is not null), []) as meanings
    from spelled
    left join clues
        on clues.meaning != 'qualifier' and case
            when clues.is_whole_name then spelled.own_name glob clues.words
            else spelled.all_words glob '* ' || clues.words || ' *'
        end
    group by spelled.metric
),

-- A known metric is a part of the name, between slashes, that has no other words than a metric's and qualifiers:
-- `test_acc` and `mean_squared_error`, but not `neg_log_loss` or `lpips_score`.
vocabulary as (
    select
        string_agg(replace(words, '*', '\w*'), '|' order by words)
        filter (where meaning in ('score', 'error', 'plain_harm')) as metric_words,
        string_agg(words, '|' order by words) filter (where meaning = 'qualifier') as qualifiers,
        '(?:' || metric_words || '|' || qualifiers || '|\w*\d\w*)' as any_word
    from clues
),

parts as (
    select metric, unnest(string_split(regexp_replace(plain, '[^a-z0-9/]+', ' ', 'g'), '/')) as part from spelled
),

-- DuckDB would compile this pattern anew for each row, so all the parts are searched at once, a line each.
known_parts as (
    select
        unnest(regexp_extract_all(
            (select string_agg(distinct parts.part, chr(10)) from parts),
            '(?m)^ ?(?:' || any_word || ' )*(?:' || metric_words || ')(?: ' || any_word || ')* ?$'
        )) as part
    from vocabulary
),

known as (select metric from parts where part in (select known_parts.part from known_parts)),

judged as (
    select
        named.*,
        -- A name leans one way only if it speaks of a score or of an error, and not of both. A score beside a harm may
        -- measure the harm, its detection or an attacker's success. A reward is often named for what it punishes.
        case
            when shared.metric is not null then null
            when stated.is_timer then false
            when list_has_any(meanings, ['no_outcome', 'uncertainty', 'gap', 'setting']) then null
            when 'plain_harm' in meanings and not regexp_matches(lower(named.metric), 'reward[a-z_]*/') then false
            when 'error' in meanings and 'score' not in meanings then false
            when 'score' in meanings and not list_has_any(meanings, ['error', 'harm']) then true
        end as by_name,
        coalesce(
            chosen.higher_is_better, shared.higher_is_better, stated.higher_is_better,
            case when stated.is_timer or named.metric in (select known.metric from known) then by_name end
        ) as higher_is_better,
        case
            when shared.metric is not null or stated.is_timer then null
            when list_has_any(meanings, ['no_outcome', 'uncertainty', 'gap', 'setting', 'sample_size']) then null
            when 'share' in meanings then 'share'
            when not list_has_any(meanings, ['error', 'reward', 'unbounded', 'detail']) then 'unknown'
        end as scale,
        coalesce(stated.is_timer, false) as is_timer,
        coalesce(shared.headline_rank, case
            when
                regexp_matches(
                    named.metric,
                    '^val-core/.*mean(@|_at_)[0-9]+$|^(val|eval)_(acc|accuracy|bpb)$|^validation/accuracy$'
                )
                or stated.higher_is_better is not null and 'no_outcome' not in meanings
                then 2
        end) as standard_rank
    from named
    left join shared on named.metric = shared.metric
    inner join logged as stated on named.metric = stated.metric
    left join chosen on named.metric = chosen.metric
)

select
    metric,
    case
        when 'sample_size' in meanings then 'sample_size'
        when 'setting' in meanings then 'setting'
        when 'uncertainty' in meanings then 'uncertainty'
        else 'result'
    end as role,
    higher_is_better,
    coalesce(standard_rank, case
        when is_timer or list_has_any(meanings, ['detail', 'training']) then null
        when by_name then 2
        -- The parts of a training loss, such as value_loss, are no results.
        when not by_name and ({{ is_held_out('metric') }} or not contains(lower(metric), 'loss')) then 4
    end) as headline_rank,
    standard_rank is not null as is_standard,
    is_timer,
    coalesce(judged.higher_is_better, by_name) as leans_higher,
    coalesce('reward' in meanings and leans_higher and 'detail' not in meanings, false) as is_reward,
    'length' in meanings
    and not list_has_any(meanings, ['detail', 'gap', 'setting', 'score', 'other_length']) as is_length,
    scale
from judged
order by metric
