"""Turns a table's layout into logs and their points."""

from collections.abc import Callable, Iterator

import numpy as np

from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.facts import Facts
from warehouse.ingest.lake.series import NO_STEP
from warehouse.ingest.log import RUNTIME, TIMESTAMP, Kind, Log
from warehouse.ingest.parsing.frame import Cells, Ints
from warehouse.ingest.parsing.workbook import SHEET
from warehouse.ingest.readers import columns
from warehouse.ingest.readers.tables import grouping, vocabulary
from warehouse.ingest.readers.tables.document_rows import KEY, PLACE
from warehouse.ingest.readers.tables.layout import Layout

# Unix seconds lie between these; above, a clock counts in smaller units, and below, from the start of the run.
_EARLIEST, _LATEST = 1e8, 1e11


def land_layout(layout: Layout, facts: Facts, kind: Kind, order: Ints | None = None) -> dict[int, Log]:
    """Returns each group's log. `order` stands in for the rows' lines, where those are not the order of writing."""
    table = layout.table
    logs = _logs(layout, facts, kind)
    prefixes = layout.prefixes()
    series = grouping.combined(layout.groups, *(labels.codes for labels in prefixes))
    firsts = grouping.first_rows(series)
    paths = [[text for labels in prefixes if (text := labels.at(row))] for row in firsts]
    lines, is_whole = table.lines if order is None else order, bool(layout.is_kept.all())
    # Columns with the same rows share one copy of their lines and steps, which keeps a large table's memory down.
    last_rows, parts = None, []
    for key, cells, is_clock in _columns(layout):
        rows, values = cells if is_whole else (part[layout.is_kept[cells.rows]] for part in cells)
        if last_rows is None or not np.array_equal(rows, last_rows):
            last_rows, parts = rows, list(_by_series(rows, series, lines, layout.steps.values))
        for number, places, own_lines, own_steps in parts:
            name = key if is_clock else "/".join([*paths[number], key] if key else paths[number])
            logs[layout.groups[firsts[number]]].add_column(name, own_lines, own_steps, values[places])
    for name in layout.words():
        if not columns.is_bookkeeping(name):
            table.report_if_nearly_numbers(name)
    if not any(log.points for log in logs.values()):
        if len(table) and table.frame.problems:
            first = table.frame.problems[0]
            place = f"line {first.line}: " if first.line else ""
            raise UnreadableError(f"no number in it could be read ({place}{first.cause}). {first.remedy or ''}".strip())
        table.report("it has no rows" if not len(table) else "it holds no numbers")
    for cause, remedy in layout.guesses if kind != "summary" else ():
        table.report(cause, remedy=remedy)
    table.pass_on_problems(facts)
    return logs


def _by_series(rows: Ints, series: Ints, lines: Ints, steps: Ints) -> Iterator[tuple[int, Ints | slice, Ints, Ints]]:
    """Each series that the rows belong to, with its places among them, its lines and its steps."""
    is_every_row = len(rows) == len(series)
    for number, places in grouping.places_by_group(series if is_every_row else series[rows]):
        own = places if is_every_row else rows[places]
        yield number, places, lines[own], steps[own]


def _logs(layout: Layout, facts: Facts, kind: Kind) -> dict[int, Log]:
    kept = np.flatnonzero(layout.is_kept)
    runs = [kept[places] for _, places in grouping.places_by_group(layout.groups[kept])]
    identity, logs = layout.identity, {}
    is_table = kind in ("table", "summary")
    is_table_row = len(runs) > 1 or (is_table and bool(identity.names.keys() & {"arm", "run"}))
    for rows in sorted(runs, key=lambda rows: rows[0]):
        log = Log(kind, is_append_order=not is_table, is_table_row=is_table_row, step_basis=layout.step_basis)
        log.holds_repeats = layout.repeat is not None
        identity.describe(log, int(rows[0]), int(layout.table.lines[rows[0]]))
        if "run" in identity.names and len(np.unique(identity.names["run"].codes[rows])) > 1:
            log.name = None
        if layout.planned_steps is not None and (stated := layout.planned_steps[rows]).max() > 0:
            log.planned_steps = int(stated[stated > 0][-1])
            log.status = "finished" if layout.steps.values[rows].max() >= log.planned_steps else None
        logs[int(layout.groups[rows[0]])] = facts.add_log(log)
    return logs


def _columns(layout: Layout) -> Iterator[tuple[str, Cells, bool]]:
    """Each key with its cells, and whether it is a clock. A long table's value column adds nothing to the key."""
    spelling = _spelling(layout.table.names)
    for name in layout.measures():
        yield "" if name == layout.roles.single.get("value") else spelling(name), layout.table.numbers(name), False
    has_step = layout.steps.values != NO_STEP
    seen = set()
    for name, clock in sorted(layout.roles.clocks.items(), key=lambda pair: not pair[0].startswith("_")):
        if clock in seen or not has_step.any():
            continue
        rows, values = layout.table.seconds(name)
        is_usable = has_step[rows] & np.isfinite(values)
        if not is_usable.any():
            continue
        rows, values = rows[is_usable], values[is_usable]
        while clock == TIMESTAMP and values.min() > _LATEST:
            values = values / 1000
        clock = RUNTIME if values.max() < _EARLIEST and columns.plain(name) != TIMESTAMP else clock
        if clock not in seen:
            seen.add(clock)
            yield clock, Cells(rows, values), True


def _spelling(names: list[str]) -> Callable[[str], str]:
    """Keys land as logged, unless the whole header was restyled, as `STEP, LOSS` or `Step, Loss` was."""
    names = [name for name in names if name not in (SHEET, KEY, PLACE)]
    is_restyled = any(
        all(name == style(name) for name in names) for style in (str.upper, str.title, str.capitalize)
    ) and any(vocabulary.is_known(name) and name != name.lower() for name in names)
    return (lambda name: name.lower().replace(" ", "_")) if is_restyled else str
