{{ config(materialized='ephemeral') }}

-- Looks at each number in the name of a folder, file or run, beside the same number in its siblings, to find the seed.
with nodes as (
    select
        scope,
        node,
        parent,
        name,
        min(lowest_seed) < max(highest_seed) as holds_several_seeds,
        case when not holds_several_seeds then min(lowest_seed) end as stated_seed,
        regexp_extract_all(name, '[0-9]+|[^0-9]+') as pieces
    from {{ ref('int_path_parts') }}
    where regexp_matches(name, '[0-9]')
    group by scope, node, parent, name
),

numbers as (
    select
        * exclude (pieces, piece),
        piece::bigint as number,
        array_to_string(pieces[:place - 1], '') as before,
        array_to_string(pieces[place + 1:], '') as after,
        -- The word in front of the number: `seed=` in lora_seed=1.
        regexp_extract(before, 'random_seed__$|(?:[A-Z]?[a-z]+|[A-Z]+)[-_=#: ]{0,2}$') as marker
    from (select *, unnest(pieces) as piece, generate_subscripts(pieces, 1) as place from nodes)
    where regexp_full_match(piece, '[0-9]{1,18}')
),

markers as (
    select
        marker,
        regexp_full_match(lower(marker) || '1', {{ spelling('seed') }}) as says_seed,
        regexp_full_match(lower(marker) || '1', {{ spelling('repeat') }}) as says_repeat,
        {{ has_name_word('marker', 'setting') }} as says_setting
    from (select distinct marker from numbers)
),

-- Siblings are alike but for this number, and for times and ids, which may differ with it.
compared as (
    select
        *,
        regexp_replace(
            parent || '/' || before || '#' || after,
            '{{ field_pattern("time") }}|{{ field_pattern("date") }}|{{ field_pattern("opaque") }}|[0-9]{5,}', '', 'g'
        ) as template,
        count(distinct number) over siblings as n_values,
        bool_and(number = stated_seed) over siblings and not bool_or(holds_several_seeds) over siblings
        and count(distinct stated_seed) over siblings > 1 as equals_stated_seeds,
        count(stated_seed) over siblings > 0 as has_stated_seeds,
        bool_or(list_contains({{ name_words(['customary_seed']) }}, number::varchar)) over siblings
            as has_customary_seed,
        bool_and(number >= 64 and bit_count(number) = 1) over siblings as are_sizes
    from numbers
    inner join markers using (marker)
    -- Not a part of a word or of a decimal.
    where
        not regexp_matches(after, '^[A-Za-z]')
        and (says_seed or not regexp_matches(before || '#' || after, '[0-9](\.|e-)#|#\.[0-9]'))
    window siblings as (partition by scope, template)
),

judged as (
    select
        *,
        -- open-instruct and CleanRL name a run NAME__SEED__TIME.
        regexp_matches(before, '.__$') and regexp_full_match(after, '__[0-9]{9,11}') as is_between_name_and_time,
        says_repeat and len(rtrim(marker, '-_=# ')) > 2 as says_run,
        case
            when says_seed or is_between_name_and_time then 'word'
            when holds_several_seeds then null
            when says_run and after = '' and number < 1000 then 'run number'
            when equals_stated_seeds or (says_repeat and number = stated_seed) then 'confirmed'
            -- If one arm has s1 to s3, then the s1 of an arm beside it is a seed too.
            when
                says_repeat and not are_sizes and (number < 1000 or not says_run)
                and bool_or(n_values > 1) over (partition by scope, parse_dirpath(parent), marker)
                then 'repeat'
            -- Spinning Up saves each seed as NAME/NAME_s0.
            when says_repeat and after = '' and before = parse_filename(parent) || '_s' then 'repeat'
            when
                has_customary_seed and n_values between 3 and 20 and not has_stated_seeds and not says_setting
                and regexp_matches(before, '(^|[-_ ])$')
                then 'customary'
        end as reason
    from compared
)

select distinct on (scope, node)
    scope,
    node,
    number as seed,
    reason,
    case when says_seed or says_repeat then len(marker) else 0 end as n_cut,
    -- `Baseline (Seed 1)` loses its brackets too.
    regexp_matches(left(before, len(before) - n_cut) || '#' || after, '[(\[]#[)\]]')::integer as n_brackets,
    left(before, len(before) - n_cut - n_brackets) as before,
    case when is_between_name_and_time then '' else substr(after, n_brackets + 1) end as after,
    judged.before || '{seed}' || judged.after as name_with_placeholder
from judged
where reason is not null
order by
    scope asc, node asc, list_position(['word', 'confirmed', 'run number', 'repeat', 'customary'], reason) asc,
    place desc
