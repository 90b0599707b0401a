"""Rows grouped by the values of several columns, with arrays only."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from warehouse.ingest.parsing.frame import Cells, Ints


def combined(groups: Ints, *codes: Ints) -> Ints:
    """A number from 0 for each distinct combination. Codes start at -1."""
    for more in codes:
        lowest = int(more.min(initial=0))
        width = int(more.max(initial=0)) - lowest + 1
        if count(groups) * width > 4 * len(groups):
            groups = numbered(groups)  # Otherwise once, at the end, is enough.
        groups = groups * width + (more - lowest)
    return numbered(groups) if codes else groups


def numbered(values: Ints) -> Ints:
    """Each value's rank among the distinct ones."""
    if len(values) and values.min() >= 0 and values.max() < 4 * len(values):
        is_used = np.zeros(values.max() + 1, bool)
        is_used[values] = True
        return values if is_used.all() else (np.cumsum(is_used) - 1)[values]
    return np.unique(values, return_inverse=True)[1]


def distinct(values: NDArray[np.float64]) -> tuple[NDArray[np.float64], Ints]:
    """The distinct values in rising order, and each value's place among them. Counts need no sorting."""
    if not (len(values) and np.abs(values).max() < 2**53 and ((whole := values.astype(np.int64)) == values).all()):
        return np.unique(values, return_inverse=True)
    places = numbered(whole)
    found = np.empty(count(places))
    found[places] = values
    return found, places


def count(groups: Ints) -> int:
    return int(groups.max(initial=-1)) + 1


def first_rows(groups: Ints) -> Ints:
    return least(groups, np.arange(len(groups)))


def least(groups: Ints, values: Ints) -> Ints:
    smallest = np.full(count(groups), np.iinfo(np.int64).max)
    np.minimum.at(smallest, groups, values)
    return smallest


def is_constant_within(groups: Ints, codes: Ints) -> bool:
    return bool((codes == codes[first_rows(groups)][groups]).all())


def is_steady_where_given(groups: Ints, codes: Ints) -> bool:
    return len(groups) < 2 or is_constant_within(numbered(groups[codes >= 0]), codes[codes >= 0])


def places_by_group(groups: Ints) -> Iterator[tuple[int, Ints | slice]]:
    """Each group that occurs, with its places in order."""
    if not len(groups):
        return
    starts = np.flatnonzero(groups[1:] != groups[:-1]) + 1
    if len(starts) + 1 == np.count_nonzero(np.bincount(groups)):
        # Each group's rows are together, and a slice of an array takes no memory of its own.
        edges = [0, *starts.tolist(), len(groups)]
        yield from sorted((int(groups[start]), slice(start, end)) for start, end in pairwise(edges))
        return
    order = np.argsort(groups.astype(np.uint16) if groups.max() < 1 << 16 else groups, kind="stable")
    for places in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        yield int(groups[places[0]]), places


def n_conflicts(groups: Ints, measures: Iterable[Cells]) -> int:
    """How many values differ from the last one of their column in their group."""
    total, last = 0, np.empty(count(groups), np.float64)
    for rows, values in measures if count(groups) < len(groups) else ():
        last[groups[rows]] = values
        others = last[groups[rows]]
        total += int(np.count_nonzero((others != values) & ~(np.isnan(others) & np.isnan(values))))
    return total


def n_distinct_within(groups: Ints, codes: Ints) -> Ints:
    """For each group, how many different codes its rows have."""
    return np.bincount(groups[first_rows(combined(groups, codes))], minlength=count(groups))


def sorts_runs(codes: Ints, runs: Ints, arms: Ints) -> bool:
    """Whether a field is steady within each run, and parts the runs of some arm into groups of several each."""
    runs, arms = numbered(runs), numbered(arms)
    if not len(runs) or not is_constant_within(runs, codes):
        return False
    is_parted = n_distinct_within(arms, codes) > 1
    parts = combined(arms, codes)
    return bool(is_parted.any() and (n_distinct_within(parts, runs)[parts[is_parted[arms]]] > 1).all())
