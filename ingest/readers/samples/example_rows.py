"""The rows of a home-made file of examples, whether it is JSONL, JSON, CSV or Parquet."""

import csv
import re
from contextlib import suppress
from itertools import islice
from typing import Any

from warehouse.ingest import limits
from warehouse.ingest.facts import Facts
from warehouse.ingest.parsing.json_items import JsonItems
from warehouse.ingest.readers.samples.records import Numbered, Record, json_lines, parquet_rows
from warehouse.ingest.readers.tables.examples import are_examples
from warehouse.ingest.readers.tables.json_table import Document
from warehouse.ingest.readers.tables.recognition import holds_metrics
from warehouse.ingest.readers.tables.table import table_file
from warehouse.ingest.source import Source

ROWS_JUDGED = 20
_ARRAY = re.compile(r'\s*(?:\{\s*"\w+"\s*:\s*)?\[(?=\s*\{)')


def first_examples(source: Source) -> list[Record]:
    """The first rows of a file that holds examples and no results beside them. Ask through `source.shared`."""
    file = table_file(source)
    if isinstance(file, Document):
        is_one_list = len(file.example_lists) == 1 and not holds_metrics(source)
        return file.example_lists[0][1][:ROWS_JUDGED] if is_one_list else []
    if file is None or not are_examples(file.sample):
        return []
    if file.syntax == "parquet":
        return [row for _, row in islice(parquet_rows(source), ROWS_JUDGED)]
    if file.syntax == "delimited":
        return [_typed(row) for row in file.sample]
    return file.sample if file.syntax == "jsonl" or _ARRAY.match(source.head_text) else []


def all_examples(source: Source, facts: Facts) -> Numbered:
    file = table_file(source)
    assert file is not None
    if isinstance(file, Document):
        return enumerate(file.example_lists[0][1], 1)
    if file.syntax == "parquet":
        return parquet_rows(source)
    if file.syntax == "delimited":
        return _delimited_rows(source, file.delimiter or ",", facts)
    return json_lines(source, facts) if file.syntax == "jsonl" else _array_rows(source, facts)


def _array_rows(source: Source, facts: Facts) -> Numbered:
    text = source.read_text()
    items = JsonItems(text, text.index("[") + 1, facts.issue)
    yield from items
    items.report_if_unclosed()


def _delimited_rows(source: Source, delimiter: str, facts: Facts) -> Numbered:
    csv.field_size_limit(limits.LINE_BYTES)
    rows = csv.reader((f"{line}\n" for _, line in source.lines(facts.issue)), delimiter=delimiter)
    names = [name.strip() for name in next(filter(None, rows))]
    for cells in filter(any, rows):
        if len(cells) == len(names):
            yield rows.line_num, _typed(dict(zip(names, cells, strict=True)))
        else:
            facts.issue(f"the row has {len(cells)} cells, and the header {len(names)}", rows.line_num)


def _typed(row: Record) -> Record:
    return {name: _number_or_text(cell) for name, cell in row.items()}


def _number_or_text(cell: Any) -> Any:
    """Ids and answers such as `007` stay text."""
    with suppress(TypeError, ValueError):
        return int(cell) if str(int(cell)) == cell else cell
    with suppress(TypeError, ValueError):
        return float(cell)
    return cell or None
