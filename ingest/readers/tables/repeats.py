"""Rows that measure one run again, as an evaluation's episodes do. They are averaged, and never count as seeds."""

import re

import numpy as np

from warehouse.ingest import remedies
from warehouse.ingest.readers.columns import plain
from warehouse.ingest.readers.tables import grouping, vocabulary
from warehouse.ingest.readers.tables.layout import Layout
from warehouse.ingest.readers.tables.steps import no_steps
from warehouse.ingest.readers.tables.table import Labels
from warehouse.ingest.source import Source

_EVALUATION = re.compile(r"(?<![a-z])(?:eval|evaluation|test)(?![a-z])")
_REPEAT = re.compile(r"(?:\w+_)?seed|seed_\w+|(?:(?:eval|test)_)?(?:episode|rollout)(?:_(?:id|idx|index))?")
_ITEM = re.compile(r"(?:utterance|sentence|document|clip|video|patient|user|query|img|graph|scene)_(?:id|idx|index)")
# A few folds or trials are shown side by side, as configs.
_MOST_SHOWN_APART = 12


def take_repeat(layout: Layout, source: Source) -> Labels | None:
    """The column that numbers the repeats, if there is one."""
    table = layout.table
    name: str | None
    if _is_evaluation_by_episode(layout, source):
        name, layout.steps = str(layout.steps.column), no_steps(table)
        remedy = remedies.setting("If it counts the episodes of training", source.path, step=name)
    elif name := _repeat_within_seeds(layout):
        remedy = remedies.setting("To keep its values apart", source.path, task=[name])
    else:
        return None
    table.report(f"rows that differ only in {name!r} measure one run again, so they are averaged", remedy=remedy)
    return table.labels(layout.roles.take(name))


def _is_evaluation_by_episode(layout: Layout, source: Source) -> bool:
    """Episodes 0, 1, 2 and so on in `eval.csv` are one policy's, and the last is no better a score than the first."""
    name, file = plain(layout.steps.column or ""), source.name.lower()
    if name != "episode" or "step" in layout.roles.single or not _EVALUATION.search(file) or "train" in file:
        return False
    episodes = np.unique(layout.steps.values)
    return len(episodes) > 2 and episodes[0] in (0, 1) and bool((np.diff(episodes) == 1).all())


def _repeat_within_seeds(layout: Layout) -> str | None:
    """A second seed, an item's id, or a count of episodes or trials, that parts the rows of one run and step."""
    has_seed = "seed" in layout.identity.names
    if not (has_seed or "arm" in layout.identity.names) or layout.is_one_rising_curve():
        return None
    places = layout.places(layout.identity.groups())
    if grouping.count(places) == len(places):
        return None
    for name in layout.roles.free:
        is_index = plain(name) in vocabulary.ROLES["seed"]
        is_repeat = has_seed and (is_index or _REPEAT.fullmatch(plain(name)))
        if not (is_repeat or _ITEM.fullmatch(plain(name))) or name == layout.steps.column:
            continue
        labels = layout.table.labels(name)
        # A seed that is new on every row was derived from that row's settings.
        is_counted = len(labels.texts) * 2 <= len(places) and not any("." in text for text in labels.texts)
        is_shown_apart = is_index and len(labels.texts) <= _MOST_SHOWN_APART
        n_finer = grouping.count(grouping.combined(places, labels.codes))
        if is_counted and not is_shown_apart and n_finer >= 2 * grouping.count(places):
            return name
    return None
