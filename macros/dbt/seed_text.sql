{#
    Text from the rows of a seed that meet a condition, joined by spaces, as a SQL constant. A subquery in its place
    would be planned at each use, and a regular expression that is no constant is compiled again for each row.
    `ref` only orders the build. The seed is read by its own name, since a unit test's stand-in for it is no table.
#}
{% macro seed_text(seed, text, condition) -%}
    {%- set _ = ref(seed) -%}
    {%- set query -%}
        select string_agg(text, ' ' order by text)
        from (select {{ text }} as text from staging.{{ seed }} where {{ condition }})
    {%- endset -%}
    {{ sql_text(run_query(query)[0][0]) if execute else "''" }}
{%- endmacro %}

{% macro seed_words(seed, words, condition) -%}
    string_split({{ seed_text(seed, words, condition) }}, ' ')
{%- endmacro %}
