"""Any table of metrics: wide or long, of one run or many, by step or as final results."""

from warehouse.ingest.facts import Facts
from warehouse.ingest.reader import Reader
from warehouse.ingest.readers.samples.listed import land_listed
from warehouse.ingest.readers.tables.arrangement import layout_of
from warehouse.ingest.readers.tables.landing import land_layout
from warehouse.ingest.readers.tables.recognition import holds_metrics
from warehouse.ingest.readers.tables.summaries import sums_up_runs
from warehouse.ingest.source import Source


def read(source: Source, facts: Facts) -> None:
    layout = layout_of(source)
    logs = land_layout(layout, facts, "summary" if sums_up_runs(layout, source) else "table")
    land_listed(source, facts, layout, logs)


READER = Reader("table", holds_metrics, read, order=90)
