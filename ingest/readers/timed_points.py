"""Points that each carry a key, a step and a time, as TensorBoard and MLflow keep them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warehouse.ingest.lake.series import NO_STEP
from warehouse.ingest.log import TIMESTAMP, Log


class TimedPoints(NamedTuple):
    """Columns in the order of writing. `keys` are places in a list of names, and `times` are Unix seconds."""

    keys: NDArray[np.int64]
    lines: NDArray[np.int64]
    steps: NDArray[np.int64]
    values: NDArray[np.float64]
    times: NDArray[np.float64]


def add_timed_points(log: Log, names: Sequence[str], points: TimedPoints) -> None:
    # Both formats store 0 where no step was given.
    counts = np.bincount(points.keys, minlength=len(names))
    if not points.steps[points.steps != NO_STEP].any() and counts.max(initial=0) > 1:
        log.step_basis = "row_order"
        points = points._replace(steps=np.where(points.steps == NO_STEP, NO_STEP, _places(points.keys, counts)))
    by_key = np.argsort(points.keys.astype(np.min_scalar_type(len(names))), kind="stable")
    ends = np.cumsum(counts)
    for name, chosen in zip(names, np.split(by_key, ends)[:-1], strict=True):
        if name != TIMESTAMP:
            log.add_column(name, points.lines[chosen], points.steps[chosen], points.values[chosen])
    clock = _one_a_step(points, log.points.is_on_own_clock(points.lines))
    log.add_column(TIMESTAMP, points.lines[clock], points.steps[clock], points.times[clock])


def _places(keys: NDArray[np.int64], counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each point's place among those of its key, from 1."""
    places = np.empty_like(keys)
    places[np.argsort(keys, kind="stable")] = np.concatenate([np.arange(1, count + 1) for count in counts])
    return places


def _one_a_step(points: TimedPoints, is_on_own_clock: NDArray[np.bool_]) -> NDArray[np.int64]:
    """A step's time is that of its first key, when last logged: a restart moves it, and a late evaluation does not."""
    timed = np.flatnonzero(is_on_own_clock & (points.steps != NO_STEP) & (points.times > 0) & np.isfinite(points.times))
    order = timed[np.argsort(points.steps[timed], kind="stable")]
    if not len(order):
        return order
    steps, keys = points.steps[order], points.keys[order]
    starts = np.flatnonzero(np.append(True, steps[1:] != steps[:-1]))
    first_keys = np.repeat(keys[starts], np.diff(starts, append=len(order)))
    return np.sort(np.maximum.reduceat(np.where(keys == first_keys, order, 0), starts))
