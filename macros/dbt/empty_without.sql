{#
    Says that a model has no rows unless `rows` has some, as in `empty_without(ref('x') ~ ' where is_y')`. A quick build
    then need not plan the model, which in a small store takes far longer than running it. dbt runs it all the same.
#}
{% macro empty_without(rows) -%}
    /*empty_without: select 1 from {{ rows }} limit 1 */
{%- endmacro %}
