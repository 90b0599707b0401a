"""A result laid out as a grid for a terminal: one column's values across, another's down."""

from collections.abc import Iterator
from itertools import groupby

from warehouse.outputs.render.cells import MISSING, Column, cell, display_width
from warehouse.outputs.render.fit import GAP
from warehouse.outputs.render.rows import Row, numbers_first
from warehouse.outputs.render.table import table_lines
from warehouse.outputs.render.wrap import hanging
from warehouse.query.header import Grid
from warehouse.query.result import Result

Rows = list[Row]


def grid_text(result: Result, grid: Grid, width: int) -> Iterator[str]:
    """A grid for each run of rows that share the title's columns, with the notes of its cells below."""
    sections = groupby(result.to_dicts(), lambda row: [(name, row[name]) for name in grid.title])
    for number, (title, section) in enumerate(sections):
        rows = list(section)
        lines = [
            line for name, value in title if value is not None for line in hanging(f"{name}: ", cell(value), width)
        ]
        for part in _side_by_side(_columns(rows, grid), width):
            lines += ["", *table_lines(part, width)]
        lines += _notes(rows, grid, width)
        yield "\n" * bool(number) + "".join(f"{line}\n" for line in lines)


def _in_order(rows: Rows, name: str) -> list[str]:
    return sorted({cell(row[name]) for row in rows}, key=numbers_first)


def _columns(rows: Rows, grid: Grid) -> list[Column]:
    cells: dict[tuple[str, str], list[str]] = {}
    for row in rows:
        cells.setdefault((cell(row[grid.across]), cell(row[grid.down])), []).append(cell(row[grid.cell]))
    downs = _in_order(rows, grid.down)
    columns = [
        Column(across, [" | ".join(cells.get((across, down), [MISSING])) for down in downs], is_number=False)
        for across in _in_order(rows, grid.across)
    ]
    if downs == [MISSING]:
        names, texts = [column.name for column in columns], [column.cells[0] for column in columns]
        return [Column(grid.across, names, is_number=False), Column(grid.cell, texts, is_number=False)]
    return [Column(f"{grid.down} \\ {grid.across}", downs, is_number=False), *columns]


def _side_by_side(columns: list[Column], width: int) -> list[list[Column]]:
    """The grid cut into parts that fit the width, each with the first column."""
    parts = [columns[:2]]
    for column in columns[2:]:
        widths = [max(map(display_width, [each.name, *each.cells])) + GAP for each in (*parts[-1], column)]
        if sum(widths) - GAP > width:
            parts.append(columns[:1])
        parts[-1].append(column)
    return parts


def _note_texts(row: Row) -> list[str]:
    """A query of the user's own may have `note` and no `notes`."""
    texts = [note["text"] for note in row["notes"]] if "notes" in row else [row.get("note")]
    return [cell(text) for text in texts if text]


def _notes(rows: Rows, grid: Grid, width: int) -> list[str]:
    """Each cell's note, with the notes that all cells share said once."""
    notes = list(map(_note_texts, rows))
    shared = [text for text in notes[0] if len(rows) > 1 and all(text in note for note in notes)]
    lines = hanging("all cells: ", "; ".join(shared), width) if shared else []
    for row, note in zip(rows, notes, strict=True):
        place = ", ".join(f"{name}={cell(row[name])}" for name in (grid.across, grid.down) if row[name] is not None)
        if own := [text for text in note if text not in shared]:
            lines += hanging(f"{place or MISSING}: ", "; ".join(own), width)
    return ["", *lines] if lines else []
