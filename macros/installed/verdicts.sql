{# From a difference to a verdict. `compare`, `compare_questions`, bold cells and the report all get theirs here. #}
{% macro install_verdicts() %}

create or replace macro _joint_error(xs, ys) as welch_std_error(list_std(xs), len(xs), list_std(ys), len(ys));

-- The share of questions on which two sides cannot be compared.
create or replace macro _unshared_share(one, other) as one.unscored_share + other.unscored_share + coalesce(
    case
        when len(one.question_sets) > 0 and len(other.question_sets) > 0
            then (one.question_sets != other.question_sets)::integer * (one.lacking_share + other.lacking_share)
        when one.question_counts != other.question_counts
            then 1 - least(one.n_questions, other.n_questions) / list_max(one.question_counts || other.question_counts)
    end,
    0
);

-- The fairness checks: why the side `won` may not beat `lost`, and what to do, or NULL. `lead` is its difference from
-- the other, `margin` half that difference's interval, and `who` its name in a note.
create or replace macro _unfairness(won, lost, who, lead, margin, mixes_scales, at_step) as case
    when mixes_scales then _about_scales('the sides seem')

    when len(list_distinct(won.scored_with || lost.scored_with)) > 1
        then 'the evaluation settings differ: score both alike (`warehouse query diff` shows them)'

    -- Questions that a side lacks, or left unscored, could have gone either way.
    when
        abs(lead) - margin
        < _unshared_share(won, lost) * case when list_max(won.finals || lost.finals) > 1 then 100 else 1 end
        then 'the sides were not scored on the same questions, or some answers have no score: score them all'

    -- The seeds that survive are not a fair sample.
    when won.n_lost > 0 then who || ' lost seeds: run them again, or leave them out with --runs and say so'

    when
        won.has_copies or lost.has_copies
        or (won.n_seeds > 1 and won.is_one_score and not won.differs_elsewhere and won.finals[1] not in (0, 1, 100))
        then 'some seeds are copies of each other: check that the seed is used'

    when won.is_running and _is_behind(won.max_reach, lost.max_reach)
        then who || ' is still running: wait, or compare at one --step'

    when
        _is_short(won.length, lost.length) and try_cast(at_step as double) is null
        and (won.is_cut_off or (not won.is_finished and _is_short(lost.max_reach, lost.length)))
        then who || ' stopped early: finish its runs, or compare at one --step'

    when _is_short(won.max_reach, won.length) and _is_behind(won.max_reach, lost.max_reach)
        then who || ' was last scored at step ' || won.max_reach || ': score its end, or compare at one --step'

    -- On a curve that still moves, windows over unlike steps are enough to make a difference.
    when _is_wider_window(
        greatest(won.window_width, lost.window_width), least(won.window_width, lost.window_width), won.max_reach
    ) then '--window covers more steps on one side, which logs less often: leave it out'

    -- The rest is about unequal training. An untrained model has none to match.
    when not coalesce(lost.max_reach > 0 and (
        won.mean_reach > lost.mean_reach or (not won.is_finished and _is_behind(won.mean_reach, lost.mean_reach))
    ), false) then null

    when won.at_shared is null or lost.at_shared is null then case
        when _is_behind(lost.max_reach, won.min_reach) and at_step != 'last'
            then who || ' trained longer, and has no score at step ' || won.shared_step
            || ': score it there, or accept unequal lengths with --step last'
    end

    when sign(lead) * (list_avg(won.at_shared) - list_avg(lost.at_shared)) <= margin * coalesce(
        _joint_error(won.at_shared, lost.at_shared) / nullif(_joint_error(won.finals, lost.finals), 0), 1
    ) then who || ' has no clear lead at step ' || won.shared_step || ', the last that both reached: '
        || 'train both equally long, or compare at one --step'
end;

-- `test_table` has the `gap`, `std_error`, `df` and `wants_higher` of each project, arm and metric, and `side_table`
-- has rows of `_sides`. Holm's family is a project's tests. Those of one `evidence`, as of a score that is logged under
-- two names, are one test.
create or replace macro _verdicts(test_table, side_table, at_step) as table
with outcomes as (
    select
        project, arm, metric,
        case when row_number() over (partition by project, arm, evidence, wants_higher, outcome.p_value) = 1
            then outcome.p_value
        end as counted_p,
        outcome
    from (select *, t_test(gap, std_error, df) as outcome from query_table(test_table))
),

-- `holm`, by windows: that macro sorts the whole family once for each test.
families as (
    select
        * exclude (counted_p),
        outcome.p_value * count(counted_p) over (partition by project order by outcome.p_value desc) as scaled_p,
        count(counted_p) over (partition by project) as n_tests
    from outcomes
),

tested as (
    select
        * exclude (std_error, df, outcome, scaled_p), unnest(outcome),
        case when scaled_p is not null
            then least(1, max(scaled_p) over (partition by project order by outcome.p_value))
        end as p_holm
    from query_table(test_table)
    inner join families using (project, arm, metric)
),

scales as (
    select project, arm, metric, _mixes_scales(scale.peak, scale.suspect_ratio) as mixes_scales
    from (select project, arm, metric, unnest(scales) as scale from query_table(side_table))
    group by project, arm, metric
),

-- Where the direction is unknown, either side may be the winner.
obstacles as (
    select
        project, arm, metric,
        min(_unfairness(
            won, lost, case when won.is_baseline then 'the baseline' else 'it' end,
            case when won.is_baseline then -diff else diff end, ci_high - diff, mixes_scales, at_step
        )) as obstacle
    from tested
    inner join query_table(side_table) as won using (project, arm, metric)
    inner join query_table(side_table) as lost using (project, arm, metric)
    left join scales using (project, arm, metric)
    where
        p_holm < 0.05 and won.is_baseline != lost.is_baseline
        and coalesce(((diff > 0) = wants_higher) != won.is_baseline, true)
    group by project, arm, metric
)

select
    * exclude (obstacle),
    case
        when p_holm is null or p_holm >= 0.05 then 'inconclusive'
        when wants_higher is null then 'differs'
        when (diff > 0) = wants_higher then 'better'
        else 'worse'
    end as by_test,
    case when obstacle is null then by_test else 'inconclusive' end as verdict,
    note_list([
        note('withheld', 'not called ' || replace(by_test, 'differs', 'different') || ': ' || obstacle, null, metric),
        note('unknown_direction', case
            when wants_higher is null and gap is not null
                then 'which way is better is not known: add --direction higher or lower'
        end, null, metric)
    ]) as verdict_notes
from tested
left join obstacles using (project, arm, metric);

{% endmacro %}
