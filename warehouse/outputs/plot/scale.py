"""Which part of a curve is drawn: the range of the axis, and the points that a narrow picture keeps."""

import math
from collections.abc import Iterable, Sequence

from warehouse.outputs.plot.panels import Curves, Point

# With two seeds the t interval is 12.7 standard errors each way, and would flatten every curve.
_ROOM_FOR_BANDS = 0.25
_ROOM_FOR_DIVERGED = 1.0


def y_range(panel: Curves, is_log: bool = False) -> Point | None:
    """All of the sound seeds, and as much of the diverged ones and of the bands as leaves those readable."""
    forward, back = (math.log10, lambda y: 10.0**y) if is_log else (float, float)

    def span(series: Iterable[Sequence[float]]) -> Point | None:
        values = [y for ys in series for y in ys if abs(y) < 1e300 and (y > 0 or not is_log)]
        return (forward(min(values)), forward(max(values))) if values else None

    seeds = [seed for curve in panel.curves for seed in curve.seeds]
    if not (every := span(seed.y for seed in seeds)):
        return None
    limits = _widened(span(seed.y for seed in seeds if not seed.has_diverged) or every, every, _ROOM_FOR_DIVERGED)
    bands = span(edge for curve in panel.curves for edge in (curve.low, curve.high))
    low, high = _widened(limits, bands or limits, _ROOM_FOR_BANDS)
    margin = 0.04 * (high - low if high - low > 1e-9 * abs(high) else abs(high) or 1)
    return back(low - margin), back(high + margin)


def _widened(limits: Point, wanted: Point, share: float) -> Point:
    low, high = limits
    room = share * (high - low) or math.inf
    return min(low, max(wanted[0], low - room)), max(high, min(wanted[1], high + room))


def what_is_cut(panel: Curves, limits: Point | None) -> list[str]:
    def is_cut(series: Iterable[Sequence[float]]) -> bool:
        return limits is not None and any(y < limits[0] or y > limits[1] for ys in series for y in ys)

    bands = is_cut(edge for curve in panel.curves for edge in (curve.low, curve.high))
    seeds = is_cut(seed.y for curve in panel.curves for seed in curve.seeds)
    return ["bands"] * bands + ["seeds"] * seeds


def thinned(values: Sequence[float], most: int, keep: Iterable[int] = ()) -> list[int]:
    """The places of about `most` points: the ends, and the lowest, the highest and a gap of each stretch."""
    if len(values) <= most:
        return list(range(len(values)))
    kept = {0, len(values) - 1, *keep}
    size = math.ceil(len(values) / (most // 2))
    for start in range(0, len(values), size):
        stretch = range(start, min(start + size, len(values)))
        finite = [at for at in stretch if math.isfinite(values[at])]
        if finite:
            kept |= {min(finite, key=values.__getitem__), max(finite, key=values.__getitem__)}
        if len(finite) < len(stretch):
            kept.add(next(at for at in stretch if not math.isfinite(values[at])))
    return sorted(kept)
