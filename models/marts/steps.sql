with
{{ step_rows(step_columns()) }}

select
    wide.run_id,
    wide.step,
    totals.logged_at,
    totals.elapsed_s,
    totals.total_tokens,
    {{ step_columns() | join(', ') }}
from step_rows as wide
left join {{ ref('int_step_totals') }} as totals on wide.run_key = totals.run_key and wide.step = totals.step
