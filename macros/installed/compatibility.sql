{#
DuckDB 2 stores if() as a call to a function that DuckDB 1, which BI drivers use, does not have. With this, the views
and macros that use it work there too.
#}
{% macro install_compatibility() %}
    create or replace macro "if"(condition, if_true, if_false) as case when condition then if_true else if_false end;
{% endmacro %}
