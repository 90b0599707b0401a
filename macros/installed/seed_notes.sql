{# Each member's fate, and the notes that explain it. #}
{% macro install_seed_notes() %}

-- What was guessed or in conflict when the runs were read, said once for each side of a cohort.
create or replace macro _cohort_doubts(cohort_table) as table
select
    cohort_id,
    is_baseline,
    list_sort(list(note(
        code,
        case when n_runs < n_peers then _first_few(labels, 3) || ': ' || text else text end,
        case when n_runs = 1 then a_seed end,
        doubted_metric
    ))) as doubts
from (
    select
        cohort_id, is_baseline, n_peers, code, text, run_doubts.metric as doubted_metric,
        count(*) as n_runs, min(seed) as a_seed, list_sort(list(label)) as labels
    from query_table(cohort_table) as doubted
    inner join run_doubts on doubted.run_id = run_doubts.run_id
    where run_doubts.metric is null or run_doubts.metric = stored_metric
    group by all
)
group by cohort_id, is_baseline;

-- `read_table` has the members, each with its `value` and the range `first_x` to `last_x` at which its cohort was read.
create or replace macro _with_fates(read_table, at_step, x_axis) as table
with ended as (
    select
        *,
        _run_fate(status, diverged_at_step is not null, run_length, longest_run, longest_finished, n_peers) as ending,
        -- A seed that stops decides where the others are read, unless it reached a step that was asked for by number.
        value is not null and try_cast(at_step as double) is not null as reached_asked_step
    from query_table(read_table)
)

select
    *,
    case
        when ending in ('diverged', 'failed') then ending
        when not isfinite(value) then 'non_finite'
        when ending in ('running', 'short', 'crashed') then ending
        when ending = 'stopped_early' and not reached_asked_step then ending
        when stopped_logging and not reached_asked_step then 'stopped_logging'
        when value is null and status != 'finished' and x_axis = 'step' and isfinite(last_x) and run_length < last_x
            then 'stopped_early'
        when ending = 'finished_early' then ending
        when stored_metric is null then 'missing_metric'
        when value is null then 'missing_here'
        else 'counted'
    end as fate
from ended;

-- A run gets one note, whose code is the worst that it tells of. `group_notes` are about the row as a whole.
create or replace macro _with_notes(fate_table, at_step, x_axis, interpolating) as table
select
    *,
    note(
        case
            when fate not in ('counted', 'missing_here') then fate
            when stopped_logging then 'stopped_logging'
            when is_behind or ending = 'stopped_early' then 'stopped_early'
            when value is null and last_x is not null then 'missing_here'
            when n_non_finite > 0 then 'was_non_finite'
            else 'restarted'
        end,
        label || ' ' || nullif(concat_ws(
            ', ',
            case
                when stored_metric is null then 'is missing this metric'
                when status = 'running' then concat('is still running', ' (at step ' || run_length || ')')
                when ended_early then 'is short (ends at step ' || run_length || ')'
                when fell_silent then 'is short (last logged this at step ' || last_step || ')'
                when stopped_logging then 'stopped logging this at step ' || last_step
                when is_behind or ending in ('crashed', 'stopped_early')
                    then 'stopped early (at step ' || run_length || ')'
                when value is null and last_x is not null then 'is missing here'
            end,
            case
                when not isfinite(value) then 'is non-finite (' || value || ')'
                when n_non_finite > 0 and first_non_finite_step is distinct from diverged_at_step
                    then concat('was non-finite', ' at step ' || first_non_finite_step)
            end,
            'diverged at step ' || diverged_at_step,
            case when status = 'failed' then 'failed' end,
            case when n_restarts > 0 then 'restarted' end,
            case when stored_metric is not null and not is_read then 'left out' end
        ), ''),
        seed,
        metric
    ) as run_note,
    note_list([
        note('no_value', case
            when last_x is not null then null
            when x_axis not in ('step', 'tokens', 'time') and bool_or(is_read and run_id not in (
                select run_id from run_metrics as axes where axes.metric = x_axis or list_contains(logged_keys, x_axis)
            )) over (partition by cohort_id) then 'not every seed logged ' || x_axis
            when at_step not in ('common', 'best', 'last', 'peak', 'all') then 'no seed has a value at ' || at_step
            when x_axis != 'step' and (interpolating or at_step not in ('common', 'best'))
                then 'the logs do not give ' || x_axis || ' for every seed over a shared range'
            when x_axis != 'step' then 'seeds share no logged value of ' || x_axis || ': try --interpolate'
            else 'seeds share no step: try --step last'
        end, null, metric),
        note('optimistic', case at_step
            when 'best' then 'optimistic: the step was chosen on this metric'
            when 'peak' then 'optimistic: each seed at its own best step'
        end, null, metric),
        note('early_step', case
            when at_step = 'common' and x_axis = 'step' and last_x < least(last_end, shortest_run) / 2
                then 'the last shared step, ' || last_x::bigint || ', lies far before the runs'' ends: try --step last'
        end, null, metric),
        note(case when at_step = 'common' and first_x < last_x then 'read_at_ends' else 'uneven_ends' end, case
            when at_step = 'common' and first_x < last_x
                then 'seeds share no late step, so each is read at its end (' || first_end || ' to ' || last_end || ')'
            when first_end < last_end and at_step in ('common', 'last')
                then 'seeds end at different steps (' || first_end || ' to ' || last_end || ')'
        end, null, metric),
        note('pooled', case when n_arms > 1 then 'pools ' || n_arms || ' arms' end)
    ]) || coalesce(doubts, []) as group_notes
from query_table(fate_table);

{% endmacro %}
