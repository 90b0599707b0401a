{# Each member's value and fate, and the notes that explain them. #}
{% macro install_seed_notes() %}

-- What was guessed or in conflict when the runs were read, said once for each side.
create or replace macro _side_doubts(member_table) as table
select
    side_id,
    list_sort(list(note(
        code,
        case when n_runs < n_peers then _first_few(labels, 3) || ': ' || text else text end,
        case when n_runs = 1 then a_seed end,
        doubted_metric
    ))) as doubts
from (
    select
        side_id, n_peers, code, text, run_doubts.metric as doubted_metric,
        count(*) as n_runs, min(seed) as a_seed, list_sort(list(label)) as labels
    from query_table(member_table) as doubted
    inner join run_doubts on doubted.run_id = run_doubts.run_id
    where run_doubts.metric is null or run_doubts.metric = stored_metric
    group by all
)
group by side_id;

-- Reads each member's curve. A run gets one note, whose code is the worst that it tells of, and `group_notes` are
-- about its side as a whole.
create or replace macro _read_members(member_table, curves, at_step, x_axis, interpolating, direction) as table
with picked as (from _picked_points(curves, member_table, at_step, x_axis, direction)),

spans as (
    select side_id, slot, min(x) as first_x, max(x) as last_x
    from picked
    inner join query_table(member_table) using (member_id)
    group by side_id, slot
),

slots as (
    select
        side_id, slot, first_x, last_x,
        _notes_of(metric, note_list([
            note('no_value', case
                when last_x is not null then null
                when try_cast(at_step as double) is not null then 'no seed has a value at ' || at_step
                when at_step = 'selected' then 'no seed has a value where --select is best'
                when x_axis = 'step' then 'seeds share no step: try --step final'
                when interpolating or at_step not in ('final', 'common', 'best')
                    then 'the logs do not give ' || x_axis || ' for every seed over a shared range'
                else 'seeds share no logged value of ' || x_axis || ': if they all logged it, try --interpolate'
            end),
            note('optimistic', case at_step
                when 'best' then 'optimistic: the step was chosen on this metric'
                when 'peak' then 'optimistic: each seed at its own best step'
            end),
            note('early_step', case
                when at_step = 'common' and x_axis = 'step' and last_x < first_end / 2
                    then 'the last shared step, ' || last_x::bigint
                    || ', lies far before the runs'' ends: try --step final'
            end),
            note('unfinished', case
                when at_step in ('final', 'selected') and is_unfinished
                    then 'not finished: read where its seeds have all got to'
            end),
            note('uneven_ends', case
                when first_end < last_end and x_axis = 'step' and at_step in ('final', 'common', 'last')
                    then 'seeds end at different steps (' || first_end || ' to ' || last_end || ')'
            end),
            note('pooled', case when n_arms > 1 then 'pools ' || n_arms || ' arms' end)
        ])) || coalesce(doubts, []) as group_notes
    from (
        select side_id, metric, first_end, last_end, n_arms, count(shared_step) > 0 as is_unfinished
        from query_table(member_table)
        group by all
    )
    left join _side_doubts(member_table) using (side_id)
    left join spans using (side_id)
),

told as (
    select
        *,
        at_step in ('final', 'selected') and x_axis = 'step' and final_reading = 'went_on' as went_on,
        case
            when stored_metric is null then 'is missing this metric'
            when status = 'running' then concat('is still running', ' (at step ' || run_length || ')')
            when is_short and _is_short(run_length, usual_end) then 'is short (ends at step ' || run_length || ')'
            when final_reading = 'left_out' or ending = 'stopped_early'
                then 'stopped early (at step ' || run_length || ')'
            when stopped_logging then 'stopped logging this at step ' || last_step
            when went_on then 'went on to step ' || run_length
        end as its_end,
        concat_ws(
            ', ',
            case
                when n_non_finite > 0 and first_non_finite_step is distinct from diverged_at_step
                    then concat('was non-finite', ' at step ' || first_non_finite_step)
            end,
            'diverged at step ' || diverged_at_step,
            case when status = 'failed' then 'failed' end,
            case when n_restarts > 0 then 'restarted' end,
            case when stored_metric is not null and not is_read then 'left out' end
        ) as its_history
    from query_table(member_table)
)

select
    project,
    cohort_arm as arm,
    metric,
    case when x_axis = 'step' and first_x = last_x then try_cast(last_x as bigint) end as step,
    case when x_axis != 'step' and first_x = last_x then last_x end as x,
    case when x_axis = 'step' then try_cast(picked.x as bigint) end as own_step,
    run_id, stored_metric, seed, label, is_baseline, run_length, status, value, side_id, cohort_id, metric_place,
    member_id as place,
    is_short and status != 'running' as is_short,
    stored_metric is not null and not is_read as is_left_out,
    case
        when ending in ('diverged', 'failed') then ending
        when not isfinite(value) then 'non_finite'
        when ending != 'counted' then ending
        when stopped_logging then 'stopped_logging'
        when stored_metric is null then 'missing_metric'
        when is_left_out then 'short'
        when value is null then 'missing_here'
        else 'counted'
    end as fate,
    -- A seed that stopped is no loss at a step that it reached, if that step was asked for.
    case
        when fate in ('counted', 'running') then false
        when fate in ('diverged', 'failed', 'non_finite') or value is null then true
        else try_cast(at_step as double) is null and not is_scored_at_end
    end as is_lost,
    note(
        case
            when fate != 'counted' then fate
            when went_on then 'went_on'
            when its_end is not null then 'short'
            when n_non_finite > 0 then 'was_non_finite'
            else 'restarted'
        end,
        case when fate != 'counted' or its_end is not null or its_history != '' then label || ' ' || nullif(concat_ws(
            ', ',
            coalesce(its_end, case when value is null and last_x is not null then 'is missing here' end),
            case when not isfinite(value) then 'is non-finite (' || value || ')' end,
            nullif(its_history, '')
        ), '') end,
        seed,
        metric
    ) as run_note,
    group_notes
from told
inner join slots using (side_id)
left join picked using (member_id, slot);

{% endmacro %}
