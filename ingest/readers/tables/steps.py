"""Each row's step."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warehouse.ingest.lake.series import NO_STEP
from warehouse.ingest.parsing.frame import Ints
from warehouse.ingest.readers import columns
from warehouse.ingest.readers.tables.roles import Roles
from warehouse.ingest.readers.tables.table import Table, dense

# ms-swift's `10/500`, a checkpoint's folder, and `5k`.
_WORDED_STEP = re.compile(
    rf"(\d{{1,15}})/\d+|(?:.*[/_-])?{columns.NAMED_STEP.pattern}/?|(\d{{1,9}}(?:\.\d{{1,3}})?)k",
    re.IGNORECASE,
)
_FINAL = {"final", "last", "end"}
_LARGEST = 2.0**53


class Steps(NamedTuple):
    values: Ints  # NO_STEP where a row has none
    is_readable: NDArray[np.bool_]
    column: str | None = None
    is_numbered: bool = False  # the column holds fractions, and `values` their places in rising order


def read_steps(table: Table, roles: Roles) -> Steps:
    steps = _own_steps(table, roles)
    return steps._replace(values=table.inherited(steps.values, NO_STEP))


def _own_steps(table: Table, roles: Roles) -> Steps:
    """The step column's values. A row that lacks one may have it under another of the step's names."""
    if mapped := roles.single.get("step"):
        return _column_steps(table, mapped)
    names = list(roles.free)
    while (name := columns.step_key(names)) and not _may_be_step(table, name):
        names.remove(name)
    if name is None:
        return no_steps(table)
    steps = _column_steps(table, name)
    is_stated = name in (others := columns.training_step_keys(names))
    for other in [*others[1:], *filter(None, [_wandb_step(names)])] if is_stated else []:
        if not (is_missing := steps.is_readable & (steps.values == NO_STEP)).any():
            break
        extra = _column_steps(table, other).values
        both = (steps.values != NO_STEP) & (extra != NO_STEP)
        if other in others or (steps.values[both] == extra[both]).all():
            steps.values[is_missing] = extra[is_missing]
    return steps


def no_steps(table: Table) -> Steps:
    return Steps(np.full(len(table), NO_STEP), np.ones(len(table), bool))


def is_stand_in(name: str) -> bool:
    """Whether a counter such as `epoch` serves as the step for want of one."""
    return not columns.is_bookkeeping(name)


def _wandb_step(names: list[str]) -> str | None:
    return next((name for name in names if columns.plain(name) == columns.WANDB_STEP), None)


def _may_be_step(table: Table, name: str) -> bool:
    if not is_stand_in(name):
        return True
    values = _text_steps(table, name)
    numbers = np.concatenate([table.frame.columns[name].typed.values, [v for v in values if isinstance(v, float)]])
    return bool(len(numbers)) and not any(isinstance(value, str) for value in values) and bool(is_whole(numbers).all())


def _column_steps(table: Table, name: str) -> Steps:
    column, values = table.frame.columns[name], _text_steps(table, name)
    is_readable = np.ones(len(table), bool)
    if values:
        is_readable[column.text.rows] = np.array([not isinstance(value, str) for value in values])[column.text.values]
    numbers = dense(table.converted(name, values), len(table))
    are_whole = is_whole(numbers)
    odd = np.flatnonzero(~are_whole & ~np.isnan(numbers))
    is_finite = np.isfinite(numbers)
    if len(odd) > 1 and np.count_nonzero(is_finite[odd]) * 3 >= np.count_nonzero(is_finite) > 0:
        # An axis such as a sparsity: its values are numbered in rising order, and land as a metric too.
        places = np.full(len(table), NO_STEP)
        places[is_finite] = np.unique(numbers[is_finite], return_inverse=True)[1]
        held = "fractions" if (numbers[is_finite] % 1).any() else "numbers too large to be steps"
        cause = f"column {name!r} holds {held}, so its values were numbered from 0 to give the steps"
        table.report(cause, remedy=f"To plot against its own values, give --x {name}.")
        return Steps(places, is_readable, name, is_numbered=True)
    if len(odd):
        is_readable[odd] = False
        cause = f"{numbers[odd[0]]:g} in column {name!r} is not a whole step; such rows ({len(odd):,}) were left out"
        table.report(cause, int(table.lines[odd[0]]), "Map `step` to another column in warehouse.toml.")
    steps = np.where(are_whole, numbers, 0).astype(np.int64)
    steps[~are_whole] = NO_STEP
    return Steps(steps, is_readable, name)


def _text_steps(table: Table, name: str) -> list[float | str | None]:
    values = table.whole_numbers(name)
    for place, text in enumerate(table.frame.columns[name].texts):
        if not isinstance(values[place], str):
            continue
        if worded := _WORDED_STEP.fullmatch(text[-300:]):
            values[place] = float(worded[1] or worded[2] or worded[3] or round(float(worded[4]) * 1000))
        else:
            values[place] = None if text.lower() in _FINAL else "is not a step, so its row was left out"
    return values


def is_whole(numbers: NDArray[np.float64]) -> NDArray[np.bool_]:
    return (np.abs(numbers) < _LARGEST) & (numbers == np.floor(numbers))
