"""A W&B log's history rows. Which key is the step can be settled only once all the keys are known."""

from array import array
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warehouse.ingest import limits
from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.log import RUNTIME, TIMESTAMP, Log
from warehouse.ingest.parsing import json_text
from warehouse.ingest.readers import columns
from warehouse.ingest.readers.wandb.messages import path_of, text
from warehouse.ingest.readers.wandb.values import is_metric, numbers

_LARGEST_STEP = 2**53


class History:
    def __init__(self) -> None:
        self.keys: set[str] = set()
        self._lines = array("q")
        self._wandb_steps = array("d")
        # Rows by their keys: each row's place, and their values end to end.
        self._shapes: dict[tuple[str, ...], tuple[array[int], array[float]]] = {}

    def add(self, line: int, row: Any) -> None:
        values = _values(row)
        wandb_step = values.pop(columns.WANDB_STEP, row.step.number)
        if (shape := tuple(values)) not in self._shapes:
            self._shapes[shape] = array("q"), array("d")
            self.keys.update(shape)
            if len(self.keys) > limits.COLUMNS:
                raise UnreadableError(f"it has over {limits.COLUMNS:,} different metrics")
        places, flat = self._shapes[shape]
        places.append(len(self._lines))
        flat.extend(values.values())
        self._lines.append(line)
        self._wandb_steps.append(wandb_step)

    def add_to(self, log: Log) -> None:
        if not self._lines:
            return
        lines, steps = np.array(self._lines), self._steps()
        if columns.counts_log_calls(self.keys):
            log.step_basis = "wandb_step"
        starts_step = np.append(True, steps[1:] != steps[:-1])
        for key, places, values in self._columns():
            if key in (TIMESTAMP, RUNTIME):
                places, values = places[starts_step[places]], values[starts_step[places]]
            elif not is_metric(key):
                continue
            log.add_column(key, lines[places], steps[places], values)

    def _columns(self) -> Iterator[tuple[str, NDArray[np.int64], NDArray[np.float64]]]:
        for shape, (places, flat) in self._shapes.items():
            rows, block = np.frombuffer(places, np.int64), np.array(flat, copy=None).reshape(len(places), len(shape))
            for key, values in zip(shape, block.T, strict=True):
                yield key, rows, values

    def _steps(self) -> NDArray[np.int64]:
        wandb_steps = np.array(self._wandb_steps)
        wandb_steps[~_is_step(wandb_steps)] = 0
        stated = self._stated_steps()
        is_stated = ~np.isnan(stated)
        # verl and open-instruct pass the training step as `_step`, also on rows that don't repeat it as a key.
        if (stated[is_stated] == wandb_steps[is_stated]).all():
            return wandb_steps.astype(np.int64)
        # Otherwise such a row belongs to the step last logged, as it does in W&B's own charts.
        last_stated = np.maximum.accumulate(np.where(is_stated, np.arange(len(stated)), -1))
        return np.where(last_stated >= 0, stated[last_stated], _step_before(stated[is_stated])).astype(np.int64)

    def _stated_steps(self) -> NDArray[np.float64]:
        """Each row's most trusted training step, or NaN."""
        trust = {key: rank for rank, key in enumerate(columns.training_step_keys(self.keys))}
        stated = np.full(len(self._lines), np.nan)
        counters = [column for column in self._columns() if column[0] in trust]
        for _, places, values in sorted(counters, key=lambda column: -trust[column[0]]):
            stated[places[_is_step(values)]] = values[_is_step(values)]
        return stated


def _is_step(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    return (np.abs(values) < _LARGEST_STEP) & (values == np.round(values))


def _step_before(stated: NDArray[np.float64]) -> float:
    """Where the attempt began: one logging interval before its first step, which is 0 unless it was resumed."""
    later = stated[stated > stated[0]]
    return max(2 * stated[0] - later[0], 0) if len(later) else 0


def _values(row: Any) -> dict[str, float]:
    values: dict[str, float] = {}
    media: list[str] = []
    for item in row.items:
        key = _key(path_of(item))
        written = item.value_json or item.json
        if key.endswith("._type"):
            media.append(key.removesuffix("_type"))
        elif written:
            try:
                values[key] = float(written)
            except ValueError:
                values.update(_numbers_in_json(key, written))
        elif item.HasField("number"):
            values[key] = item.number
        elif item.HasField("integer"):
            values[key] = item.integer
    # A table's or an image's size is not a metric.
    return {key: value for key, value in values.items() if not key.startswith(tuple(media))} if media else values


@lru_cache(maxsize=4096)
def _key(path: tuple[bytes, ...]) -> str:
    return text(b".".join(path))


def _numbers_in_json(key: str, written: bytes) -> dict[str, float]:
    if written.startswith(b"["):
        return {}
    try:
        return numbers({key: json_text.loads(written)})
    except ValueError:
        return {}
