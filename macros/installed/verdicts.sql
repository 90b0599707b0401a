{# From a difference to a verdict, and the reasons to withhold one. #}
{% macro install_verdicts() %}

-- What differs between the sides of a comparison, besides the arm. A reference has no length or window to compare.
create or replace macro _unlike_sides(compared_table, last_points) as table
with trained_sides as materialized (from query_table(compared_table) where not is_reference),

lengths as (
    select
        project, arm, metric,
        max(run_length) filter (not is_baseline) as arm_length,
        max(run_length) filter (is_baseline) as baseline_length,
        _is_short(arm_length, baseline_length) and not bool_and(status = 'finished') filter (not is_baseline)
            as arm_is_cut_off,
        _is_short(baseline_length, arm_length) and not bool_and(status = 'finished') filter (is_baseline)
            as baseline_is_cut_off,
        bool_or(status = 'running') filter (not is_baseline) as arm_is_running,
        bool_or(status = 'running') filter (is_baseline) as baseline_is_running
    from trained_sides
    group by project, arm, metric
),

spans as materialized (from _window_spans('trained_sides', last_points)),

unlike_windows as (
    select
        project, arm, metric,
        '--window covers ' || own.steps || ', but ' || base.steps || ' in the baseline' as window_note
    from spans as own
    inner join spans as base using (project, arm, metric)
    where
        base.is_baseline and not own.is_baseline
        and _is_wider_window(greatest(own.width, base.width), least(own.width, base.width), own.end_step)
)

from lengths left join unlike_windows using (project, arm, metric);

-- `difference_table` has rows of `_differences`, joined to those of `_unlike_sides`.
create or replace macro _verdicts(difference_table, direction) as table
-- Unnesting the call itself would plan it once for each of its fields.
with tests as materialized (select *, t_test(gap, std_error, df) as outcome from query_table(difference_table)),

tested as (
    select
        * exclude (std_error, df, outcome),
        unnest(outcome),
        case direction when 'higher' then true when 'lower' then false else own.higher_is_better end as wants_higher
    from tests
),

adjusted as (
    select
        *,
        holm(p_value, list(p_value) over (partition by project)) as p_holm,
        count(p_value) over (partition by project) as n_tests,
        len(list_distinct(own.scored_with || base.scored_with)) > 1 as has_unlike_settings
    from tested
),

judged as (
    select
        *,
        case
            when p_holm is null or p_holm >= 0.05 then 'inconclusive'
            when wants_higher is null then 'differs'
            when (diff > 0) = wants_higher then 'better'
            else 'worse'
        end as by_test
    from adjusted
)

select
    *,
    case
        when has_unlike_settings then 'no verdict: the evaluation settings differ'
        -- The seeds that survive are not a fair sample, so the side that lost some never wins.
        when by_test = 'better' and own.n_lost > 0 then 'not called better: it lost seeds'
        when by_test = 'better' and arm_is_cut_off
            then 'not called better: it ' || case when arm_is_running then 'is still running' else 'stopped early' end
        when by_test = 'worse' and base.n_lost > 0 then 'not called worse: the baseline lost seeds'
        when by_test = 'worse' and baseline_is_cut_off then 'not called worse: the baseline '
            || case when baseline_is_running then 'is still running' else 'stopped early' end
        when by_test = 'inconclusive' then null
        -- On a curve that still moves, reading the sides at unlike steps is enough to make a difference.
        when window_note is not null then 'no verdict: the windows differ'
        when base.is_reference then null
        when
            (own.max_step < base.max_step / 2 and (arm_is_cut_off or own.max_step < arm_length / 2))
            or (base.max_step < own.max_step / 2 and (baseline_is_cut_off or base.max_step < baseline_length / 2))
            then 'no verdict: read at step ' || own.max_step || ', the baseline at ' || base.max_step
    end as withheld,
    probability_greater(own.finite, base.finite) as prob_higher,
    detectable_difference(std_error, df) as detectable_diff
from judged;

-- `verdict_table` has rows of `_verdicts`, and the name of their `test`.
create or replace macro _with_comparison_notes(verdict_table) as table
select
    *,
    list_transform(note_list([
        note('withheld', withheld),
        note('unlike_settings', case
            when has_unlike_settings then concat_ws(
                ', ',
                'scored with ' || nullif(_settings_text(own.scored_with), ''),
                case when base.is_reference then 'the reference' else 'the baseline' end
                || ' with ' || nullif(_settings_text(base.scored_with), '')
            )
        end),
        note('unlike_windows', window_note),
        note('not_logged', case
            when own.arm is null then 'this arm did not log the metric'
            when base.arm is null and test = 'one_sample' then 'the reference did not log the metric'
            when base.arm is null then 'the baseline did not log the metric'
        end),
        note('no_test', 'no test: ' || case
            when base.arm is null or p_value is not null then null
            when test = 'one_sample' and base.n_seeds = 0 then 'the reference has no finite value'
            when test = 'one_sample' and own.n_seeds < 2 then 'it takes two seeds'
            when test = 'paired' and own.n_seeds < 2 then 'it takes two pairs'
            when test = 'welch' and least(own.n_seeds, base.n_seeds) < 2 then 'it takes two seeds on each side'
            when overflows then 'the values are so large that their variance overflows'
            else 'zero variance between seeds'
        end),
        note('detectable', case
            when by_test = 'inconclusive' and withheld is null
                then printf('these seeds could detect a difference of %.3g (80%% power)', detectable_diff)
        end),
        note('fixed_reference', case
            when test = 'one_sample' and base.n_seeds > 1
                then 'the mean of the reference''s ' || base.n_seeds || ' runs is taken as exact'
        end),
        note('unknown_direction', case
            when wants_higher is null and own.arm is not null
                then 'which way is better is not known: add --direction higher or lower'
        end),
        note('unlike_lengths', case
            when _is_short(arm_length, baseline_length) or _is_short(baseline_length, arm_length)
                then 'ends at step ' || arm_length || ', the baseline at ' || baseline_length
        end)
    ]), lambda _note: note(_note.code, _note.text, null, metric)) as comparison_notes
from query_table(verdict_table);

{% endmacro %}
