"""Finds the table, the objects or the document in a file, whatever its syntax."""

import csv
import io
import re
from collections.abc import Callable
from itertools import islice, pairwise, zip_longest
from typing import Any

from warehouse.ingest import limits
from warehouse.ingest.columns import plain
from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.content import Content
from warehouse.ingest.layouts.layout import FIELD_ROLES, Layout, Misfit, to_read_it
from warehouse.ingest.layouts.lines import Lines
from warehouse.ingest.layouts.name import read_alone
from warehouse.ingest.layouts.table import Table
from warehouse.ingest.layouts.walk import VALUE
from warehouse.ingest.parsing import documents, json_rows, named_values, pasted, python_literal
from warehouse.ingest.parsing.blocks import with_lf
from warehouse.ingest.parsing.dialect import Dialect, first_row
from warehouse.ingest.parsing.frame import Frame, FrameBuilder
from warehouse.ingest.parsing.json_text import TOO_DEEP, TooDeepError, loads
from warehouse.ingest.parsing.numbers import is_number
from warehouse.ingest.parsing.table_file import (
    SAMPLE_ROWS,
    Syntax,
    TableFile,
    delimited_table,
    open_table,
    stated_delimiter,
)
from warehouse.ingest.source import Source

Items = Callable[[Frame], json_rows.Numbered]

_ARRAY_START = re.compile(r"(?:\s*(?://|```).*\n)*\s*\[(?=\s*\{)")
_WRAPPED_ARRAY_START = re.compile(r'\s*\{\s*"\w{1,40}"\s*:\s*\[(?=\s*\{)')
_NUMBERS_START = re.compile(r"\s*\[[\s\[]*-?\d[\d.e+-]*\s*,")
_OBJECT_LINE = re.compile(r'^[ \t]*\{\s*"', re.MULTILINE)
_COLUMNS_START = re.compile(r'\s*\{\s*"[^"\n]{1,300}"\s*:\s*(?:\[|\{\s*"\d+"\s*:)')
_YAML_FRACTION = re.compile(r"[:-] +-?\d+\.\d")
_PRINTED = re.compile(
    r"%\|[^|\n]*\| *\d[^\s|]*/[^\s|]+ \[|(?i:(?:step|epoch|iter)[ :=\[]++\d.{0,80}?(?:loss|reward)[ :=]++-?\d)"
    r"|\| \w++/ ++\| ++\|"
)
_NUMBERED_COLUMNS = re.compile(r",0(?:,\d+)*\r?\n")
_NAMES_AND_NUMBERS = re.compile(r"(?:,0\s+|(?=(?s:.)*\.\d))(?:[^\W\d][^,\n]*+,-?\d[\d.e+-]*+(?:\s++|\Z))++")
_SEED_ROW = re.compile(r"^seed,\d", re.MULTILINE | re.IGNORECASE)
_LONGEST_SCORES = 1 << 15
_BARE_NUMBERS_START = re.compile(r"[ \t]*-?\d[-+\d.eE, \t]{0,200}\r?\n")


def table_file(source: Source) -> TableFile | None:
    """The table in a source, opened once for all the readers that ask."""
    return source.shared(_open)


def read_table(source: Source, is_label: Callable[[str], bool] = lambda _: False) -> Table:
    file = table_file(source)
    assert file is not None
    return Table(file.read(is_label))


def open_content(source: Source) -> Content | None:
    if (file := table_file(source)) is None:
        return None
    is_label = label_test(source.layout)
    read_frame = None if file.syntax == "object" else lambda: file.read(is_label)
    content = Content(source.path, file.syntax, source.size, is_label, read_frame, file.items)
    if file.syntax == "jsonl" and len(file.sample) == SAMPLE_ROWS:
        content.first_records = file.sample
    return content


def has_described_line(source: Source) -> bool:
    """Whether its layout's `line` matches anywhere in it."""
    described = Lines(source.layout["line"])
    return bool(source.encoding) and any(
        described.rows_in(line[: limits.MIB]) for _, line in source.lines(lambda *_: None)
    )


def label_test(layout: Layout) -> Callable[[str], bool]:
    named = _named_fields(layout, ("project", "arm", "run", "seed", "task", "metric"))
    return lambda name: words.is_label(name) or plain(name) in named


def _named_fields(layout: Layout, roles: tuple[str, ...]) -> set[str]:
    return {plain(name) for role in roles for name in layout.get(role, [])}


def _open(source: Source) -> TableFile | None:
    named = _named_fields(source.layout, FIELD_ROLES)

    def is_known(name: str) -> bool:
        return words.is_known(name) or plain(name) in named

    try:
        if source.name.endswith((".yaml", ".yml", ".toml")):
            return _open_yaml_or_toml(source)
        if source.name.endswith(".md") and source.layout.get("delimiter") == "|":
            return _markdown_tables(source)
        if "header" in source.layout:
            return _under_header(source, source.layout["header"])
        file = _bare_numbers(source) or _run_in_each_column(source) or _printed_dict(source) or _named_scores(source)
        file = file or open_table(source, is_known, _open_json)
    except (TooDeepError, RecursionError):
        source.obstacle = f"it is {TOO_DEEP}"
        return None
    # The bars of a progress bar part no cells, and a log that ends in a table is more than that table.
    may_be_printed = file and file.delimiter in ("|", "\t") and not source.name.endswith((".csv", ".tsv"))
    return None if may_be_printed and _PRINTED.search(source.head_text) else file


def _open_yaml_or_toml(source: Source) -> TableFile | None:
    """Such files are mostly settings, so only YAML with fractions in it is opened unasked."""
    may_be_results = not source.name.endswith(".toml") and _YAML_FRACTION.search(source.head_text)
    try:
        is_wanted = may_be_results or source.layout.keys() >= {"names_file", "kind"}
        return _document(_with_text_keys(source.shared(documents.document))) if is_wanted else None
    except UnreadableError:
        return None  # most YAML that does not parse is a template, and none of it is results


def _open_json(source: Source, start: str) -> TableFile | None:
    is_piped = (head := pasted.unpiped(start)) is not start

    def whole() -> str:
        return pasted.unpiped(with_lf(source.read_text()).lstrip("\0"))

    def over_items(place: int) -> TableFile | None:
        def items(frame: Frame) -> json_rows.Numbered:
            return json_rows.array_items(whole(), place, frame)

        # The first item may be longer than the head.
        return _records("json", _sample(json_rows.array_items(head, place, Frame())) or _sample(items(Frame())), items)

    array = _ARRAY_START.match(head)
    if not (array or _OBJECT_LINE.search(head, 0, 4096) or (_NUMBERS_START.match(head) and ".json" in source.name)):
        return None
    lines = [line.strip() for line in head.lstrip().split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS] if line.strip()]
    if _is_an_object_a_line(lines, source.name):
        seen = Frame()
        sample = _sample(json_rows.text_lines("\n".join(lines), seen))
        if any(TOO_DEEP in problem.cause for problem in seen.problems):
            source.obstacle = f"it is {TOO_DEEP}"
        if is_piped:
            return _records("jsonl", sample, lambda frame: json_rows.text_lines(whole(), frame))
        sample = sample or _sample(json_rows.file_lines(source, Frame()))
        return _records("jsonl", sample, lambda frame: json_rows.file_lines(source, frame), source)
    try:
        if array or not head.lstrip().startswith(("{", "[")):
            return over_items(array.end()) if array else None
        value = loads(text := whole())
    except UnreadableError as error:
        source.obstacle = str(error)
        return None
    except TooDeepError:
        raise
    except ValueError:
        if "}\n{" in text:
            return over_items(0)
        if wrapped := _WRAPPED_ARRAY_START.match(head):
            return over_items(wrapped.end())
        source.obstacle = "it is cut, or is not valid JSON" if ".json" in source.name else None
        return None
    rows = json_rows.pandas_rows(value)
    return _records("json", rows[:SAMPLE_ROWS], lambda _: enumerate(rows, 1)) if rows else _document(value)


def _is_an_object_a_line(lines: list[str], name: str) -> bool:
    opens_array = lines[0].endswith("[") or any(line.startswith(("[{", "[ {")) or line == "[" for line in lines)
    if opens_array or lines[0] == "{":
        return False
    if len(lines) == 1:
        return name.lower().endswith("jsonl") or not (name.lower().endswith(".json") or _COLUMNS_START.match(lines[0]))
    n_objects = sum(line.startswith("{") and line.removesuffix(",").endswith("}") for line in lines)
    return n_objects * 2 >= max(1, len(lines) - 1)


def _sample(items: json_rows.Numbered) -> list[dict[str, Any]]:
    return [item for _, item in islice(items, SAMPLE_ROWS) if isinstance(item, dict)]


def _document(value: Any) -> TableFile | None:
    return TableFile("object", lambda _: None, items=lambda _: [(1, value)]) if isinstance(value, dict | list) else None


def _with_text_keys(value: Any) -> Any:
    """YAML and Python allow keys of any type. Layouts know only JSON's."""
    if isinstance(value, dict):
        return {str(key): _with_text_keys(item) for key, item in value.items()}
    return list(map(_with_text_keys, value)) if isinstance(value, list) else value


def _records(
    syntax: Syntax, sample: list[dict[str, Any]], items: Items, lines: Source | None = None
) -> TableFile | None:
    """`lines` is the file, where the items are its lines as they lie."""
    # verl's file logger keeps a step's metrics under `data`, which is no part of their names.
    is_wrapped = any(record.keys() == {"step", "data"} and isinstance(record["data"], dict) for record in sample)

    def fill(builder: FrameBuilder) -> None:
        if lines:
            json_rows.add_lines(lines, builder)
        else:
            json_rows.add_items(items(builder.frame), builder)

    file = TableFile(syntax, fill, items=items, wrapper="data" if is_wrapped else None)
    return file.seeing(record.items() for record in sample) if sample else None


def _printed_dict(source: Source) -> TableFile | None:
    """What `print(history)` writes. A dict of single numbers is a line of a trainer's console log."""
    if not source.head_text.startswith("{'") or source.size > python_literal.LONGEST:
        return None
    try:
        value = python_literal.loads(source.read_text().strip())
    except ValueError:
        return None
    is_nested = isinstance(value, dict) and any(isinstance(cell, list | dict) for cell in value.values())
    return _document(_with_text_keys(value)) if is_nested else None


def _named_scores(source: Source) -> TableFile | None:
    is_small_text = source.name.endswith(".txt") and source.encoding and source.size <= _LONGEST_SCORES
    if not is_small_text or "log" in source.name or "line" in source.layout:
        return None
    rows = named_values.rows_of(source.read_text())
    if not rows or not any(words.is_score(name) and type(cell) is float for name, cell in rows[0][1].items()):
        return None
    if len(rows) == 1:
        return _document(rows[0][1])
    is_log = any(map(words.is_counter, rows[-1][1]))
    return None if is_log else _records("json", _sample(rows), lambda _: rows)


def _run_in_each_column(source: Source) -> TableFile | None:
    """A table on its side, as pandas saves one: its columns are numbered, and one of its rows is the seed.

    With just one column, it needs neither.
    """
    is_numbered = _NUMBERED_COLUMNS.match(source.head_text)
    is_one_run = source.size <= _LONGEST_SCORES and _NAMES_AND_NUMBERS.fullmatch(source.head_text)
    if not (is_one_run or (is_numbered and _SEED_ROW.search(source.head_text))):
        return None
    try:
        rows = list(filter(None, csv.reader(io.StringIO(with_lf(source.read_text())))))[bool(is_numbered) :]
    except csv.Error:
        return None
    names, *runs = zip_longest(*rows, fillvalue="")
    records = [dict(zip(names, cells, strict=True)) for cells in runs]
    return _records("json", records[:SAMPLE_ROWS], lambda _: enumerate(records, 1))


def _markdown_tables(source: Source) -> TableFile | None:
    """The rows of all its tables. The field `heading` has the last line of text above each."""
    records, names, heading = [], list[str](), ""
    for number, line in enumerate(with_lf(source.read_text()).split("\n"), 1):
        cells = [cell.strip(" *`") for cell in re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))]
        if len(cells) < 2:
            names, heading = [], line.strip("#*: ") or heading
        elif not names:
            names = cells
        elif "".join(cells).strip("-:"):
            records.append((number, {"heading": heading} | dict(zip(names, cells, strict=False))))
    return _records("json", _sample(records), lambda _: records)


def _under_header(source: Source, header: list[str]) -> TableFile:
    """A table whose first line is a row, since its layout names the columns."""
    lines = [line for line in source.head_text.splitlines()[:SAMPLE_ROWS] if line.strip()]
    delimiter = stated_delimiter(source) or next((mark for mark in "\t;,|" if mark in "".join(lines[:1])), None)
    rows = [first_row(line, delimiter) if delimiter else line.split() for line in lines]
    if rows and len(rows[0]) != len(header):
        raise Misfit("header", f"it names {len(header)} columns, and the first line has {len(rows[0])}")
    return delimited_table(source, Dialect(delimiter or "\t", header, [], 1, rows, is_aligned=not delimiter))


def _bare_numbers(source: Source) -> TableFile | None:
    """A curve with no header, as `numpy.savetxt` writes: values, after up to two columns that count.

    The file's name is the metric's. Of one that also names a run, as `ppo_rewards_seed1.txt` does, one word is.
    """
    stem, _, ending = source.name.lower().rpartition(".")
    if ending not in ("csv", "tsv", "txt", "dat", "log") or not _BARE_NUMBERS_START.match(source.head_text):
        return None
    lines = [line for line in source.head_text.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS] if line.strip()]
    delimiter = "," if "," in lines[0] else None
    rows = [[cell.strip() for cell in line.split(delimiter)] for line in lines]
    if (len(rows) < 3 and not words.is_score(stem)) or any(
        len(row) != len(rows[0]) or not all(map(is_number, row)) for row in rows
    ):
        return None
    *counters, values = zip(*rows, strict=True)
    scores = [word for word in words.words_of(stem) if words.is_score(word) and not words.means(word, "task_name")]
    metric = scores[-1] if scores else None
    has_seed = any(read_alone(name).spans for name in source.path.split("/")[-3:])
    is_named = "metric" in source.layout.get("holes", {})
    is_curve = is_named or metric or (any("." in value for value in values) and (counters or has_seed))
    if len(counters) > 2 or not all(map(_counts_up, counters)) or not is_curve:
        if metric or has_seed:
            source.obstacle = "it holds numbers, but no header that names them"
            source.remedy = to_read_it(source.path, {"header": [f"column{n}" for n in range(1, len(rows[0]) + 1)]})
        return None
    if not (re.search(r"\d", stem) or words.means(stem, "arm_name") or words.is_known(stem)):
        metric = stem
    header = [*("index", "step")[2 - len(counters) :], VALUE if is_named else metric or VALUE]
    table = _under_header(source, header)
    table.has_header = is_named
    return table


def _counts_up(cells: tuple[str, ...]) -> bool:
    counts = [float(cell) if re.fullmatch(r"[\d.e+]+", cell) and is_number(cell) else -1.0 for cell in cells]
    return all(count.is_integer() for count in counts) and all(a < b for a, b in pairwise(counts))
