"""A JSON document, less what holds no results, as a tree of parts."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from warehouse.ingest.readers.tables import vocabulary

# The name of a number that has no key of its own, such as the 0.5 in `{"seed1": 0.5}`.
VALUE = "value"


@dataclass
class Part:
    """One object or list.

    Attributes:
        key: The key that it lies under.
        cells: Its own numbers and texts.
        settings: Its config, with nested keys joined by dots.
        curve: Rows that each have a step.
        examples: Its lists of per-example results, by key.
        is_row: Whether it starts a row of its own. If not, its numbers join the row above, under its key.
        is_run: Whether it says which run it is, or its curve's rows do.
        is_arm: Whether its key names an arm, though it has no seed of its own.
        is_numbered: Whether places in an array stood in for the steps of its curve, or the seeds of its parts.
    """

    key: str = ""
    cells: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    parts: list["Part"] = field(default_factory=list)
    curve: list[dict[str, Any]] = field(default_factory=list)
    examples: dict[str, Any] = field(default_factory=dict)
    is_row: bool = False
    is_run: bool = False
    is_arm: bool = False
    is_numbered: bool = False

    @cached_property
    def measures(self) -> set[str]:
        """The names of the numbers in it and below it. Ask only once it is complete."""
        return set(self.own_measures()).union(*(part.measures for part in self.parts))

    @cached_property
    def measures_of_runs(self) -> set[str]:
        """`measures`, less those that lie beside the runs, such as their mean."""
        return self.measures if self.is_run else set().union(*(part.measures_of_runs for part in self.parts))

    @cached_property
    def holds_runs(self) -> bool:
        return bool(self.measures) and (self.is_run or any(part.holds_runs for part in self.parts))

    @cached_property
    def holds_rows(self) -> bool:
        return bool(self.curve) or any(part.measures and (part.is_row or part.holds_rows) for part in self.parts)

    def own_measures(self) -> Iterator[str]:
        for cells in (self.cells, *self.curve[:1], *self.curve[-1:]):
            for name, cell in cells.items():
                if (is_number(cell) or isinstance(cell, dict)) and vocabulary.may_be_measure(name):
                    yield name

    def has_own_score(self) -> bool:
        return any(is_number(cell) and vocabulary.is_metric(name) for name, cell in self.cells.items())


def is_number(value: Any) -> bool:
    return type(value) is float or (type(value) is int and abs(value) < 1e308)
