{#
    The lake as the schema `lake`: its manifest and the settings as tables, and a view for each Parquet table.
    Views list their files one by one, because a glob would also see files that no ingest has committed.
#}

{% macro sql_text(text) -%}
    '{{ text | replace("'", "''") }}'
{%- endmacro %}

{% macro declared_columns(table_name) %}
    {% set declared = graph.sources['source.warehouse.lake.' ~ table_name] %}
    {{ return(declared.columns.values() | list) }}
{% endmacro %}

{% macro no_rows(table_name) -%}
    (select
    {%- for column in declared_columns(table_name) %}
        cast(null as {{ column.data_type }}) as "{{ column.name }}"{{ ',' if not loop.last }}
    {%- endfor %}
    where false)
{%- endmacro %}

{# A JSONL file of the store, or no rows where there is no such file. A last line cut by a crash is left out. #}
{% macro store_file(table_name, relative_path) -%}
    {%- set path = "lake.path(" ~ sql_text(relative_path) ~ ")" -%}
    {%- if run_query("select count(*) from glob(" ~ path ~ ")")[0][0] -%}
        read_json({{ path }}, format = 'newline_delimited', ignore_errors = true, hive_partitioning = false, columns = {
            {%- for column in declared_columns(table_name) %}
                '{{ column.name }}': '{{ column.data_type }}',
            {%- endfor %}
        })
    {%- else -%}
        {{ no_rows(table_name) }}
    {%- endif -%}
{%- endmacro %}

{#
    One lake table, read from just the files of some loads. A file can hold other loads' rows too, so join the
    result to the loads that are wanted.
#}
{% macro lake_files(table_name, load_ids_sql='select load_id from lake.loads', options='hive_partitioning = false') -%}
    {%- if not execute -%}
        lake.{{ table_name }}
    {%- else -%}
        {%- set listing -%}
            select string_agg(quoted, ', ' order by quoted)
            from (
                select distinct '''' || replace(path, '''', '''''') || '''' as quoted from lake.files
                where table_name = '{{ table_name }}' and load_id in ({{ load_ids_sql }})
            )
        {%- endset -%}
        {%- set paths = run_query(listing)[0][0] -%}
        {%- if paths -%}
            read_parquet(list_transform([{{ paths }}], lambda file: lake.path(file)), {{ options }})
        {%- else -%}
            {{ no_rows(table_name) }}
        {%- endif -%}
    {%- endif -%}
{%- endmacro %}

{% macro mount_lake() %}
    {% if execute %}
        {% set lake = env_var('WAREHOUSE_STORE', 'warehouse-data') ~ '/lake' %}
        {% call statement('mount_path', auto_begin=false) %}
            create schema if not exists lake;
            -- The command line sets the variable, so that a store which has moved works before it is built again.
            create or replace macro lake.path(file) as
                regexp_replace(coalesce(getvariable('warehouse_lake'), {{ sql_text(lake) }}), '[*?\[]', '[\0]', 'g')
                || '/' || file;
        {% endcall %}

        {% set settings, manifest = store_file('settings', '../builds/settings.jsonl'), store_file('loads', 'manifest.jsonl') %}
        {% call statement('mount_manifest', auto_begin=false) %}
            create or replace table lake.settings as select * from {{ settings }};
            create or replace table lake.loads as
                with journal as (select * from {{ manifest }} where load_id is not null)
                -- A file that was only touched repeats its line, with a stamp that no model reads.
                select distinct on (load_id) * from journal
                anti join (select unnest(replaces) as load_id from journal) using (load_id);
            create or replace table lake.files as
                select load_id, file.table as table_name, file.path
                from (select load_id, unnest(files) as file from lake.loads);
        {% endcall %}

        {% set views = [] %}
        {% for table in graph.sources.values() if table.source_name == 'lake' and table.config.meta.get('parquet') %}
            {% do views.append(
                'create or replace view lake.' ~ table.name ~ ' as select * from ' ~ lake_files(table.name)
                ~ ' semi join lake.loads using (load_id);'
            ) %}
        {% endfor %}
        {% call statement('mount_tables', auto_begin=false) %}{{ views | join('\n') }}{% endcall %}
    {% endif %}
{% endmacro %}
