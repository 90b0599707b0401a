{# The regular expression that warehouse/storage/settings/patterns.py makes of a pattern, to try a pattern out. #}
{% macro pattern_regex(pattern) -%}
    '(?s)^(.*/)?(' || replace(replace(replace(regexp_replace(
        regexp_replace({{ pattern }}, '[\\.^$+?()\[\]|]', '\\\0', 'g'), '\*', '[^/]*', 'g'
    ), '{arm}', '([^/]+)'), '{seed}', '(\d{1,18})'), '{task}', '([^/]+?)') || ')(?:\.[A-Za-z]+)*(?:/.*)?$'
{%- endmacro %}

{# The part of a path that a pattern is matched against. A checkpoint's folder must not pass for an arm and a seed. #}
{% macro path_subject(path) -%}
    regexp_replace(
        regexp_replace({{ without_url_parts(path) }}, {{ spelling('wandb_folder', '/', '(?:/.*)?$') }}, ''),
        {{ spelling('checkpoint_folder', '/', '(?:/.*)?$') }},
        ''
    )
{%- endmacro %}

{# A pattern is tried on a run's own name first. #}
{% macro name_subject(name_as_path) -%}
    replace(rtrim({{ name_as_path }}, '/'), '∕', '/')
{%- endmacro %}
