-- A findings model leaves out the columns that it has nothing to say in.
with gathered as (
    {% for topic in ['naming', 'config', 'pooling', 'curve', 'resume', 'sample', 'settings', 'history', 'token'] %}
        {{ 'union all by name' if not loop.first }}
        select * from {{ ref('int_' ~ topic ~ '_findings') }}
    {% endfor %}
)

select distinct code, coalesce(run_ids, []) as run_ids, metric, file, line, cause, remedy, note
from gathered
