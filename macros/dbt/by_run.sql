{#
    Incremental by run. `int_run_versions` gives each run a hash of all that its points depend on. A model that is
    materialized `by_run` selects the rows of `changed_runs()` alone, with their `run_key`, and they replace the old.
#}

{% macro changed_runs() -%}
    select run_key from {{ ref('int_run_versions') }}
    anti join (select * from intermediate.built_runs where model = '{{ this.identifier }}') using (run_key, version)
{%- endmacro %}

{# For tests: the runs that this build wrote to a model. #}
{% macro rebuilt_runs(model) -%}
    select run_key from intermediate.built_runs
    where model = '{{ model.identifier }}' and invocation_id = '{{ invocation_id }}'
{%- endmacro %}

{% macro prepare_by_run() %}
    create schema if not exists intermediate;
    create table if not exists intermediate.built_runs (
        model varchar, run_key ubigint, version ubigint, invocation_id varchar
    );
    {% if flags.FULL_REFRESH %}delete from intermediate.built_runs;{% endif %}
{% endmacro %}

{% materialization by_run, adapter='duckdb' %}
    {% set target_relation = this.incorporate(type='table') %}
    {% set versions = ref('int_run_versions') %}
    {% set is_new = load_cached_relation(this) is none or flags.FULL_REFRESH %}

    {% call statement('main') %}
        {% if is_new %}
            create or replace table {{ this }} as ({{ sql }}
            );
            {{ comment_on('table') }}
        {% else %}
            delete from {{ this }} where run_key in (
                select run_key from intermediate.built_runs
                anti join {{ versions }} using (run_key, version)
                where model = '{{ this.identifier }}'
            );
            insert into {{ this }} by name ({{ sql }}
            );
        {% endif %}
        create or replace temporary table just_built as {{ changed_runs() }};
        delete from intermediate.built_runs
        where model = '{{ this.identifier }}' and (run_key, version) not in (select run_key, version from {{ versions }});
        insert into intermediate.built_runs
        select '{{ this.identifier }}', run_key, version, '{{ invocation_id }}'
        from {{ versions }} semi join just_built using (run_key);
    {% endcall %}
    {% do adapter.commit() %}
    {{ return({'relations': [target_relation]}) }}
{% endmaterialization %}
