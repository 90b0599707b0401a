"""Keeps a home-made file's content in the lake's table `cells`, so that it can be read again with the file gone.

Objects are kept a leaf at a time, so that the filter of secrets sees each value with its key. A flat table is kept a
column at a time. A column whose every number became a point is not kept twice: it is put together from the points.
"""

import json
import operator
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from warehouse.ingest import limits
from warehouse.ingest.columns import plain
from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.facts import Facts
from warehouse.ingest.lake.reading import Reading
from warehouse.ingest.lake.schema import TABLES, columns_of, from_rows
from warehouse.ingest.lake.secrets import REDACTED, is_secret, redact, without_secrets
from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.content import Content
from warehouse.ingest.layouts.layout import Layout
from warehouse.ingest.layouts.runs import Runs
from warehouse.ingest.layouts.table import Table
from warehouse.ingest.layouts.walk import VALUE
from warehouse.ingest.parsing.frame import Column, Frame, FrameBuilder, Ints, Problem
from warehouse.ingest.parsing.numbers import is_number
from warehouse.ingest.readers.home_made.opening import label_test
from warehouse.ingest.readers.samples.fields import names_for

Cell = dict[str, Any]
Items = list[tuple[int, Any]]

_SCHEMA = TABLES["cells"]
_MOST_UNPACKED_BYTES, _MOST_BUNDLED_BYTES = 16 * 1024, 256 * 1024
_FRAME_SETTINGS = ("lost_lines", "decimal_mark", "stated_mark", "delimiter")
# The fields that say what the field `value` beside them is.
_VALUE_NAMES = ("key", "name", "param", "parameter", "setting")
# `name: text`, `name=text` or `name ..... text`, where the text is no number.
_PRINTED_SETTING = re.compile(
    r"""(?<![\w.-])([\w-]++(?:\.[\w-]++)*+)(['"]? *+(?:[:=]|\.{3,}+) *+['"]?)(?![-+.\deE]++(?!\w))([^\s,'"]++)"""
)


def land(content: Content, facts: Facts, runs: Runs | None = None) -> None:
    """The first item is a header, which says how the rest are put together."""
    is_flat = content.read_items is None or _is_read_as_it_lies(content, runs)
    items = [] if is_flat else content.items
    frame = content.table.frame if is_flat else content.notes
    header = {name: getattr(frame, name) for name in _FRAME_SETTINGS}
    header |= {"syntax": content.syntax, "is_flat": is_flat}
    header["problems"] = list(map(list, content.own_problems if is_flat else frame.problems))
    if content.syntax == "text":
        items = [(1, _whole_text(items))]
    prose = () if facts.keeps_text else (*names_for("prompt"), *names_for("response"), *names_for("answer"))
    leaves = [
        {"load_id": facts.load_id, "item": number, "line": line, **leaf}
        for number, (line, item) in enumerate([(0, header), *items])
        for leaf in _leaves(item, prose)
    ]
    numbers = list(_numbers(content.table, _held_by_points(runs, content), facts.load_id)) if is_flat else []
    texts = list(_text_columns(content.table, facts.load_id, prose)) if is_flat else []
    size = 8 * sum(len(cell["rows"]) + len(cell.get("numbers", ())) for cell in numbers) if is_flat else content.size
    if not texts and size <= _MOST_UNPACKED_BYTES:
        lists = ({key: cell[key].tolist() for key in cell.keys() & {"rows", "numbers"}} for cell in numbers)
        facts.columns["cells"] = columns_of("cells", [*leaves, *map(operator.or_, numbers, lists)])
        return
    cells = pa.concat_tables([from_rows("cells", [*leaves, *numbers]), *texts]).combine_chunks()
    if cells.get_total_buffer_size() <= _MOST_BUNDLED_BYTES:
        facts.add_table("cells", cells)
    else:
        facts.files.write("cells", cells)
        facts.files.n_rows -= len(cells)  # Cells are no part of what the file is said to have given.


def restore(reading: Reading, layout: Layout) -> Content:
    cells = pa.concat_tables(reading.batches("cells"))
    n_leaves = len(cells) - cells["line"].null_count
    (_, header), *items = _items(cells.slice(0, n_leaves).to_pylist())
    if header["syntax"] == "text":
        lines = re.findall(r"[^\n]*\n|[^\n]+", items[0][1])
        items = [(number, line) for number, line in enumerate(lines, 1) if line != "\n"]

    def as_it_was(frame: Frame) -> Frame:
        vars(frame).update({name: header[name] for name in _FRAME_SETTINGS})
        frame.problems = [Problem(*problem) for problem in header["problems"]]
        frame.n_problems = len(frame.problems)
        return frame

    def read_items(notes: Frame) -> Items:
        as_it_was(notes)
        return items

    content = Content(reading.load["path"], header["syntax"], reading.load["size"], label_test(layout))
    if header["is_flat"]:
        content.read_frame = lambda: as_it_was(_frame(cells.slice(n_leaves), reading))
    else:
        content.read_items = read_items
    return content


def _whole_text(lines: Items) -> str:
    """A log as one text, since a secret may run over several lines. Its settings are judged by their names too."""
    numbers = [0, *(number for number, _ in lines)]
    text = "".join("\n" * (number - last - 1) + line for last, (number, line) in zip(numbers, lines, strict=False))
    text = redact(text)
    settings = list({(key, value) for key, _, value in _PRINTED_SETTING.findall(text)})
    pairs = from_rows("cells", [{"key": key, "value": value} for key, value in settings])
    cleaned = without_secrets(pairs.select(["key", "value"]))["value"].to_pylist()
    if not (secret := {setting for setting, value in zip(settings, cleaned, strict=True) if value == REDACTED}):
        return text
    return _PRINTED_SETTING.sub(lambda it: it[1] + it[2] + REDACTED if (it[1], it[3]) in secret else it[0], text)


def _is_prose(name: str, prose: tuple[str, ...]) -> bool:
    return bool(prose) and any(plain(part) in prose for part in re.split("[./]", name))


def _leaves(value: Any, prose: tuple[str, ...], place: tuple[str, ...] = (), key: str = "") -> Iterator[Cell]:
    """In `place`, a key starts with a dot, and a place in an array with `#`. A key with `*` is of each object there.

    `key` is what the value is called. Text under a key that is in `prose` is left out.
    """
    if len(place) > limits.NESTING_DEPTH:
        raise UnreadableError(f"it is nested over {limits.NESTING_DEPTH} levels deep")
    if type(value) is float:
        yield {"place": place, "numbers": (value,)}
    elif isinstance(value, str):
        yield {"place": place, "key": key, "value": "" if _is_prose(key, prose) else value, "is_text": True}
    elif isinstance(value, dict) and value:
        for name, item in value.items():
            called = value.get(words.find(map(str, value), _VALUE_NAMES), name) if name == VALUE else name
            yield from _leaves(item, prose, (*place, f".{name}"), f"{key}.{called}".removeprefix("."))
    elif isinstance(value, list) and _are_rows_of_numbers(value):
        for name in value[0]:
            yield from _leaves([row[name] for row in value], prose, (*place, f"*{name}"), f"{key}.{name}")
    elif isinstance(value, list) and not _are_numbers(value):
        for number, item in enumerate(value):
            # In a command line, a value is called by the flag before it.
            flag = value[number - 1] if number and isinstance(value[number - 1], str) else ""
            yield from _leaves(item, prose, (*place, f"#{number}"), flag if flag.startswith("--") else key)
    else:
        yield {"place": place, "key": key, "value": json.dumps(value, default=str), "is_text": False}


def _are_numbers(values: Iterable[Any]) -> bool:
    return set(map(type, values)) <= {int, float}


def _are_rows_of_numbers(items: list[Any]) -> bool:
    if set(map(type, items)) != {dict} or len(set(map(tuple, items))) > 1 or not items[0]:
        return False
    return _are_numbers(chain.from_iterable(map(dict.values, items)))


def _items(leaves: Iterable[Cell]) -> Items:
    roots: dict[int, tuple[int, dict[str, Any]]] = {}
    for leaf in leaves:
        holder: Any = roots.setdefault(leaf["item"], (leaf["line"], {}))[1]
        key: str | int = ""
        for part in leaf["place"]:
            holder = _put(holder, key, {} if part.startswith(".") else [])
            key = int(part[1:]) if part.startswith("#") else part[1:]
        if isinstance(holder, list) and isinstance(key, str):
            for number, value in enumerate([] if REDACTED in leaf["value"] else _value_of(leaf)):
                _put(holder, number, {})[key] = value
        else:
            _put(holder, key, _value_of(leaf))
    return [(line, root[""]) for line, root in roots.values()]


def _value_of(leaf: Cell) -> Any:
    if leaf["numbers"]:
        return leaf["numbers"][0]
    return leaf["value"] if leaf["is_text"] or REDACTED in leaf["value"] else json.loads(leaf["value"])


def _put(holder: Any, key: str | int, value: Any) -> Any:
    """What is at the key, which is this value if nothing was."""
    if isinstance(holder, dict):
        return holder.setdefault(key, value)
    if key == len(holder):
        holder.append(value)
    return holder[key]


def _is_read_as_it_lies(content: Content, runs: Runs | None) -> bool:
    if runs is None or runs.table.parents is not None or content.syntax == "object":
        return False
    return runs.table is content.table


def _held_by_points(runs: Runs | None, content: Content) -> set[str]:
    if runs is None or not _is_read_as_it_lies(content, runs):
        return set()
    if not runs.gives_points.all() or (np.diff(runs.table.lines) <= 0).any():
        return set()
    columns = runs.table.frame.columns
    return {name for name in runs.measures if not columns[name].texts and name not in runs.share_a_key}


def _numbers(table: Table, left_out: set[str], load_id: int) -> Iterator[Cell]:
    """First the columns' names with the rows' lines. Then the numbers of each column, whose place is its `item`."""
    lines = _stretches(table.lines, [len(table)])[0]
    yield {"load_id": load_id, "item": -1, "place": list(table.frame.columns), "rows": lines}
    for item, (name, (_, (rows, values), *_)) in enumerate(table.frame.columns.items()):
        if name not in left_out and len(rows):
            yield {"load_id": load_id, "item": item, "rows": _stretches(rows, [len(rows)])[0], "numbers": values}


def _text_columns(table: Table, load_id: int, prose: tuple[str, ...]) -> Iterator[pa.Table]:
    """A row for each distinct text of each column."""
    for item, (name, column) in enumerate(table.frame.columns.items()):
        if size := len(column.texts):
            ends = np.cumsum(np.bincount(column.text.values, minlength=size))
            bounds, offsets = _stretches(column.text.rows[np.argsort(column.text.values, kind="stable")], ends)
            given = {
                "load_id": np.full(size, load_id),
                "item": np.full(size, item),
                "key": _utf8([name.replace("/", ".")] * size),
                "value": _utf8([""] * size if _is_prose(name, prose) else _texts(column, table)),
                "rows": pa.ListArray.from_arrays(np.append(0, offsets).astype(np.int32), bounds),
            }
            yield pa.table([given.get(field.name, pa.nulls(size, field.type)) for field in _SCHEMA], _SCHEMA)


def _texts(column: Column, table: Table) -> list[str]:
    """In a table of names and values, a value is judged by the name on its row."""
    texts = list(column.texts)
    if plain(column.name) == VALUE and (label := words.find(table.names, _VALUE_NAMES)):
        names = table.labels(label)
        for name, code in set(zip(names.codes[column.text.rows].tolist(), column.text.values.tolist(), strict=True)):
            if name >= 0 and not is_number(texts[code]) and is_secret(names.texts[name], texts[code]):
                texts[code] = REDACTED
    return texts


def _stretches(rows: Ints, ends: Any) -> tuple[Ints, Ints]:
    """The first number and the length of each stretch that counts up, and where each part of the rows ends in those."""
    is_start = np.ones(len(rows) + 1, bool)
    is_start[1:-1] = np.diff(rows) != 1
    is_start[ends] = True
    starts = np.flatnonzero(is_start)
    return np.column_stack([rows[starts[:-1]], np.diff(starts)]).ravel(), 2 * np.searchsorted(starts, ends)


def _rows_in(stretches: pa.ChunkedArray) -> tuple[Ints, Ints]:
    """The rows that `_stretches` was given, and the part that each was in."""
    lists = stretches.combine_chunks()
    firsts, lengths = lists.flatten().to_numpy().reshape(-1, 2).T
    parts = np.repeat(np.arange(len(lists)), np.diff(lists.offsets.to_numpy()) // 2)
    rows = np.repeat(firsts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
    return rows, np.repeat(parts, lengths)


def _utf8(texts: list[str]) -> pa.Array:
    return pa.array([text.encode(errors="replace") for text in texts], pa.string())


def _frame(cells: pa.Table, reading: Reading) -> Frame:
    builder = FrameBuilder(lambda _: False)
    names, lines = cells["place"][0].as_py(), _rows_in(cells["rows"][:1])[0]
    builder.new_rows(lines)
    cells = cells.sort_by("item")
    edges = np.searchsorted(cells["item"].to_numpy(), np.arange(len(names) + 1))
    from_points = []
    for name, start, end in zip(names, edges, edges[1:], strict=False):
        own = cells.slice(start, end - start)
        if len(own) and own["numbers"][0].is_valid:
            builder.add_numbers(name, _rows_in(own["rows"][:1])[0], own["numbers"][0].values.to_numpy())
            own = own.slice(1)
        places, codes = _rows_in(own["rows"])
        order = np.argsort(places)
        builder.add_texts(name, places[order], own["value"].to_pylist(), codes[order])
        from_points += [name] if start == end else []
    for name, own_lines, values in _points(reading, from_points):
        # Points may have been added since the cells were written.
        is_held = own_lines <= lines[-1]
        builder.add_numbers(name, np.searchsorted(lines, own_lines[is_held]), values[is_held])
    return builder.finish()


def _points(reading: Reading, fields: list[str]) -> Iterator[tuple[str, Ints, Any]]:
    """Each field's points, in stretches that are in order of line."""
    series_of = defaultdict(list)
    for row in reading.rows("series", "series_number", "field"):
        series_of[row["field"]].append(row["series_number"])
    for points in reading.batches("points", ("series_number", "line", "value")):
        series, lines, values = (points[name].to_numpy() for name in ("series_number", "line", "value"))
        for field in fields:
            own = np.flatnonzero(np.isin(series, series_of[field]))
            own = own[np.argsort(lines[own])]
            yield field, lines[own], values[own]
