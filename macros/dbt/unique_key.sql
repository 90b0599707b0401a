{# A model's grain: no two rows share these columns, and only those listed as `nullable` are ever NULL. #}
{% test unique_key(model, columns, nullable=[]) %}
select {{ columns | join(', ') }}
from {{ model }}
group by all
having count(*) > 1 {% for column in columns if column not in nullable %} or {{ column }} is null{% endfor %}
{% endtest %}
