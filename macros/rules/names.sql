{# How folder, file and run names are read. #}

{# A name that says what a file is, and nothing about which run it belongs to. #}
{% macro is_generic_name(name) -%}
    {%- set word = [
        'all', 'actor', 'args', 'best', 'checkpoints?', 'ckpts?', 'config', 'console', 'critic', 'default_run',
        'eval(?:s|uations?)?', 'events', 'export', 'files', 'final', 'history', 'hf', 'huggingface', 'hydra', 'last',
        'latest', 'logging', 'logs?', 'main', 'merged', 'metrics?', 'mlflow', 'mlruns', 'nohup', 'out', 'outputs?',
        'overrides', 'progress', 'results?', 'runs?', 'saves?', 'scalars?', 'scores?', 'state', 'stats', 'stderr',
        'stdout', 'summary', 'tb', 'tensorboard', 'train(?:er|ing)?', 'val(?:idation)?', 'wandb',
        '(?:attempt|resumed?|restart|retry|part|segment|rank)(?:[-_]?[0-9]+|[-_][a-z])?',
    ] | join('|') -%}
    regexp_full_match(
        lower({{ name }}),
        '[-_. ]*|\.?(?:{{ word }})(?:[-_. ]+(?:{{ word }}))*|main_ppo|final_model|best_model'
        || '|(?:checkpoint|global_step|step)[-_][0-9]+|.*tfevents.*|results_[0-9]{4}-.*'
        || '|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[0-9]{2}_[0-9]{2}-[0-9]{2}-[0-9]{2}_.*'
    )
{%- endmacro %}

{# The generic names that nobody would give an arm. `main_seed1/` and `final/seed1/` are arms; `run_seed1/` is not. #}
{% macro is_container_name(name) -%}
    regexp_full_match(
        lower({{ name }}),
        '[-_. ]*|checkpoints?|ckpts?|eval(?:s|uations?)?|logs?|metrics|out|outputs?|results?|runs?|tb|tensorboard'
        || '|train(?:ing)?|wandb'
    )
{%- endmacro %}

{# A URL's scheme, and a Hub repository's kind and revision, name nothing. Their slashes stay, to keep positions. #}
{% macro less_url_parts(path) -%}
    regexp_replace(
        regexp_replace({{ path }}, '^hf://(?:(?:datasets|spaces)(/))?([^/]+/[^/@]+)(?:@[^/]+)?', '//\1\2'),
        '^[a-z0-9]+://', '//'
    )
{%- endmacro %}

{# A file is the same log once it has been compressed. #}
{% macro less_compression(path) -%}
    regexp_replace({{ path }}, '\.(gz|zstd?)$', '')
{%- endmacro %}

{# A name's seed and the text around it: a struct of `before`, `seed` and `after`, all empty if it has none. #}
{% macro split_seed(name) -%}
    {%- set patterns = [
        '^(.+)__([0-9]{1,18})__[0-9]{9,11}()$',
        '(?i)^(|.*[^a-z])seed[-_= ]?([0-9]{1,18})(|[^0-9a-z].*)$',
        '(?i)^(|.*[-_. ])(?:run|trial|rep)[-_= ]?([0-9]{1,3})()$',
    ] -%}
    case
        {%- for pattern in patterns %}
        when regexp_matches({{ name }}, '{{ pattern }}')
            then regexp_extract({{ name }}, '{{ pattern }}', ['before', 'seed', 'after'])
        {%- endfor %}
    end
{%- endmacro %}

{# What follows the seed stays, unless it only tells the run's files apart: `_resume2`, a time, a job id. #}
{% macro less_seed(name, split) -%}
    {%- set after = "ltrim(" ~ split ~ "['after'], '-_., ')" -%}
    coalesce(
        trim(
            rtrim({{ split }}['before'], '-_., ') || case
                when {{ is_generic_name(after) }} or regexp_full_match({{ after }}, 'cont(?:inued)?[-_]?[0-9]*|(?:job[-_]?)?(?:[0-9]{5}|[0-9]{4}-[0-9]{2})[-_:T0-9]*')
                    then ''
                else {{ split }}['after']
            end,
            '-_., '
        ),
        {{ name }}
    )
{%- endmacro %}

{# A name less the time at which its job started. A date alone counts only in front: a model's name may end in one. #}
{% macro less_start_time(name) -%}
    {%- set date = '20[0-9]{2}-?[01][0-9]-?[0-3][0-9]' -%}
    {%- set time = '[-_T][0-2][0-9][-_:.]?[0-5][0-9](?:[-_:.]?[0-5][0-9])?' -%}
    regexp_replace({{ name }}, '^{{ date }}(?:{{ time }})?[-_]|[-_]{{ date }}{{ time }}($|[-_])', '\1')
{%- endmacro %}

{# W&B's and MLflow's made-up names, such as frosty-cloud-3, unless a word of the trade shows that a person chose it. #}
{% macro is_generated_name(name) -%}
    (
        regexp_full_match({{ name }}, '[a-z]{3,}-[a-z]{3,}-[0-9]{1,5}')
        and not regexp_matches(
            {{ name }},
            '(^|-)(.{0,2}(grpo|ppo|dpo|sft|kto|dapo|rloo|gspo|lora)|base(line)?|run|seed|trial|exp|test|debug|model'
            || '|train|eval|ablation|entropy|reward|clip|beta|qwen|llama|gemma|mistral|small|large|math|code)-'
        )
    )
{%- endmacro %}

{# Sorts step2 before step10. #}
{% macro natural_order(text) -%}
    regexp_replace(regexp_replace({{ text }}, '[0-9]+', '00000000000000000000\0', 'g'), '0*([0-9]{20})', '\1', 'g')
{%- endmacro %}

{# How many trailing items two lists share. #}
{% macro shared_tail(a, b) -%}
    coalesce(
        list_position(list_transform(range(1, least(len({{ a }}), len({{ b }})) + 1), lambda i: {{ a }}[-i] = {{ b }}[-i]), false) - 1,
        least(len({{ a }}), len({{ b }}))
    )
{%- endmacro %}
