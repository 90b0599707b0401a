"""Tables that were worked out from runs: means over seeds, and statistical tests. Their rows are not runs."""

import re
from collections.abc import Iterable

from warehouse.ingest.readers import columns
from warehouse.ingest.readers.columns import plain
from warehouse.ingest.readers.tables import vocabulary
from warehouse.ingest.readers.tables.json_table import Document, has_seed_in_path
from warehouse.ingest.readers.tables.layout import Layout
from warehouse.ingest.readers.tables.seed_columns import seeds_in
from warehouse.ingest.source import Source

_COUNT_OF_RUNS = re.compile(r"(?:.*[/._])?(?:seeds|(?:n|num|total)_(?:runs|trials|folds)|(?:seed|run)_count)")
_ANALYSIS = re.compile(r"bootstrap|significance|statistical|aggregate|multi_?seed")
_TEST = re.compile(
    r"(?:.*[/_])?(?:p_?val(?:ue)?(?:_\w+)?|(?:p|t_stat(?:istic)?|cohens?_dz?)(?:_(?:adj\w*|holm|fdr|raw))?)"
)


def holds_tests(names: list[str]) -> bool:
    """Whether a table's rows are statistical tests. A run's rows have a seed or a step; `p` alone may be swept."""
    tests = [name for name in names if _TEST.fullmatch(plain(name))]
    has_runs = columns.step_key(names) or any(plain(name) in vocabulary.ROLES["seed"] for name in names)
    return bool(tests) and list(map(plain, tests)) != ["p"] and not has_runs and not seeds_in(names)


def sums_up_runs(layout: Layout, source: Source) -> bool:
    """Whether a file looks like a summary. The models leave it out where the runs themselves are there too."""
    file, names = layout.table.file, layout.table.names
    if source.columns or has_seed_in_path(source):
        return False
    if isinstance(file, Document) and file.rows.has_guessed_seeds:
        return not file.is_by_task
    # The one seed that an analysis states is that of its resampling.
    is_analysis = layout.steps.column is None and bool(_ANALYSIS.search(source.name.lower()))
    if "seed" in layout.identity.names:
        return (is_analysis and layout.n_runs == 1) or _lists_seeds_as_values(layout)
    keys = [*names, *(file.keys if isinstance(file, Document) else ())]
    if is_analysis or _any(_COUNT_OF_RUNS, keys) or _any(_TEST, keys):
        return True
    # One run's evaluation has a mean and a spread too, but only one row of them.
    has_arms = layout.n_runs > 1 and layout.steps.column is None
    return has_arms and (isinstance(file, Document) or any(map(vocabulary.is_spread, names)))


def _lists_seeds_as_values(layout: Layout) -> bool:
    """Columns `seed_1, seed_2` beside `seeds` or `n_seeds` may only say which seeds were averaged."""
    measures = layout.measures()
    return (
        measures == ["value"]
        and bool((layout.table.numbers("value").values % 1 == 0).all())
        and _any(_COUNT_OF_RUNS, layout.table.file.names)
    )


def _any(pattern: re.Pattern[str], names: Iterable[str]) -> bool:
    return any(pattern.fullmatch(plain(name)) for name in names)
