{# Unix seconds as a timestamp. A clock that cannot be one gives NULL, so that it cannot fail a build. #}
{% macro utc_timestamp(seconds) -%}
    make_timestamp(try_cast(case when {{ seconds }} between 0 and 1e11 then {{ seconds }} * 1e6 end as bigint))
{%- endmacro %}
