{# A pattern from seeds/spellings.csv, with `before` and `after` around it. #}
{% macro spelling(thing, before='', after='') -%}
    {{ seed_text('spellings', "'" ~ before ~ "' || pattern || '" ~ after ~ "'", "thing = '" ~ thing ~ "'") }}
{%- endmacro %}
