"""A log's points, gathered by key and cut into series: stretches over which the step never goes backwards.

Each series lands with its extent, so the models can settle attempts and resumes without reading a point.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warehouse.ingest import limits
from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.words import is_training

NO_STEP = np.iinfo(np.int64).min


class Series(NamedTuple):
    key: str
    stretch: int
    lines: NDArray[np.int64]
    steps: NDArray[np.int64]  # all NO_STEP, or none
    values: NDArray[np.float64]


class Points:
    def __init__(self) -> None:
        self._rows: dict[tuple[str, ...], tuple[list[int], list[int], list[float]]] = {}
        self._columns: defaultdict[str, list[tuple[ArrayLike, ArrayLike, ArrayLike]]] = defaultdict(list)

    def __bool__(self) -> bool:
        return bool(self._rows or self._columns)

    def metric_names(self) -> list[str]:
        return [*self._columns, *(key for shape in self._rows for key in shape)]

    def add_row(self, line: int, step: int | None, values: Mapping[str, float]) -> None:
        if not values:
            return
        # A log has few shapes of row, so rows are kept by shape and turned into columns at the end.
        shape = tuple(values)
        lines, steps, numbers = self._rows.get(shape) or self._rows.setdefault(shape, ([], [], []))
        lines.append(line)
        steps.append(NO_STEP if step is None else step)
        numbers.extend(values.values())

    def add_column(self, key: str, lines: ArrayLike, steps: ArrayLike | None, values: ArrayLike) -> None:
        if count := np.size(lines):
            self._columns[key].append((lines, np.full(count, NO_STEP) if steps is None else steps, values))

    def series(self, is_append_order: bool) -> Iterator[Series]:
        while self._rows:
            shape, (row_lines, row_steps, numbers) = self._rows.popitem()
            block = np.array(numbers, np.float64).reshape(-1, len(shape))
            line_array, step_array = np.array(row_lines, np.int64), np.array(row_steps, np.int64)
            for key, column in zip(shape, block.T, strict=True):
                self._columns[key].append((line_array, step_array, column))
        if len(self._columns) > limits.COLUMNS:
            raise UnreadableError(f"one run in it has over {limits.COLUMNS:,} different metrics")
        for key in sorted(self._columns):
            lines, steps, values = (
                np.concatenate(parts).astype(dtype, copy=False)
                for parts, dtype in zip(zip(*self._columns[key], strict=True), ("i8", "i8", "f8"), strict=True)
            )
            for series in _stretches(Series(key, 0, lines, steps, values), is_append_order):
                first, last = int(series.steps[0]), int(series.steps[-1])
                if first != NO_STEP and max(-first, last) > limits.STEP:
                    raise UnreadableError(f"{key[:80]!r} has a step of over {limits.STEP:,}, which no training reaches")
                yield series


def _stretches(whole: Series, is_append_order: bool) -> Iterator[Series]:
    key, _, lines, steps, values = whole
    if steps[0] != NO_STEP and (steps[1:] >= steps[:-1]).all() and (lines[1:] >= lines[:-1]).all():
        yield whole
        return
    stepless = steps == NO_STEP
    order = np.lexsort((lines, ~stepless) if is_append_order else (lines, steps))
    lines, steps, values = lines[order], steps[order], values[order]
    n_stepless = int(stepless.sum())
    if n_stepless:
        yield Series(key, 0, lines[:n_stepless], steps[:n_stepless], values[:n_stepless])
    if n_stepless < len(steps):
        backwards = np.flatnonzero(steps[1:] < steps[:-1]) + 1
        if len(backwards) > limits.RESTARTS and is_training(key):
            raise UnreadableError(
                f"the step of {key[:80]!r} goes backwards over {limits.RESTARTS:,} times, too often for restarts; "
                "name the columns of its runs or its step under [[columns]] in warehouse.toml"
            )
        for stretch, (start, end) in enumerate(pairwise([n_stepless, *backwards, len(steps)])):
            yield Series(key, stretch, lines[start:end], steps[start:end], values[start:end])
