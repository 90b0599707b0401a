{#
    A pattern from seeds/spellings.csv, with `before` and `after` around it. DuckDB compiles such a pattern again for
    each row, at about 20 microseconds a time, so apply it to logs or to distinct names, and never to points.
#}
{% macro spelling(thing, before='', after='') -%}
    (select '{{ before }}' || pattern || '{{ after }}' from {{ ref('spellings') }} where thing = '{{ thing }}')
{%- endmacro %}

{# A quick test that spares most paths the patterns for W&B's and checkpoints' folders. #}
{% macro may_hold_tool_folder(path) -%}
    regexp_matches({{ path }}, 'run-|(checkpoint|ckpt|step)[-_][0-9]')
{%- endmacro %}
