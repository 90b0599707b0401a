"""One run's log with an object a line, as verl's file logger, LLaMA-Factory, ms-swift and Tinker write."""

from warehouse.ingest.facts import Facts
from warehouse.ingest.reader import Reader
from warehouse.ingest.readers.tables.arrangement import layout_of
from warehouse.ingest.readers.tables.landing import land_layout
from warehouse.ingest.readers.tables.recognition import holds_metrics
from warehouse.ingest.readers.tables.table import table_file
from warehouse.ingest.source import Source


def recognises(source: Source) -> bool:
    file = table_file(source)
    if file is None or file.syntax != "jsonl" or not holds_metrics(source):
        return False
    layout = layout_of(source)
    is_curve = layout.steps.column is not None or layout.step_basis == "row_order"
    return is_curve and layout.n_runs == 1 and not layout.is_long


def read(source: Source, facts: Facts) -> None:
    land_layout(layout_of(source), facts, "jsonl")


READER = Reader("jsonl", recognises, read, order=60, is_append_only=True)
