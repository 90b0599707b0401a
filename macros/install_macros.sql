{# Leaves the formulas in the database, so that the shell and BI tools give the same numbers as the CLI. #}
{% macro install_macros() %}
{{ install_distributions() }}
{{ install_estimates() }}
{{ install_power() }}
{% endmacro %}
