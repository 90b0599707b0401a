"""Decides how to fit a table to a width. Columns move or wrap; nothing is cut or shortened."""

from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

from warehouse.outputs.render.cells import MISSING, Column, display_width
from warehouse.outputs.render.wrap import narrowest

GAP = 2
_PROSE_WIDTH = 30  # text with spaces is a note once it is longer than this, and is never wrapped narrower
_MOST_LINES = 3  # of a typical wrapped name


@dataclass(eq=False)
class Slot:
    """A column in the grid, and the width that it has been given."""

    column: Column
    width: int = 0

    def __post_init__(self) -> None:
        self.cell_widths = sorted(map(display_width, self.column.cells))
        self.widest = self.cell_widths[-1]
        self.typical = self.cell_widths[len(self.cell_widths) * 9 // 10]
        self.texts = set(self.column.cells)
        self.width = max(self.widest, display_width(self.column.name))

    @cached_property
    def narrowest(self) -> int:
        return max(map(narrowest, {self.column.name, *self.texts}))

    @cached_property
    def is_prose(self) -> bool:
        texts = self.texts - {MISSING}
        return self.widest > _PROSE_WIDTH and 2 * sum(" " in text for text in texts) >= len(texts)


@dataclass
class Plan:
    """Where each column goes."""

    grid: list[Slot]
    room: int
    heading: list[Column] = field(default_factory=list)  # the same in every row: said once, above the table
    sections: list[Column] = field(default_factory=list)  # said above each run of rows that share a value
    notes: list[Column] = field(default_factory=list)  # said under the row, or in a footnote

    @property
    def excess(self) -> int:
        return sum(slot.width + GAP for slot in self.grid) - GAP + self.indent - self.room

    @property
    def indent(self) -> int:
        return GAP if self.sections else 0

    @property
    def text_slots(self) -> list[Slot]:
        return [slot for slot in self.grid if not slot.column.is_number]

    @property
    def wraps_names(self) -> bool:
        return any(slot.width < slot.typical and not slot.is_prose for slot in self.grid)

    @property
    def detail_slots(self) -> list[Slot]:
        """What comes before the first number names the row, and has to stay with it. These are the rest."""
        return self.grid[next((at for at, slot in enumerate(self.grid) if slot.column.is_number), 1) :]

    def move(self, slot: Slot, place: list[Column]) -> None:
        if len(self.grid) > 1:
            self.grid.remove(slot)
            place.append(slot.column)


def fit(columns: list[Column], width: int) -> Plan | None:
    """The first arrangement that fits, trying the mildest changes first. None if no table can."""
    plan = Plan([Slot(column) for column in columns], width)
    changes = (_lift_constant_text, _wrap_long_headers, _wrap_outliers, _move_notes, _make_sections)
    for change in (*changes, _lift_constants, _move_rare_remarks, _wrap_headers, _wrap_names):
        if plan.excess > 0:
            change(plan)
    if plan.excess > 0:
        return None
    _give_back_room(plan)
    return plan


def _lift_constant_text(plan: Plan) -> None:
    for slot in plan.text_slots:
        if len(slot.texts) == 1 and not (slot.is_prose and slot is plan.grid[-1]):
            plan.move(slot, plan.heading)


def _lift_constants(plan: Plan) -> None:
    for slot in list(plan.grid):
        if plan.excess > 0 and len(slot.texts) == 1 and len(slot.column.cells) > 1:
            plan.move(slot, plan.heading)


def _wrap_headers(plan: Plan, least_saving: int = 1) -> None:
    savings = {slot: slot.width - max(narrowest(slot.column.name), slot.widest) for slot in plan.grid}
    for slot in sorted(savings, key=savings.__getitem__, reverse=True):
        if plan.excess > 0 and savings[slot] >= least_saving:
            slot.width -= savings[slot]


def _wrap_long_headers(plan: Plan) -> None:
    _wrap_headers(plan, least_saving=4)


def _wrap_outliers(plan: Plan) -> None:
    """A few long values should not decide the layout of all the rest."""
    for slot in plan.text_slots:
        if not slot.is_prose and slot.widest > 1.5 * slot.typical:
            slot.width = min(slot.width, max(slot.typical, slot.narrowest, _PROSE_WIDTH))


def _move_notes(plan: Plan) -> None:
    """Wrap prose where it stands if there is room, and else take it out of the grid."""
    for slot in [slot for slot in reversed(plan.detail_slots) if slot.is_prose]:
        if plan.excess <= 0:
            return
        if slot.width - plan.excess >= max(_PROSE_WIDTH, slot.typical // _MOST_LINES, slot.narrowest):
            slot.width -= plan.excess
        elif len(slot.texts) == 1 and len(slot.column.cells) > 1:
            plan.move(slot, plan.heading)
        else:
            plan.move(slot, plan.notes)


def _move_rare_remarks(plan: Plan) -> None:
    """Text that few rows have is not worth the width that names would give up for it."""
    for slot in plan.detail_slots:
        is_rare = 2 * slot.column.cells.count(MISSING) > len(slot.column.cells)
        if plan.excess > 0 and is_rare and not slot.column.is_number:
            plan.move(slot, plan.notes)


def _make_sections(plan: Plan) -> None:
    remarks = [slot for slot in plan.detail_slots if MISSING in slot.texts]
    for slot in plan.text_slots[:3]:
        keys = zip(*(column.cells for column in (*plan.sections, slot.column)), strict=True)
        if plan.excess <= 0 or sum(1 for _ in groupby(keys)) > 0.6 * len(slot.column.cells):
            return
        plan.move(slot, plan.notes if slot in remarks else plan.sections)


def _wrap_names(plan: Plan) -> None:
    """Narrow the text columns a character at a time, wherever that breaks the fewest cells."""
    least = {slot: max(12, slot.typical // _MOST_LINES, slot.narrowest) for slot in plan.text_slots}
    for slot in least:
        slot.width = min(slot.width, plan.room)

    def cost(slot: Slot) -> tuple[int, int]:
        return len(slot.cell_widths) - bisect_left(slot.cell_widths, slot.width), -slot.width

    while plan.excess > 0 and (loose := [slot for slot in least if slot.width > least[slot]]):
        min(loose, key=cost).width -= 1


def _give_back_room(plan: Plan) -> None:
    """A later change may have freed the room that an earlier one was after."""
    for slot in plan.grid:
        wanted = display_width(slot.column.name) - slot.width
        slot.width += wanted if 0 < wanted <= -plan.excess else 0
    for slot in plan.grid:
        slot.width += max(0, min(slot.widest - slot.width, -plan.excess))
