"""Per-question results that lie inside a file of scores, as in `{"accuracy": 0.7, "per_q": [...]}`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from warehouse.ingest.facts import Facts
from warehouse.ingest.lake.series import NO_STEP
from warehouse.ingest.log import Log
from warehouse.ingest.readers.samples.examples import example_samples, fields_of, metric_of
from warehouse.ingest.readers.samples.landing import Writer, land_samples, no_key
from warehouse.ingest.readers.samples.sample import Part, Sample
from warehouse.ingest.readers.tables.json_table import Document
from warehouse.ingest.readers.tables.layout import Layout
from warehouse.ingest.source import Source

_NOT_QUESTIONS = re.compile(r"token|episode")
_LIST_WORDS = re.compile(r"_?(?:per|by)_[a-z]+_?")
_ROWS_JUDGED = 20


def land_listed(source: Source, facts: Facts, layout: Layout, logs: dict[int, Log]) -> None:
    """Each list joins the run, step and task of the scores beside it. `logs` is by the layout's groups."""
    if not isinstance(document := layout.table.file, Document):
        return
    lists: defaultdict[int, list[Iterator[Sample]]] = defaultdict(list)
    for number, path, key, items in document.rows.examples:
        rows = np.flatnonzero((layout.table.lines == number + 1) & layout.is_kept)
        if len(rows):
            row, step = int(rows[0]), int(layout.steps.values[rows[0]])
            task = "/".join(filter(None, [*(labels.at(row) for labels in layout.prefixes()), *path]))
            part = Part(task or None, None if step == NO_STEP else step)
            lists[int(layout.groups[row])].append(_samples(key, items, part, number + 1, facts))
    for group, samples in lists.items():
        land_samples(source, facts, logs[group], chain(*samples), Writer(no_key, _stated_as))


def _samples(key: str, items: list[Any] | dict[str, Any], part: Part, line: int, facts: Facts) -> Iterator[Sample]:
    """Items are objects or bare scores, listed or keyed by question."""
    score = _LIST_WORDS.sub("", key) or "score"
    rows = [
        item if isinstance(item, dict) else {score: item}
        for item in (items if isinstance(items, list) else items.values())
    ]
    if isinstance(items, dict):
        rows = [{"question_id": question, **row} for question, row in zip(items, rows, strict=True)]
    fields = fields_of(rows[:_ROWS_JUDGED], also_score=score if _LIST_WORDS.search(key) else None)
    if fields.scores and not _NOT_QUESTIONS.search(key):
        yield from example_samples(((line, row) for row in rows), fields, part, facts)


def _stated_as(part: Part, score: str) -> str:
    return f"{part.task}/mean" if part.task and score == "score" else metric_of(part, score)
