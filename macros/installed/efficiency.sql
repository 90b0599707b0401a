{# The parts of the question `efficiency`. Both take the names of a table of members and a table of their points. #}
{% macro install_efficiency() %}

-- The step, tokens and seconds at which each member first reached the goal.
create or replace macro _arrivals(member_table, point_table, goal, last_points, direction) as table
with windowed as (from _curves_smoothed(point_table, greatest(last_points, 1), 1)),

numbered as (
    select *, row_number() over (partition by member_id order by x) as place
    from query_table(case when last_points > 1 then 'windowed' else point_table end)
),

goals as (
    select member_id, run_id, _direction_sign(direction, higher_is_better, metric) as sign
    from query_table(member_table)
    where goal is not null and stored_metric is not null
),

arrived as (
    select member_id, run_id, min(x) as step
    from numbered
    inner join goals using (member_id)
    where place >= last_points and isfinite(value) and sign * value >= sign * goal
    group by member_id, run_id
)

-- Tokens and time are often logged on other steps than an evaluation, and are not guessed between them.
select member_id, step, total_tokens, elapsed_s
from arrived
left join "{{ target.database }}".intermediate.int_step_totals using (run_id, step);

-- The steps that all of a cohort's seeds cover, short ones aside.
create or replace macro _shared_spans(member_table, point_table) as table
select cohort_id, max(first_x) as from_step, min(last_x) as to_step
from (select member_id, min(x) as first_x, max(x) as last_x from query_table(point_table) group by member_id)
inner join query_table(member_table) using (member_id)
where not is_short
group by cohort_id;

-- The area under each member's curve, from trapezoids that are cut to the shared span, divided by that span.
create or replace macro _areas(point_table, span_table) as table
with segments as (
    select *, lead(x) over along as next_x, lead(value) over along as next_value
    from query_table(point_table)
    window along as (partition by member_id order by x)
),

pieces as (
    select
        member_id,
        greatest(x, from_step) as left_x,
        least(next_x, to_step) as right_x,
        (value + (next_value - value) * ((left_x + right_x) / 2 - x) / (next_x - x))
        * (right_x - left_x) / (to_step - from_step) as area
    from segments
    inner join query_table(span_table) using (cohort_id)
    where next_x > from_step and x < to_step and to_step > from_step
)

select member_id, sum(area order by left_x) as auc from pieces group by member_id;

{% endmacro %}
