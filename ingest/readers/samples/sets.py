"""Gathers one set's scores by group, in arrays of numbers, while its text streams past."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from warehouse.ingest.readers.samples.fields import hashed, main_first
from warehouse.ingest.readers.samples.sample import Sample

_NUMBERS = {int, float, bool}
_LARGEST = 1e300


class Places(NamedTuple):
    """Where each of some samples belongs. `is_new` is false for one that only adds scores."""

    questions: list[str]
    groups: list[int]
    indexes: list[int]
    is_new: list[bool]


class Score(NamedTuple):
    """One score of one set, with an item for each group that has it."""

    name: str
    mean: float
    groups: NDArray[np.int32]
    n_covered: pa.Array
    indexes: pa.Array
    values: pa.Array


class SampleSet:
    def __init__(self, number: int, line: int, not_scores: Collection[str]) -> None:
        self.number, self.line = number, line
        self.n_samples = 0
        self.n_indexes: dict[str, int] = {}  # by question
        self.question_of_group: list[str] = []
        self._not_scores = not_scores
        self._groups: dict[Hashable, int] = {}
        self._numbered: set[tuple[str, int]] = set()
        self._chunks: defaultdict[str, list[tuple[NDArray[Any], ...]]] = defaultdict(list)

    def add(self, samples: Sequence[Sample]) -> Places:
        places = self._place(samples)
        self.n_samples += sum(places.is_new)
        covered = [sample.n_covered or 0 for sample in samples]
        keys = np.array([places.groups, places.indexes, covered], np.int32)
        shapes = dict.fromkeys(tuple(sample.scores) for sample in samples)
        for name in dict.fromkeys(name for shape in shapes for name in shape if name not in self._not_scores):
            values = _numbers([sample.scores.get(name) for sample in samples])
            if (is_scored := np.abs(values) < _LARGEST).any():
                self._chunks[name].append((*keys[:, is_scored], values[is_scored]))
        return places

    def _place(self, samples: Sequence[Sample]) -> Places:
        questions, groups, indexes, are_new = places = Places([], [], [], [])
        n_indexes, known_groups = self.n_indexes, self._groups
        last_prompt, last_hash = "", hashed("")
        for _, _, _, prompt, _, _, question, group, index, n_covered, _ in samples:
            if question is None:
                if prompt != last_prompt:
                    last_prompt, last_hash = prompt or "", hashed(prompt or "")
                question = last_hash
            key = question if group is None else (question, group)
            if (number := known_groups.get(key)) is None:
                number = known_groups[key] = len(known_groups)
                self.question_of_group.append(question)
            count, is_new = n_indexes.get(question, 0), not n_covered
            if index is None:
                index = count
                n_indexes[question] = count + is_new
            else:
                is_new = is_new and (question, index) not in self._numbered
                self._numbered.add((question, index))
                n_indexes[question] = max(count, index + 1)
            questions.append(question)
            groups.append(number)
            indexes.append(index)
            are_new.append(is_new)
        return places

    def scores(self) -> Iterator[Score]:
        """Each score, the main one first. It can be asked once."""
        for name in main_first(self._chunks):
            groups, indexes, covered, values = map(np.concatenate, zip(*self._chunks.pop(name), strict=True))
            order = np.lexsort((indexes, groups))
            # Where a generation was given one score twice, the last stands.
            is_last = np.append((np.diff(groups[order]) != 0) | (np.diff(indexes[order]) != 0), True)
            groups, indexes, covered, values = (each[order[is_last]] for each in (groups, indexes, covered, values))
            starts = np.flatnonzero(np.diff(groups, prepend=-1))
            offsets = np.append(starts, len(groups)).astype(np.int32)
            n_covered = np.add.reduceat(covered, starts, dtype=np.int32)
            yield Score(
                name,
                float(np.mean(np.add.reduceat(values, starts) / np.diff(offsets))),
                groups[starts],
                pa.array(n_covered, mask=n_covered == 0),
                pa.ListArray.from_arrays(offsets, indexes),
                pa.ListArray.from_arrays(offsets, values),
            )


def _numbers(values: list[Any]) -> NDArray[np.float64]:
    """NaN for whatever is no number, even text that spells one: an extracted answer is no score."""
    kinds = set(map(type, values))
    if kinds.isdisjoint(_NUMBERS):
        return np.full(len(values), np.nan)
    if not kinds <= {float, bool}:
        values = [value if type(value) in _NUMBERS and abs(value) < _LARGEST else None for value in values]
    return np.array(values, np.float64)
