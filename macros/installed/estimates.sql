{# Intervals, tests and robust means. distributions.sql says why arguments go through a one-item list. #}
{% macro install_estimates() %}

create or replace macro t_margin(std, n, confidence := 0.95) as
t_quantile((1 + confidence::double) / 2, n - 1) * std / sqrt(n);

create or replace macro t_interval(mean, std, n, confidence := 0.95) as list_transform(
    [struct_pack(centre := mean::double, margin := t_margin(std, n, confidence := confidence))],
    lambda _interval: struct_pack(
        ci_low := _interval.centre - _interval.margin, ci_high := _interval.centre + _interval.margin
    )
)[1];

-- With no spread there is no test: identical seeds say nothing about how much seeds vary.
create or replace macro t_test(diff, std_error, df, confidence := 0.95) as list_transform(
    list_transform(
        [struct_pack(d := diff::double, se := nullif(std_error::double, 0), nu := df::double, level := confidence)],
        lambda _given: struct_pack(
            d := _given.d, se := _given.se, nu := _given.nu,
            margin := _given.se * t_quantile((1 + _given.level::double) / 2, _given.nu)
        )
    ),
    lambda _test: struct_pack(
        diff := _test.d,
        std_error := _test.se,
        df := _test.nu,
        ci_low := _test.d - _test.margin,
        ci_high := _test.d + _test.margin,
        p_value := t_p_value(_test.d / _test.se, _test.nu)
    )
)[1];

create or replace macro welch_std_error(std_a, n_a, std_b, n_b) as sqrt(pow(std_a, 2) / n_a + pow(std_b, 2) / n_b);

create or replace macro welch_df(std_a, n_a, std_b, n_b) as list_transform(
    [struct_pack(
        share := pow(std_a, 2) / n_a / nullif(pow(std_a, 2) / n_a + pow(std_b, 2) / n_b, 0),
        df_a := nullif(n_a - 1, 0),
        df_b := nullif(n_b - 1, 0)
    )],
    lambda _welch: 1 / (pow(_welch.share, 2) / _welch.df_a + pow(1 - _welch.share, 2) / _welch.df_b)
)[1];

create or replace macro welch_test(mean_a, std_a, n_a, mean_b, std_b, n_b, confidence := 0.95) as t_test(
    mean_a - mean_b, welch_std_error(std_a, n_a, std_b, n_b), welch_df(std_a, n_a, std_b, n_b), confidence := confidence
);

create or replace macro holm(p, family) as list_transform(
    [struct_pack(own := p::double, ranked := list_sort(list_filter(family::double[], lambda _p: _p is not null)))],
    lambda _holm: list_max(list_transform(
        _holm.ranked,
        lambda _p, _rank: case when _p <= _holm.own then least(1, _p * (len(_holm.ranked) - _rank + 1)) end
    ))
)[1];

-- Sorted, so that a sum over the list does not depend on the order in which threads delivered the rows.
create or replace macro finite_values(xs) as list_sort(list_filter(xs::double[], lambda _x: isfinite(_x)));

create or replace macro list_iqm(xs) as list_transform(
    [finite_values(xs)], lambda _sorted: list_avg(_sorted[len(_sorted) // 4 + 1:len(_sorted) - len(_sorted) // 4])
)[1];

create or replace macro iqm(x) as list_iqm(list(x));

-- DuckDB raises an error where the squares overflow, as they can in a run that is blowing up.
create or replace macro list_std(xs) as list_transform(
    [xs],
    lambda _xs: case
        when greatest(-list_min(_xs), list_max(_xs)) < 1e150 then list_stddev_samp(_xs)
        else 1e160 * list_stddev_samp(list_transform(_xs, lambda _x: _x / 1e160))
    end
)[1];

create or replace macro probability_greater(xs, ys) as list_transform(
    [struct_pack(firsts := finite_values(xs), seconds := finite_values(ys))],
    lambda _pairs: list_avg(flatten(list_transform(
        _pairs.firsts, lambda _x: list_transform(_pairs.seconds, lambda _y: (1 + sign(_x - _y)) / 2)
    )))
)[1];

{% endmacro %}
