"""The table for a terminal."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, zip_longest

from warehouse.outputs.render.cells import MISSING, Column, display_width, pages
from warehouse.outputs.render.fit import GAP, Plan, Slot, fit
from warehouse.outputs.render.wrap import hanging, wrap
from warehouse.query.result import Result
from warehouse.text import printable


def table_text(result: Result, width: int) -> Iterator[str]:
    """A long result comes as several tables, each fitted to its own rows, so that it streams."""
    if result.columns == ["explain_key", "explain_value"]:  # a query plan is drawn already
        yield from (printable(row["explain_value"]) + "\n" for row in result.to_dicts())
        return
    optional, passages = (result.query.optional, result.query.passages) if result.query else ((), ())
    for number, page in enumerate(pages(result, result.table_columns)):
        columns = [
            each for each in page if each.name not in optional + passages or set(each.cells) != {MISSING}
        ] or page
        has_passages = any(column.name in passages for column in columns)
        lines = _with_passages(columns, passages, width) if has_passages else table_lines(columns, width)
        yield "\n" * bool(number) + "".join(f"{line}\n" for line in lines)


def table_lines(columns: list[Column], width: int) -> Iterator[str]:
    plan = fit(columns, width)
    if plan and plan.grid[-1].column.is_number and (marks := _footnotes(plan).values()):
        # A number fills its line to the end, so a footnote's mark needs room of its own.
        plan = fit(columns, width - 1 - max(map(len, marks))) or plan
    if plan and plan.sections and plan.wraps_names:
        return _table_for_each(plan.sections[0], columns, width)
    return _grid(plan, width) if plan else _records(columns, width)


def _table_for_each(section: Column, columns: list[Column], width: int) -> Iterator[str]:
    """Unlike projects fit better apart: each has its own constant columns, and its own longest name."""
    start = 0
    for title, rows in groupby(section.cells):
        end = start + sum(1 for _ in rows)
        if start:
            yield ""
        yield from hanging(f"{section.name}: ", title, width)
        part = [replace(column, cells=column.cells[start:end]) for column in columns if column is not section]
        yield from table_lines([column for column in part if set(column.cells) != {MISSING}] or part, width)
        start = end


def _heading(columns: list[Column], width: int) -> list[str]:
    facts = [(f"{column.name}: ", column.cells[0]) for column in columns if column.cells[0] != MISSING]
    if empty := [column.name for column in columns if column.cells[0] == MISSING]:
        facts.append(("no value in: ", ", ".join(empty)))
    lines: list[str] = []
    has_room = False
    for label, text in facts:
        if has_room and display_width(f"{lines[-1]}   {label}{text}") <= width:
            lines[-1] += f"   {label}{text}"
        else:
            wrapped = hanging(label, text, width)
            lines += wrapped
            has_room = len(wrapped) == 1
    return [*lines, ""] if lines else []


def _row(plan: Plan, cells: Iterable[str], *, is_header: bool = False) -> list[str]:
    wrapped = [wrap(text, slot.width) for slot, text in zip(plan.grid, cells, strict=True)]
    if is_header:
        wrapped = [[""] * (max(map(len, wrapped)) - len(lines)) + lines for lines in wrapped]
    return [
        " " * plan.indent + (" " * GAP).join(map(_padded, plan.grid, line)).rstrip()
        for line in zip_longest(*wrapped, fillvalue="")
    ]


def _padded(slot: Slot, text: str) -> str:
    padding = " " * (slot.width - display_width(text))
    return padding + text if slot.column.is_number else text + padding


def _section_titles(plan: Plan, row: int, width: int) -> Iterator[str]:
    has_changed = False
    for column in plan.sections:
        if has_changed or row == 0 or column.cells[row] != column.cells[row - 1]:
            if row and not has_changed:
                yield ""
            has_changed = True
            yield from hanging(f"{column.name}: ", column.cells[row], width)


def _footnotes(plan: Plan) -> dict[tuple[str, str], str]:
    """The mark of each long note that would otherwise be printed more than twice."""
    uses = Counter((column.name, text) for column in plan.notes for text in column.cells if text != MISSING)
    repeated = [note for note, n in uses.items() if n > 2 and len(note[1]) > 30]
    return {note: f"[{number}]" for number, note in enumerate(repeated, 1)}


def _grid(plan: Plan, width: int) -> Iterator[str]:
    yield from _heading(plan.heading, width)
    yield from _row(plan, (slot.column.name for slot in plan.grid), is_header=True)
    yield from _row(plan, ("-" * slot.width for slot in plan.grid))
    footnotes = _footnotes(plan)
    for row, cells in enumerate(zip(*(slot.column.cells for slot in plan.grid), strict=True)):
        yield from _section_titles(plan, row, width)
        lines = _row(plan, cells)
        for name, text in ((column.name, column.cells[row]) for column in reversed(plan.notes)):
            mark = footnotes.get((name, text))
            free = [at for at, line in enumerate(lines) if mark and display_width(f"{line} {mark}") <= width]
            if free:
                lines[free[0]] += f" {mark}"
            elif text != MISSING:
                lines += hanging(" " * (plan.indent + GAP) + f"{name}: ", mark or text, width)
        yield from lines
    if footnotes:
        yield ""
    for (name, text), mark in footnotes.items():
        yield from hanging(f"{mark} {name}: ", text, width)


def _records(columns: list[Column], width: int) -> Iterator[str]:
    """A block of lines for each row."""
    constant = [column for column in columns if len(column.cells) > 1 and len(set(column.cells)) == 1]
    varying = [column for column in columns if column not in constant]
    if varying:
        yield from _heading(constant, width)
        columns = varying
    label_width = min(max(display_width(column.name) for column in columns), width // 2)
    for row in range(len(columns[0].cells)):
        if row:
            yield ""
        for column in columns:
            padding = " " * (max(0, label_width - display_width(column.name)) + GAP)
            yield from hanging(column.name + padding, column.cells[row], width)


def _with_passages(columns: list[Column], passages: tuple[str, ...], width: int) -> Iterator[str]:
    """A block for each row, with its long texts under its other values. What all rows share comes first, once."""
    shared = [column for column in columns if len(set(column.cells)) == 1]
    varying = [column for column in columns if column not in shared]
    blocks = [(shared, 0), *((varying, row) for row in range(len(columns[0].cells)))]
    for number, (own, row) in enumerate(block for block in blocks if block[0]):
        present = [column for column in own if column.cells[row] != MISSING]
        facts = [replace(column, cells=[column.cells[row]]) for column in present if column.name not in passages]
        if number:
            yield ""
        yield from _heading(facts, width)[:-1]
        for column in present:
            if column.name in passages:
                yield f"{column.name}:"
                yield from _quoted(str(column.values[row] if column.values else column.cells[row]), width)


def _quoted(text: str, width: int) -> Iterator[str]:
    """The text on its own lines. The bar keeps a model's words from passing for ours."""
    for line in printable(text.replace("\r\n", "\n")).expandtabs(4).splitlines():
        indent = " " * min(len(line) - len(line.lstrip(" ")), width // 2)
        yield from (f"  | {part}".rstrip() for part in hanging(indent, line[len(indent) :], width - 4))
