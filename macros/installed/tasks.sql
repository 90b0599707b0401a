{# The parts of the questions `aggregate` and `profile`, in which each metric is a task. #}
{% macro install_tasks() %}

-- The places of the scores that each resample draws from each task. A draw depends on its own numbers alone: not on
-- threads, run ids, other arms or DuckDB's own hash function. Resample 0 is the data as it stands.
create or replace macro _drawn_places(task_table, n_resamples) as table
select
    task_number, n_scores, resample,
    list(1 + case
        when resample = 0 then place
        else ((md5_number(concat_ws(' ', task_number, resample, place)) >> 64)::ubigint % n_scores::ubigint)::bigint
    end) as places
from (
    select *, unnest(range(n_scores)) as place
    from (select distinct task_number, n_scores from query_table(task_table) where n_scores > 0)
)
cross join range(n_resamples + 1) as resamples (resample)
group by task_number, n_scores, resample;

-- A resample's IQM needs no sorting. Its draws are moved inside the quartiles of the data, and `n_trimmed` are taken
-- away at each. But it has `n_extra` more than that beyond a quartile, or fewer, and this is what those few add: their
-- distances from it. `ranked` lists the scores from that end, and the walk starts at the quartile. In under one
-- resample of 100 it ends a draw or two short, and those count as at its end: far less than the bootstrap's own error.
create or replace macro _past_quartile(n_extra, n_trimmed, ranked, counts) as list_reduce(
    list_transform(
        case
            when n_extra > 0 then range(n_trimmed, greatest(n_trimmed - n_extra * 3 // 2 - 5, 0), -1)
            else range(n_trimmed + 1, least(n_trimmed - n_extra * 3 // 2 + 5 * sign(-n_extra), len(ranked)) + 1)
        end,
        lambda _rank: { 'n': counts[ranked[_rank].place], 'distance': ranked[_rank].distance, 'total': 0::double }
    ),
    lambda _left, _next: {
        'n': greatest(_left.n - _next.n, 0), 'distance': _next.distance,
        'total': _left.total + _left.n * (_next.distance - _left.distance)
    },
    { 'n': abs(n_extra)::double, 'distance': 0::double, 'total': 0::double }
).total;

-- The mean, median, IQM and optimality gap, as places 1 to 4, each with the bounds of a stratified bootstrap.
-- `task_table` has rows of `_task_scores`. A resample is a list of how often each score was drawn, so that most of the
-- work is inner products with it.
create or replace macro _bootstrap(task_table, n_resamples, target_score) as table
with scored as (from query_table(task_table) where n_scores > 0),

draws as (
    select
        task_number, n_scores, resample,
        list_transform(range(n_scores), lambda place: len(list_filter(places, lambda drawn: drawn = place + 1))::double)
            as counts
    from _drawn_places(task_table, n_resamples)
),

-- A few scores can be drawn in only a few ways. The task's mean is worked out once for each.
ways as (
    select *, row_number() over (partition by task_number, n_scores order by counts) as way
    from (select distinct task_number, n_scores, counts from draws)
),

task_ways as (
    select task_number, n_scores, list(counts order by way) as every_way from ways group by task_number, n_scores
),

-- An arm's scores end to end. Arms of one shape share their draws.
pools as (
    select
        project,
        arm,
        list_grade_up(list(task_number)) as in_order,
        list_select(list(n_scores), in_order) as shape,
        flatten(list_select(list(scores), in_order)) as pool,
        flatten(list_transform(shape, lambda size: repeat([size], size))) as task_sizes,
        flatten(list_select(list(means), in_order)) as task_means
    from (
        select *, list_transform(every_way, lambda counts: list_inner_product(counts, scores) / n_scores) as means
        from scored
        inner join task_ways using (task_number, n_scores)
    )
    group by project, arm
),

prepared as (
    select
        project, arm, shape, task_means, n_trimmed, low, high,
        len(pool) - 2 * n_trimmed as n_kept,
        repeat([1 / len(shape)], len(shape)) as task_shares,
        list_transform(pool, lambda score, place: greatest(target_score - score, 0) / task_sizes[place] / len(shape))
            as gap_shares,
        list_transform(pool, lambda score: least(greatest(score, low), high)) as moved_in,
        -- One inner product counts the draws beyond both quartiles: the low ones in units, and the high in millions.
        list_transform(
            list_grade_up(rising), lambda rank: (rank <= n_trimmed)::double + 1e6 * (rank > len(pool) - n_trimmed)::double
        ) as is_beyond,
        list_transform(rising, lambda place: { 'place': place, 'distance': abs(pool[place] - low) }) as from_below,
        list_transform(falling, lambda place: { 'place': place, 'distance': abs(pool[place] - high) }) as from_above
    from (
        select
            *, len(pool) // 4 as n_trimmed, list_grade_up(pool) as rising, list_reverse(rising) as falling,
            pool[rising[n_trimmed + 1]] as low, pool[falling[n_trimmed + 1]] as high
        from pools
    )
),

shape_tasks as (
    select
        shape, task_number, n_scores,
        (sum(len(every_way)) over (partition by shape order by task_number) - len(every_way))::bigint as ways_before
    from (select distinct shape from pools), unnest(shape) with ordinality as tasks (n_scores, task_number)
    inner join task_ways using (task_number, n_scores)
),

pool_draws as (
    select
        shape, resample,
        flatten(list_select(list(counts), list_grade_up(list(task_number)))) as counts,
        list_sort(list(ways_before + way)) as mean_places
    from shape_tasks
    inner join draws using (task_number, n_scores)
    inner join ways using (task_number, n_scores, counts)
    group by shape, resample
),

drawn as (
    select
        *,
        list_inner_product(counts, is_beyond)::bigint as n_beyond,
        list_transform(mean_places, lambda place: task_means[place]) as means
    from prepared
    -- With `=` this would be a hash join, which copies the lists for each resample.
    inner join pool_draws on xor(hash(prepared.shape), hash(pool_draws.shape)) = 0
),

resampled as (
    select
        project, arm, resample,
        [
            list_inner_product(means, task_shares),
            list_median(means),
            (
                list_inner_product(counts, moved_in) - n_trimmed * (low + high)
                - _past_quartile(n_beyond % 1000000 - n_trimmed, n_trimmed, from_below, counts)
                + _past_quartile(n_beyond // 1000000 - n_trimmed, n_trimmed, from_above, counts)
            ) / n_kept,
            list_inner_product(counts, gap_shares)
        ] as estimates
    from drawn
)

select
    project, arm, place,
    min(case when resample = 0 then estimate end) as value,
    quantile_cont(case when resample > 0 then estimate end, [0.025, 0.975]) as bounds
from (select project, arm, resample, unnest([1, 2, 3, 4]) as place, unnest(estimates) as estimate from resampled)
group by project, arm, place;

-- An arm's notes from all its tasks. Each is said once, with the task or the number of tasks that it holds for.
create or replace macro _task_notes(reading_table, last_points) as table
with task_steps as (
    select
        project,
        arm,
        metric,
        max(own_step) as read_at,
        max(max(own_step)) over (partition by project, metric) as in_other_arms,
        max(max(own_step)) over (partition by project, arm) as in_other_tasks,
        'read at step ' || read_at || case
            when read_at < in_other_arms then ', other arms at up to ' || in_other_arms
            when read_at < in_other_tasks then ', other tasks at up to ' || in_other_tasks
        end as step_note
    from query_table(reading_table)
    group by project, arm, metric
),

every_note as (
    select project, arm, metric, unnest(group_notes || [run_note]) as said from query_table(reading_table)
    union all
    select project, arm, metric, note('unlike_steps', step_note) from task_steps
    union all
    select project, arm, metric, note('unlike_windows', window_note) from _window_notes(reading_table, last_points)
),

said_once as (
    select
        project,
        arm,
        case when count(distinct metric) = 1 then min(metric) end as only_task,
        note(
            min(said.code),
            said.text || ' [' || coalesce(only_task, count(distinct metric) || ' tasks') || ']',
            min(said.seed),
            only_task
        ) as task_note
    from every_note
    where said.text is not null
    group by project, arm, said.text
)

select project, arm, list(task_note order by task_note.text) as task_notes from said_once group by project, arm;

-- The tasks are those of the whole project, so that an arm that lacks some is marked whichever arms are shown.
create or replace macro _project_tasks(reading_table, metric_names) as table
select
    project, obstacle, overlap,
    list_filter(logged, lambda task: not list_contains(coalesce(repeated, []), task)) as task_names
from (
    select project, list(distinct shown_metric) as logged
    from _chosen_results(metric_names)
    inner join runs using (run_id)
    group by project
) as named
left join _averaged_metrics(reading_table) using (project);

create or replace macro _task_scores(reading_table, project_table) as table
select
    project, arm, metric,
    finite_values(list(value) filter (obstacle is null)) as scores,
    len(scores) as n_scores,
    row_number() over (partition by project, arm order by n_scores = 0, metric) as task_number
from query_table(reading_table)
inner join query_table(project_table) using (project)
where list_contains(task_names, metric)
group by project, arm, metric;

-- Each arm's numbers of tasks and seeds, its notes, and a warning about its intervals.
create or replace macro _task_arms(reading_table, project_table, task_table, last_points) as table
with counted as (
    select
        project,
        arm,
        count(*) filter (n_scores > 0) as n_tasks,
        coalesce(list(metric) filter (n_scores > 0), []) as own_tasks,
        coalesce(min(n_scores) filter (n_scores > 0), 0) as n_seeds,
        max(n_scores) as most_seeds
    from query_table(task_table)
    group by project, arm
)

select
    counted.*,
    list_sort(list_filter(task_names, lambda task: not list_contains(own_tasks, task))) as lacking,
    note_list([
        obstacle,
        overlap,
        note('missing_tasks', case
            when obstacle is null then 'not comparable with other arms: lacks ' || _first_few(nullif(lacking, []), 5)
        end)
    ]) || coalesce(task_notes, []) as arm_notes,
    case
        when most_seeds = 1 then 'An arm with one seed has no interval.'
        when n_seeds between 1 and 9 then 'With few seeds (under 10 on a task), bootstrap intervals are too narrow.'
    end as warning
from counted
inner join query_table(project_table) using (project)
left join _task_notes(reading_table, last_points) using (project, arm);

-- The share of each task's scores above each threshold, averaged over tasks, with the bounds of a stratified bootstrap.
-- Of n draws from n scores, of which k are above, each is above with chance k / n: only those counts need be drawn.
create or replace macro _profiles(task_table, threshold_table, n_resamples) as table
with counts as (
    select
        project, arm, threshold, task_number, n_scores,
        len(list_filter(scores, lambda score: score > threshold)) as n_above
    from query_table(task_table)
    inner join query_table(threshold_table) using (project)
    where n_scores > 0
),

-- Decimals give the same sum in any order.
drawn as (
    select
        task_number, n_scores, n_above, resample,
        (len(list_filter(places, lambda place: place <= n_above)) / n_scores)::decimal(18, 15) as share
    from (select distinct task_number, n_scores, n_above from counts)
    inner join _drawn_places(task_table, n_resamples) using (task_number, n_scores)
    where resample > 0
),

-- Many arms and thresholds have the same counts, and so the same band.
tallies as (
    select
        project, arm, threshold,
        list({ 'task_number': task_number, 'n_scores': n_scores, 'n_above': n_above } order by task_number) as tally,
        list_avg(list_sort(list(n_above / n_scores))) as share
    from counts
    group by project, arm, threshold
),

kinds as (select tally, row_number() over () as kind from (select distinct tally from tallies)),

bands as (
    select kind, quantile_cont(share, [0.025, 0.975]) as bounds
    from (
        select kind, round(avg(share), 12) as share
        from (select kind, unnest(tally, recursive := true) from kinds)
        inner join drawn using (task_number, n_scores, n_above)
        group by kind, resample
    )
    group by kind
)

select project, arm, threshold, share, bounds from tallies inner join kinds using (tally) inner join bands using (kind);

{% endmacro %}
