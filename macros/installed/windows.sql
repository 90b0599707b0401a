{# Whether `--window` covers like steps in the arms that are shown together. #}
{% macro install_windows() %}

-- The steps that each side's windows cover, from a table of readings. A window counts values, so it reaches further
-- back where they are logged less often. Without a window, no points are read.
create or replace macro _window_spans(seed_rows, last_points) as table
with windowed as (
    select project, arm, metric, is_baseline, place, run_id, stored_metric, own_step
    from query_table(seed_rows)
    where last_points > 1 and own_step is not null and isfinite(value)
),

covered as (
    select * from _member_points('windowed')
    where last_points > 1 and step <= own_step
    qualify row_number() over (partition by place order by step desc) <= last_points
)

select
    project, arm, metric, is_baseline,
    avg(to_step - from_step) as width,
    max(to_step) as end_step,
    'steps ' || min(from_step) || ' to ' || end_step as steps
from (
    select project, arm, metric, is_baseline, place, min(step) as from_step, max(step) as to_step
    from covered group by all
)
group by project, arm, metric, is_baseline;

-- A difference of under a hundredth of the run moves no mean.
create or replace macro _is_wider_window(width, other_width, end_step) as
width > 1.25 * other_width and width - other_width > 0.01 * end_step;

-- For arms that are shown side by side: a note on those whose window is wider than another's.
create or replace macro _window_notes(seed_rows, last_points) as table
select project, arm, metric, '--window covers ' || steps || ', more than in other arms' as window_note
from _window_spans(seed_rows, last_points)
qualify _is_wider_window(width, min(width) over (partition by project, metric), end_step);

{% endmacro %}
