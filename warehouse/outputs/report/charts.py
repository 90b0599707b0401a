"""Panels and rollouts as the JSON that the page's script draws."""

import math
from collections.abc import Sequence
from dataclasses import asdict

from warehouse.outputs.plot.panels import Curve, Curves, Dots, Panel
from warehouse.outputs.plot.scale import thinned, what_is_cut, y_range
from warehouse.outputs.render.cells import number, visible
from warehouse.outputs.render.rows import Row

# A browser draws this many points in a moment.
_POINTS_A_CHART = 60_000
_LEAST_A_LINE, _MOST_A_LINE = 100, 2_000
_MOST_TOKENS = 20_000


def chart_data(panel: Panel) -> Row:
    if isinstance(panel, Dots):
        dots = [
            asdict(dot) | _numbers_of(dot.value, dot.low, dot.high) | {"arm": visible(dot.arm)} for dot in panel.dots
        ]
        return {"metric": panel.metric, "title": visible(panel.x_label), "dots": dots}
    assert isinstance(panel, Curves)
    n_lines = sum(len(curve.seeds) + 3 for curve in panel.curves)
    most = min(max(_POINTS_A_CHART // n_lines, _LEAST_A_LINE), _MOST_A_LINE)
    longest = max(len(xs) for curve in panel.curves for xs in (curve.x, *(seed.x for seed in curve.seeds)))
    limits = y_range(panel)
    thinning = (
        f"Thinned for drawing, from up to {longest:,} points a curve to about {most:,}. The lowest and highest of "
        "each stretch are kept, so spikes show. Averages and verdicts use every point."
    )
    cut = " and ".join(what_is_cut(panel, limits))
    return {
        "metric": panel.metric,
        "title": visible(panel.metric),
        "xLabel": panel.x_label,
        "xNames": panel.x_names,
        "range": limits,
        "thinning": thinning if longest > most else "",
        "cut": cut and f"The axis cuts off parts of the {cut}: double-click to see all.",
        "curves": [_curve_data(curve, most) for curve in panel.curves],
    }


def _numbers_of(value: float | None, low: float | None, high: float | None) -> Row:
    return {"value": _short(value), "low": _short(low), "high": _short(high)}


def _short(value: float | None) -> float | None:
    return float(f"{value:.7g}") if value is not None and math.isfinite(value) else None


def _picked(values: Sequence[float], places: Sequence[int]) -> list[float | None]:
    return [_short(values[at]) for at in places]


def _curve_data(curve: Curve, most: int) -> Row:
    seeds = []
    for seed in curve.seeds:
        kept = thinned(seed.y, most)
        xs = [seed.x[at] for at in kept]
        seeds.append({"name": visible(seed.name), "x": xs, "y": _picked(seed.y, kept), "diverged": seed.has_diverged})
    data: Row = {"arm": visible(curve.arm), "label": visible(curve.label), "seeds": seeds, "broken": curve.broken}
    data["partial"] = [point for point in curve.partial if math.isfinite(point[1])]
    if curve.has_mean:
        drops = curve.drops()
        edges = [at - back for x, _, _ in drops for at in [curve.x.index(x)] for back in (0, 1)]
        kept = thinned(curve.mean, most, edges)
        data |= {name: _picked(getattr(curve, name), kept) for name in ("mean", "low", "high")}
        data |= {"x": [curve.x[at] for at in kept], "n": [curve.n[at] for at in kept], "drops": drops}
    return data


def rollout_data(rollout: Row, tokens: list[Row]) -> Row:
    run = rollout["run_id"] if rollout["seed"] is None else f"seed {rollout['seed']}"
    shown = tokens[:_MOST_TOKENS]
    facts = [f"{rollout['n_tokens']:,} comparable tokens", f"largest gap {number(rollout['max_abs_diff'])}"]
    facts += [] if rollout["reward"] is None else [f"reward {number(rollout['reward'])}"]
    facts += [f"the first {len(shown):,} of {len(tokens):,} tokens are shown"] * (len(shown) < len(tokens))
    return {
        "title": f"{visible(rollout['arm'])}, {run}, step {rollout['step']}, rollout {rollout['rollout_id']}: "
        f"mean gap {number(rollout['mean_abs_diff'])}",
        "facts": f"{', '.join(facts)}.",
        "hasText": any("token" in token for token in shown[:1]),
        "tokens": [
            [
                token.get("token") or str(token["token_id"]),
                token["position"],
                token["role"],
                *(_short(token[name]) for name in ("trainer_logprob", "sampler_logprob", "diff")),
            ]
            for token in shown
        ],
    }
