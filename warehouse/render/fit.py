"""Decides how to fit a table to a width. Columns move or wrap; nothing is cut or shortened."""

from dataclasses import dataclass, field
from itertools import groupby

from warehouse.render.cells import MISSING, Column, display_width
from warehouse.render.wrap import narrowest

GAP = 2
_PROSE_WIDTH = 30  # text with spaces is a note once it is longer than this, and is never wrapped narrower
_MOST_LINES = 3  # of a wrapped name


@dataclass
class Plan:
    """Where each column goes."""

    grid: list[Column]
    widths: dict[str, int]
    heading: list[Column] = field(default_factory=list)  # the same in every row: said once, above the table
    sections: list[Column] = field(default_factory=list)  # said above each run of rows that share a value
    notes: list[Column] = field(default_factory=list)  # said under the row, or in a footnote

    @property
    def width(self) -> int:
        return sum(self.widths[column.name] + GAP for column in self.grid) - GAP + self.indent

    @property
    def indent(self) -> int:
        return GAP if self.sections else 0

    def move(self, column: Column, place: list[Column]) -> None:
        if len(self.grid) > 1:
            self.grid.remove(column)
            place.append(column)


def fit(columns: list[Column], width: int) -> Plan | None:
    """The first arrangement that fits, trying the mildest changes first. None if no table can."""
    plan = Plan(list(columns), {column.name: max(display_width(column.name), _widest(column)) for column in columns})
    for change in (_lift_constant_text, _move_notes, _make_sections, _lift_constants, _wrap_headers, _wrap_names):
        if plan.width > width:
            change(plan, width)
    return plan if plan.width <= width else None


def _widest(column: Column) -> int:
    return max(map(display_width, column.cells))


def _is_constant(column: Column) -> bool:
    return len(set(column.cells)) == 1


def _is_prose(column: Column) -> bool:
    return not column.is_number and any(len(text) > _PROSE_WIDTH and " " in text for text in column.cells)


def _lift_constant_text(plan: Plan, width: int) -> None:
    for column in list(plan.grid):
        if not column.is_number and _is_constant(column) and not (_is_prose(column) and len(column.cells) == 1):
            plan.move(column, plan.heading)


def _lift_constants(plan: Plan, width: int) -> None:
    for column in list(plan.grid):
        if plan.width > width and _is_constant(column) and len(column.cells) > 1:
            plan.move(column, plan.heading)


def _move_notes(plan: Plan, width: int) -> None:
    """Wrap prose where it stands if there is room, and else take it out of the grid."""
    for column in reversed([column for column in plan.grid if _is_prose(column) and column is not plan.grid[0]]):
        room = plan.widths[column.name] - (plan.width - width)
        if plan.width <= width:
            return
        if room >= max(_PROSE_WIDTH, _widest(column) // 4, *map(narrowest, {column.name, *column.cells})):
            plan.widths[column.name] = room
        else:
            plan.move(column, plan.notes)


def _make_sections(plan: Plan, width: int) -> None:
    for column in [column for column in plan.grid if not column.is_number][:3]:
        keys = zip(*(section.cells for section in (*plan.sections, column)), strict=True)
        is_worth_a_line = sum(1 for _ in groupby(keys)) <= 0.6 * len(column.cells) and _widest(column) > 8
        if plan.width > width and is_worth_a_line and len(plan.sections) < 2:
            plan.move(column, plan.sections)


def _wrap_headers(plan: Plan, width: int) -> None:
    least = {column.name: max(narrowest(column.name), _widest(column)) for column in plan.grid}
    for name in sorted(least, key=lambda name: least[name] - plan.widths[name]):
        if plan.width > width:
            plan.widths[name] = min(plan.widths[name], least[name])


def _wrap_names(plan: Plan, width: int) -> None:
    least = {
        column.name: max(12, _widest(column) // _MOST_LINES, *map(narrowest, {column.name, *column.cells} - {MISSING}))
        for column in plan.grid
        if not column.is_number
    }
    while plan.width > width and (loose := [name for name in least if plan.widths[name] > least[name]]):
        widest = max(loose, key=plan.widths.__getitem__)
        plan.widths[widest] -= max(1, min(plan.width - width, plan.widths[widest] - least[widest]) // 8)
