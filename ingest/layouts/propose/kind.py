"""Proposes a family's `kind`. Folders of results are full of datasets, configs and other tables too."""

from collections.abc import Iterable
from itertools import chain

import numpy as np

from warehouse.ingest import columns
from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.name import read_alone
from warehouse.ingest.layouts.propose.draft import Draft
from warehouse.ingest.layouts.propose.examples import sample_fields
from warehouse.ingest.layouts.propose.values import are_numbers, numbers_of

_MOST_COUNTS = 200


class _Clues:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.first = draft, draft.family.members[0].content
        self.stem = draft.family.stem
        self.has_seed = draft.family.has_seed_in_path or bool(draft.fields("seed"))
        self.measured = set(filter(draft.is_measured, draft.measures))
        scores = filter(words.is_score, chain(draft.measures, *map(draft.texts, draft.fields("metric"))))
        self.scores = {name for name in scores if not words.means(name.rpartition("/")[2], "size")}
        self.folder = self.first.path.rpartition("/")[0].rpartition("/")[2]
        self.is_yaml = self.first.path.endswith((".yaml", ".yml"))
        self.has_numbers = not all(words.means(name, "size", "setting") for name in draft.measures)
        self.keys = [name.rpartition("/")[2] for name in draft.table.frame.columns]
        if self.first.syntax == "object" and isinstance(self.first.document, dict):
            self.keys += [key for key in self.first.document if key not in self.keys]

    @property
    def is_said_to_hold_results(self) -> bool:
        """By its path, or by a section such as `metrics`. Its values have no say, as a seed may have scored 0."""
        document = self.first.document if self.first.syntax == "object" else None
        sections = [key for key, it in document.items() if numbers_of(it)] if isinstance(document, dict) else []
        is_baseline = words.means(self.stem, "arm_name") or words.only(self.folder, "start")
        # A file is first read alone, and then only its siblings could show that `_s1` is a seed.
        may_have_seed = self.draft.family.has_seed_in_path or any(
            read_alone(it).spans for it in (self.stem, self.folder)
        )
        is_placed = may_have_seed or (is_baseline and not any(map(words.is_setting, self.keys)))
        is_recipe = self.is_yaml or words.means(self.folder.removesuffix("s"), "of_config")
        is_said = is_placed or any(words.only(key, "results") for key in sections)
        return is_said and self.has_numbers and not is_recipe

    def any_key(self, meaning: str) -> bool:
        return any(words.means(key, meaning) for key in self.keys)


def propose_kind(draft: Draft) -> tuple[str, str | None]:
    """The kind, and why files that look like results are skipped."""
    clues, stated = _Clues(draft), draft.family.stated
    if "kind" in stated or stated.keys() - {"names_file", "holes", "encoding", "ignore"}:
        return draft.layout.get("kind", "runs"), None
    if draft.is_examples:
        return "examples" if _are_scored(clues) else "skip", None
    is_document = clues.first.syntax == "object"
    if is_document and _is_config(clues):
        return "skip", None
    if clues.any_key("of_tests") and not clues.has_seed and not draft.fields("step"):
        return "skip", "it holds statistical tests, not runs"
    if not (_document_has_results if is_document else _table_has_results)(clues):
        is_among_results = any(words.means(part, "results", "score") for part in clues.first.path.split("/")[-4:])
        cause = "it has numbers, but no field is named like a step, a run or a metric"
        has_arrays = is_document and any(map(are_numbers, _values(clues.first.document)))
        return "skip", cause if (clues.measured or has_arrays) and is_among_results else None
    has_arms = draft.fields("arm", "run", "config") and len(draft.table) > len(draft.family.members)
    has_spreads = any(words.means(name, "statistic") for name in draft.measures) or {"n", "mean"} <= {*clues.keys}
    is_summary = not clues.has_seed and (clues.any_key("of_runs") or (has_arms and has_spreads))
    return "summary" if is_summary else "runs", None


def _values(document: object) -> Iterable[object]:
    return document.values() if isinstance(document, dict) else [document]


def _are_scored(clues: _Clues) -> bool:
    """Datasets are often rated too, so a rating alone needs an answer beside it."""
    names, path = clues.draft.table.names, clues.first.path
    marks = [name.lower() for name in names if any(word in name.lower() for word in sample_fields("score_word"))]
    marks += [name.lower() for name in names if columns.plain(name) in sample_fields("score")]
    if "columns" in clues.draft.layout or any("score" not in name and "reward" not in name for name in marks):
        return True
    if path.split("/")[-2] in ("data", "dataset", "datasets") or words.only(clues.stem, "task_name"):
        return bool(clues.measured) and clues.has_seed
    is_answered = words.find(names, sample_fields("response", "answer")) or not words.find(
        names, sample_fields("prompt")
    )
    is_measured = (clues.has_seed and _has_fractions(clues.draft)) or (
        clues.measured and (clues.scores or "result" in path)
    )
    return bool(is_measured or (is_answered and (marks or clues.scores)))


def _is_config(clues: _Clues) -> bool:
    """A file of settings, or one of a tool's own."""
    is_vocabulary = len(clues.draft.measures) > _MOST_COUNTS and not clues.measured
    if is_vocabulary or clues.any_key("of_tools"):
        return True
    if words.means(clues.stem, "results", "score", "summary"):
        return False
    if any(words.means(word, "of_config", "of_nothing") for word in words.words_of(clues.stem)):
        return not clues.scores & clues.measured
    if clues.is_said_to_hold_results:
        return False
    has_more_settings = sum(map(words.is_setting, clues.keys)) > len(clues.scores)
    return not clues.measured and (has_more_settings or clues.is_yaml)


def _has_fractions(draft: Draft) -> bool:
    return any((np.nan_to_num(draft.table.numbers(name).values) % 1).any() for name in draft.measures)


def _document_has_results(clues: _Clues) -> bool:
    draft = clues.draft
    if clues.scores or clues.is_said_to_hold_results or draft.layout.get("examples"):
        return True
    is_placed = draft.fields("step", "metric") or words.means(clues.stem, "results", "score", "summary")
    return (clues.has_seed and clues.has_numbers) or (bool(clues.has_seed or is_placed) and _has_fractions(draft))


def _table_has_results(clues: _Clues) -> bool:
    draft = clues.draft
    if not len(draft.table):  # a job has written only its header so far
        return len(clues.keys) > 1 and any(map(words.is_known, clues.keys))
    is_named = draft.fields("seed", "arm", "metric", "task") or columns.step_key(draft.fields("step"))
    is_short = len(draft.table) == len(draft.family.members) and clues.is_said_to_hold_results
    has_runs = draft.fields("run") and _has_fractions(draft)
    is_a_seeds_file = draft.family.has_seed_in_path and (clues.measured or draft.fields("step"))
    return bool(clues.scores or (draft.measures and (is_named or has_runs or is_a_seeds_file or is_short)))
