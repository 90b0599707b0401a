-- question: Where does a step's time go?
-- grain: one row per project, arm and phase, costliest first
-- flags: project, arm, runs, run
-- example: --arm dapo
-- empty: No run here logged TRL's `profiling/` timers or verl's `timing_s/` timers.
-- table: project, arm, phase, inside, own_s, share, note
-- optional: note
with nesting (phase, ancestors) as (
    select
        unnest([
            'gen', 'gen_max', 'reward', 'old_log_prob', 'ref', 'values', 'adv', 'update_critic', 'update_actor',
            'update_weights', 'dump_rollout_generations', 'testing', 'save_checkpoint',
            '_prepare_inputs', 'compute_loss'
        ]), ['step']
    union all
    select unnest(['generate_sequences', 'reshard']), ['gen', 'step']
    union all
    select unnest(['start_profile', 'stop_profile', 'step']), []
    union all
    select '_generate_and_score_completions', ['_prepare_inputs', 'step']
    union all
    select unnest([
        'transformers.generate', 'transformers.generate_batch', 'vLLM.generate', '_move_model_to_vllm', 'sync_weights',
        '_calculate_rewards'
    ]), ['_generate_and_score_completions', '_prepare_inputs', 'step']
),

timers as materialized (
    select
        run_id,
        metric,
        runs.last_step as run_last_step,
        contains(logged_as, 'profiling/Time taken: ') as is_profiling,
        if(metric = 'step_time_s', 'step', regexp_extract(logged_as, '(?:timing_s/|Time taken: \w+\.)(.+)', 1)) as phase
    from run_metrics
    inner join chosen_runs($project, $arm, $runs, in_run := $run) as runs using (run_id)
    where
        -- verl's agent_loop keys are statistics over single rollouts, not parts of the step.
        phase != '' and not starts_with(phase, 'agent_loop/')
    qualify bool_or(phase != 'step') over (partition by run_id)
),

-- A profiler logs every call, under the step that was logged before it. Calls after the last logged step belong to
-- a step that never finished, as do verl's timers at a step that has no total.
points as materialized (
    select run_id, phase, step, is_profiling, run_last_step, if(is_profiling, value * n_logged, value) as seconds
    from metrics
    inner join timers using (run_id, metric)
    where isfinite(value) and step is not null
    qualify case
        when is_profiling
            then step < run_last_step or min(step) over (partition by run_id, is_profiling) = run_last_step
        else
            bool_or(phase = 'step') over (partition by run_id, step)
            = bool_or(phase = 'step') over (partition by run_id)
    end
),

clocks as (
    select
        run_id,
        is_profiling,
        if(is_profiling, greatest(max(run_last_step) - min(step), 1), count(distinct step)) as n_steps
    from points
    group by run_id, is_profiling
),

-- What the step's timer holds beyond its usual phases.
slacks as (
    select
        run_id,
        step,
        sum(case phase when 'step' then seconds when 'testing' then 0 when 'save_checkpoint' then 0 else -seconds end)
            as slack,
        sum(if(phase in ('testing', 'save_checkpoint'), seconds, 0)) as extras
    from points
    inner join nesting using (phase)
    where phase = 'step' or ancestors = ['step']
    group by run_id, step
),

-- Versions of verl differ on whether the step's timer holds these two. Each is outside if the slack is better
-- explained without it, with or without the other.
outside_step as (
    select run_id, phase
    from points
    inner join slacks using (run_id, step)
    where phase in ('testing', 'save_checkpoint')
    group by run_id, phase
    having
        least(sum(abs(slack)), sum(abs(slack - extras + seconds)))
        < least(sum(abs(slack - seconds)), sum(abs(slack - extras)))
),

reward_functions as (
    select distinct run_id, regexp_extract(logged_as, 'rewards/([^/]+)', 1) as phase from run_metrics
),

totals as (
    select
        run_id,
        phase,
        sum(seconds order by seconds) / min(n_steps) as total_s,
        list(phase) over (partition by run_id) as logged_phases
    from points
    inner join clocks using (run_id, is_profiling)
    group by run_id, phase
),

placed as materialized (
    select
        totals.*,
        case
            when outside_step.phase is not null then []
            when nesting.phase is not null then nesting.ancestors
            when reward_functions.phase is not null
                then ['_calculate_rewards', '_generate_and_score_completions', '_prepare_inputs', 'step']
        end as known_ancestors,
        list_filter(known_ancestors, lambda name: list_contains(logged_phases, name))[1] as inside
    from totals
    left join nesting using (phase)
    left join outside_step using (run_id, phase)
    left join reward_functions using (run_id, phase)
),

nested as (
    select run_id, inside as phase, sum(total_s order by total_s) as nested_s from placed
    group by all
),

own_times as (
    select
        placed.*,
        project,
        arm,
        case when known_ancestors is not null then total_s - coalesce(nested_s, 0) end as own_s,
        count(distinct run_id) over (partition by project, arm) as n_arm_runs
    from placed
    inner join runs using (run_id)
    left join nested using (run_id, phase)
),

phases as (
    select
        project,
        arm,
        phase,
        min(inside) as inside,
        count(*) as n_seeds,
        sum(if(own_s < 0, 0, own_s) order by own_s) / min(n_arm_runs) as mean_own_s,
        sum(total_s order by total_s) / min(n_arm_runs) as mean_total_s,
        bool_or(own_s < -0.01 * total_s) as has_overlap,
        note_list([case
            when mean_own_s is null
                then note('unplaced_timer', printf('%.3g s, not counted: it is not known what holds it', mean_total_s))
            when has_overlap
                then note('overlapping_timers', 'the timers inside it add up to more than it took, so they overlap')
            when phase = 'step' then note('remainder', 'what no other timer covers')
        end]) as notes
    from own_times
    group by project, arm, phase
)

select
    project,
    arm,
    phase,
    inside,
    n_seeds,
    mean_own_s as own_s,
    mean_own_s / nullif(list_sum(finite_values(list(mean_own_s) over (partition by project, arm))), 0) as share,
    mean_total_s as total_s,
    note_text(notes) as note,
    notes
from phases
order by project asc, arm_order(arm, $arm) asc, mean_own_s desc nulls last, phase asc
