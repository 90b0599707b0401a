{# What the fairness checks in verdicts.sql need to know of each side of a comparison, besides its mean. #}
{% macro install_sides() %}

-- What is known of the questions behind each reading of a metric: from its generations, else from its results file,
-- else from a count such as `n_questions` that was logged beside it.
create or replace macro _metric_questions(reading_table) as table
with counters as (
    select place, own_step, run_metrics.run_id, run_metrics.metric as stored_metric
    from query_table(reading_table) as given
    inner join run_metrics
        on given.run_id = run_metrics.run_id
        and regexp_replace(given.stored_metric, '[^/]*$', '') = regexp_replace(run_metrics.metric, '[^/]*$', '')
    where given.peak is not null and run_metrics.metric in (select metric from metric_roles where role = 'sample_size')
),

counted as (
    select place, min(value) as n_counted
    from _member_points('counters')
    where step is not distinct from own_step and value between 1 and 1e12
    group by place
)

select distinct
    given.place, question_set, answer_set, n_all_questions, n_unscored, n_samples,
    coalesce(scored.n_questions, stated.n_questions, n_counted) as n_asked,
    case when given.peak > 1.000001 then 100 else 1 end as full_marks,
    given.value / full_marks as share,
    -- The binomial variance bounds that of any share. A score of none or all is not exact either.
    pow(full_marks, 2) * coalesce(pow(nullif(scored.sem, 0), 2), case
        when given.peak is not null and share between 0 and 1 then greatest(share * (1 - share), 1 / n_asked) / n_asked
    end) as score_variance
from query_table(reading_table) as given
left join "{{ target.database }}".intermediate.int_question_metrics as linked
    on given.run_id = linked.run_id and given.stored_metric = linked.metric
left join task_scores as scored
    on linked.run_id = scored.run_id and linked.task = scored.task and linked.score = scored.score
    and scored.split = 'eval' and given.own_step is not distinct from scored.step
left join "{{ target.database }}".intermediate.int_stated_tasks as stated
    on given.run_id = stated.run_id and given.task = stated.task
left join counted on given.place = counted.place
where given.stored_metric is not null;

-- One row per project, arm, metric and side. `point_table` has the curves that were read, by `run_id` and
-- `stored_metric`, and `question_table` has the columns of `_metric_questions`. A seed whose step was selected reaches
-- as far as it could have been: to its end, or to `selected_until`.
create or replace macro _sides(
    reading_table, point_table, question_table, last_points, x_axis := 'step', selected_until := null
) as table
with given as (
    select
        *,
        case
            when not coalesce(isfinite(value), false) or x_axis != 'step' or is_reference then null
            when selected_until is not null and run_length is not null then least(run_length, selected_until)
            else coalesce(own_step, run_length)
        end as reach,
        min(reach) over (partition by project, arm, metric) as shared_step
    from query_table(reading_table)
),

curves as (
    select
        arm, place,
        bit_xor(hash(points.step, try_cast(points.value as float))) as curve,
        approx_count_distinct(points.value) >= 5 as is_varied,
        min(own_step) - list_min(max(points.step, last_points) filter (points.step <= own_step)) as window_width,
        list_avg(max_by(points.value, points.step, last_points) filter (points.step <= shared_step)) as value_before,
        max(points.step) filter (points.step <= shared_step) as step_before,
        arg_min(points.value, points.step) filter (points.step >= shared_step) as value_after,
        min(points.step) filter (points.step >= shared_step) as step_after
    from query_table(point_table) as points
    inner join given using (run_id, stored_metric)
    where isfinite(given.value)
    group by arm, place
),

-- Between two logged steps, a curve is taken to be straight.
at_shared_step as (
    select
        given.*, curve, is_varied, window_width,
        (shared_step - step_before) / (step_after - step_before) as part,
        case
            when own_step <= shared_step then value
            when last_points > 1 or step_before = step_after then value_before
            else value_before + part * (value_after - value_before)
        end as shared_value
    from given
    inner join curves using (arm, place)
),

-- An average is judged by its parts.
runs_read as (
    select
        project, arm, is_baseline, run_id, judged.metric,
        case when count(shared_value) = count(*) then avg(shared_value) end as shared_value,
        bit_xor(hash(given.metric, curve, answer_set)) as fingerprint,
        bool_or(is_varied) as is_varied,
        avg(window_width) as window_width,
        bit_xor(hash(question_set, given.metric)) filter (question_set is not null) as question_set,
        sum(n_asked) as n_questions,
        coalesce(avg(n_unscored / n_samples), 0) as unscored_share,
        avg(1 - n_asked / n_all_questions) as lacking_share,
        case when count(score_variance) = count(*) then avg(score_variance) / count(*) end as score_variance
    from at_shared_step as given
    left join query_table(question_table) using (place)
    cross join unnest(list_append(part_of, given.metric)) as judged (metric)
    group by project, arm, is_baseline, run_id, judged.metric
)

select
    project, arm, metric, is_baseline,
    bool_or(is_reference) as is_reference,
    count(*) filter (is_lost) as n_lost,
    count(*) filter (isfinite(value)) as n_seeds,
    bool_and(status = 'finished') as is_finished,
    bool_and(status = 'running') as is_running,
    bool_and(status = 'partial') as is_cut_off,
    -quantile_disc(-run_length, 0.5) filter (not is_reference) as length,
    min(shared_step) as shared_step,
    min(reach) as min_reach,
    max(reach) as max_reach,
    -- A final score comes after the last step.
    avg(reach + (own_step is null)::integer / 2) as mean_reach,
    finite_values(list(value)) as finals,
    case when count(shared_value) >= n_seeds then finite_values(list(shared_value)) end as at_shared,
    -- Equal scores may be written with fewer digits, or as float32.
    finals[-1] - finals[1] <= greatest(
        1e-6 * abs(finals[1]), case when bool_or(round(value, 4) = value) then least(5e-5, 2e-4 * abs(finals[1])) end
    ) as is_one_score,
    count(distinct fingerprint) filter (is_varied) < count(*) filter (is_varied) as has_copies,
    count(distinct fingerprint) > 1 and (bool_or(question_set is not null) or bool_or(is_varied)) as differs_elsewhere,
    avg(window_width) filter (not is_reference) as window_width,
    list(struct_pack(peak, suspect_ratio)) filter (isfinite(value)) as scales,
    list_sort(list_distinct(list(scored_with))) as scored_with,
    list_sort(list_distinct(list(question_set))) as question_sets,
    list_sort(list_distinct(list(n_questions))) as question_counts,
    min(n_questions) as n_questions,
    coalesce(avg(unscored_share), 0) as unscored_share,
    avg(lacking_share) as lacking_share,
    max(score_variance) as score_variance
from given
left join runs_read using (project, arm, is_baseline, run_id, metric)
group by project, arm, metric, is_baseline;

{% endmacro %}
