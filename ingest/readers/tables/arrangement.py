"""Works out a table's layout: first from its columns' names, then from which rows would otherwise be merged."""

from warehouse.ingest.readers.tables import repeats, separation
from warehouse.ingest.readers.tables.json_table import Document
from warehouse.ingest.readers.tables.layout import Layout
from warehouse.ingest.source import Source


def layout_of(source: Source) -> Layout:
    """Read once, since a JSONL file's format depends on how many runs it turns out to hold."""
    return source.shared(_arrange)


def _arrange(source: Source) -> Layout:
    layout = Layout(source)
    layout.repeat = repeats.take_repeat(layout, source)
    separation.take_opening_settings(layout)
    separation.take_keys(layout)
    separation.take_settings(layout)
    separation.tell_duplicates_apart(layout)
    separation.take_columns_that_group_seeds(layout)
    if isinstance(layout.table.file, Document):
        separation.drop_config_of_single_runs(layout)
    separation.drop_lengths_of_runs(layout)
    layout.settle()
    return layout
