{# The power of a two-sided t test. distributions.sql says why arguments go through a one-item list. #}
{% macro install_power() %}

-- A squared noncentral t is a Poisson mixture of beta variables. `beyond` is term j's chance of passing the critical
-- value: alpha at j = 0, growing by `gain` a term. `slope` is the power's derivative by the Poisson rate.
create or replace macro _t_power_curve(noncentrality, df, critical, alpha) as list_transform(
    [struct_pack(
        rate := greatest(pow(least(abs(noncentrality), 10 + 7 * critical, 1000), 2) / 2, 1e-300),
        half_df := least(df::double, 1e8) / 2,
        odds := pow(critical, 2) / least(df::double, 1e8),
        size := alpha::double
    )],
    lambda _curve: list_reduce(
        list_transform(
            range(ceil(_curve.rate + 8 * sqrt(_curve.rate))::bigint + 15),
            lambda _j: struct_pack(
                beyond := exp(
                    lgamma(_curve.half_df + _j + 0.5) - lgamma(_curve.half_df) - lgamma(_j + 1.5)
                    - _curve.half_df * ln(1 + _curve.odds) - (_j + 0.5) * ln(1 + 1 / _curve.odds)
                ),
                power := exp(_j * ln(_curve.rate) - _curve.rate - lgamma(_j + 1)),
                slope := 0::double
            )
        ),
        -- A term holds its gain in `beyond` and its Poisson weight in `power`: a fold keeps one type throughout.
        lambda _sum, _term: struct_pack(
            beyond := _sum.beyond + _term.beyond,
            power := _sum.power + _term.power * _sum.beyond,
            slope := _sum.slope + _term.power * _term.beyond
        ),
        struct_pack(beyond := _curve.size, power := 0::double, slope := 0::double)
    )
)[1];

create or replace macro t_power(noncentrality, df, alpha := 0.05) as list_transform(
    list_transform(
        [struct_pack(shift := noncentrality::double, nu := df::double, size := alpha::double)],
        lambda _ask: struct_pack(
            shift := _ask.shift, nu := _ask.nu, size := _ask.size, critical := -t_quantile(_ask.size / 2, _ask.nu)
        )
    ),
    lambda _power: case
        when _power.critical > 0 and isfinite(_power.critical) and (abs(_power.shift) <= 1000 or _power.critical < 140)
        and not isnan(_power.shift)
            then least(1, _t_power_curve(_power.shift, _power.nu, _power.critical, _power.size)['power'])
    end
)[1];

-- Newton's method on the noncentrality, from the critical value, where the power is about a half.
create or replace macro detectable_difference(std_error, df, alpha := 0.05, power := 0.8) as std_error * list_transform(
    list_transform(
        [struct_pack(nu := df::double, size := alpha::double, wanted := power::double)],
        lambda _ask: struct_pack(
            nu := _ask.nu, size := _ask.size, wanted := _ask.wanted, critical := -t_quantile(_ask.size / 2, _ask.nu)
        )
    ),
    lambda _aim: case
        when _aim.critical > 0 and _aim.critical < 140 and _aim.wanted > _aim.size and _aim.wanted < 1
            then list_reduce(
                [0, 0, 0, 0, 0, 0, 0, 0]::double[],
                lambda _shift, _round: list_transform(
                    [_t_power_curve(_shift, _aim.nu, _aim.critical, _aim.size)],
                    lambda _at: greatest(_shift / 2, _shift + (_aim.wanted - _at.power) / (_at.slope * _shift))
                )[1],
                _aim.critical
            )
    end
)[1];

create or replace macro _is_valid_plan(delta, alpha, power) as case
    when delta = 0 then error('--delta must not be 0.')
    when not (alpha >= 1e-12 and alpha < 1) then error('--alpha must be between 0 and 1, such as 0.05.')
    when not (power > alpha and power < 1) then error('--power must be between --alpha and 1, such as 0.8.')
    else true
end;

-- Bisection between too few seeds and enough, which a noncentrality of sqrt(250) always is.
-- NULL stands for more than a billion.
create or replace macro seeds_needed(delta, sd, alpha := 0.05, power := 0.8, paired := false) as
list_filter(list_transform(
    [struct_pack(
        effect := abs(delta::double) / nullif(sd::double, 0),
        size := alpha::double,
        wanted := power::double,
        n_groups := case when paired then 1 else 2 end
    )],
    lambda _plan: case when _plan.effect > 0 and isfinite(_plan.effect) then list_reduce(
        list_transform(range(30), lambda _round: [0::bigint]),
        lambda _bounds, _round: case
            when _bounds[2] - _bounds[1] = 1 then _bounds
            when t_power(
                _plan.effect * sqrt((_bounds[1] + _bounds[2]) // 2 / _plan.n_groups),
                ((_bounds[1] + _bounds[2]) // 2 - 1) * _plan.n_groups,
                alpha := _plan.size
            ) >= _plan.wanted then [_bounds[1], (_bounds[1] + _bounds[2]) // 2]
            else [(_bounds[1] + _bounds[2]) // 2, _bounds[2]]
        end,
        [1, least(100 + 250 * _plan.n_groups / pow(_plan.effect, 2), 1 << 30)::bigint]
    )[2] end
), lambda _n: _n < 1 << 30)[1];

{% endmacro %}
