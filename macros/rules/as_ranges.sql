{# A sorted list of whole numbers as text, such as `1-3, 7`. #}
{% macro as_ranges(numbers) -%}
    array_to_string(list_transform(
        list_zip(
            {%- for side in [-1, 1] %}
                list_filter(
                    range(1, len({{ numbers }}) + 1),
                    lambda i: {{ numbers }}[i + ({{ side }})] is distinct from {{ numbers }}[i] + ({{ side }})
                ){{ ',' if loop.first }}
            {%- endfor %}
        ),
        lambda span: concat_ws('-', {{ numbers }}[span[1]], nullif({{ numbers }}[span[2]], {{ numbers }}[span[1]]))
    ), ', ')
{%- endmacro %}
