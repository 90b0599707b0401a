"""Whether a table holds metrics at all. Experiment folders are full of datasets, generations and other tables."""

import re

from warehouse.ingest.readers import columns
from warehouse.ingest.readers.columns import plain
from warehouse.ingest.readers.tables import vocabulary
from warehouse.ingest.readers.tables.examples import are_examples
from warehouse.ingest.readers.tables.roles import MAPPED_ROLES
from warehouse.ingest.readers.tables.seed_columns import seeds_in
from warehouse.ingest.readers.tables.table import find, mapped_names, table_file
from warehouse.ingest.source import Source

# One JSON object is far more often a config than results, so only its name can tell.
_RESULTS_FILE = re.compile(r"(?:.*[_.-])?(?:results?|metrics|scores?)(?:[_.-].*)?\.json", re.IGNORECASE)


def holds_metrics(source: Source) -> bool:
    file = table_file(source)
    if file is None:
        return False
    names = list(file.names)
    if find(names, [plain(name) for name in mapped_names(source, MAPPED_ROLES[:-1])]):
        return True
    if file.syntax == "object":
        return bool(_RESULTS_FILE.fullmatch(source.name)) and any(map(vocabulary.is_metric, file.numbers))
    if are_examples(file.sample or [dict.fromkeys(names)]):
        return False
    if (step := columns.step_key(names)) and columns.is_bookkeeping(step):
        return len(names) > 1 and not file.words.issuperset(name for name in names if name != step)
    if find(names, vocabulary.ROLES["metric"][:2]) and find(names, vocabulary.ROLES["value"]):
        return True
    if seeds_in(file.numbers):
        return True
    if not file.numbers and (len(names) < 2 or file.words or not any(map(vocabulary.is_known, names))):
        return False  # prose, unless it is a header with no rows yet
    measures = [name for name in names if name not in file.words and not vocabulary.is_label(name)]
    if any(map(vocabulary.is_metric, file.numbers or measures)):
        return True
    naming = (*vocabulary.SEEDS, "run_index", "arm", "algorithm", "method", "run", "run_name", "benchmark")
    return bool(find(names, naming) or step in file.numbers) and (bool(measures) or not file.numbers)
