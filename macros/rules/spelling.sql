{#
    A pattern from seeds/spellings.csv, with `before` and `after` around it. DuckDB compiles such a pattern again for
    each row, at about 20 microseconds a time, so apply it to logs or to distinct names, and never to points.
#}
{% macro spelling(thing, before='', after='') -%}
    (select '{{ before }}' || pattern || '{{ after }}' from {{ ref('spellings') }} where thing = '{{ thing }}')
{%- endmacro %}
