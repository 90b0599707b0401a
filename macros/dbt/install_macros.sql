{#
Leaves the formulas in the database, so that the shell and BI tools give the same numbers as the CLI.

The file format of DuckDB 1.4 drops the word `materialized` from a macro. A CTE that is read twice is then worked out
once, unless it only filters or adds columns to another: that is planned and run again for each reader.
#}
{% macro install_macros() %}
    {{ install_compatibility() }}
    {{ install_distributions() }}
    {{ install_estimates() }}
    {{ install_power() }}
    {{ install_logprobs() }}
    {{ install_labels() }}
    {{ install_notes() }}
    {{ install_fates() }}
{% endmacro %}

{#
DuckDB binds a table macro when it is created, so these wait until the marts that they read exist. After a partial
or failed first build some do not, and an error here would hide the real one.
#}
{% macro install_table_macros() %}
    {% set marts = [
        'checkpoints', 'evaluations', 'metric_roles', 'metric_scales', 'metric_steps', 'metrics', 'question_scores',
        'run_config', 'run_doubts', 'run_fates', 'run_metrics', 'runs', 'samples', 'steps', 'task_scores',
    ] %}
    {% set listing = "from information_schema.tables where table_catalog = current_database()" %}
    {% set found = listing ~ " and table_schema = 'main' and table_name in " ~ marts %}
    {% if execute and run_query(found) | length == marts | length %}
        {{ install_member_points() }}
        {{ install_chosen_runs() }}
        {{ install_chosen_series() }}
        {{ install_seed_members() }}
        {{ install_seed_curves() }}
        {{ install_seed_points() }}
        {{ install_seed_notes() }}
        {{ install_seed_selection() }}
        {{ install_metric_average() }}
        {{ install_seed_readings() }}
        {{ install_seed_summary() }}
        {{ install_windows() }}
        {{ install_sides() }}
        {{ install_differences() }}
        {{ install_verdicts() }}
        {{ install_tasks() }}
        {{ install_efficiency() }}
        {{ install_checkpoint_scores() }}
        {{ install_health() }}
        {{ install_health_shifts() }}
        {{ install_health_limits() }}
        {{ install_chosen_scores() }}
        {{ install_question_pairs() }}
    {% endif %}
{% endmacro %}
