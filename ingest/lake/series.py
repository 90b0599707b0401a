"""A log's points, gathered by key and cut into series: stretches over which the step never goes backwards.

Each series lands with its extent, so the models can settle attempts and resumes without reading a point.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warehouse.ingest import limits
from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.groups import grouped
from warehouse.ingest.lake.clocks import Ints, Track, find_clocks, steps_reached
from warehouse.ingest.words import is_training

NO_STEP = np.iinfo(np.int64).min
# Two keys that are times, not metrics. They land as points so that resumes cut them like any other.
TIMESTAMP = "_timestamp"  # Unix seconds
RUNTIME = "_runtime"  # seconds since the process started
# In front of a second clock's name, the key that gives the log's own step at each step of that clock.
_OWN_STEP = "_step/"


class Block(NamedTuple):
    """The points of keys that were logged together. They share their lines and steps, so those are looked at once."""

    keys: Sequence[str]
    lines: Ints
    steps: Ints
    values: Sequence[NDArray[Any]]  # for each key
    stretch: int = 0
    clock: str | None = None  # the key that leads their clock, if that is not the log's own

    def at(self, places: Any) -> "Block":
        values = [each[places] for each in self.values]
        return self._replace(lines=self.lines[places], steps=self.steps[places], values=values)

    def in_parts(self, n_keys: int) -> Iterator["Block"]:
        for start in range(0, len(self.keys), n_keys):
            own = slice(start, start + n_keys)
            yield self if len(self.keys) <= n_keys else self._replace(keys=self.keys[own], values=self.values[own])


class Points:
    def __init__(self) -> None:
        self._rows: dict[tuple[str, ...], tuple[array[int], array[int], array[float]]] = {}
        self._blocks: list[Block] = []

    def __bool__(self) -> bool:
        return bool(self._rows or self._blocks)

    def metric_names(self) -> list[str]:
        return [key for block in self.blocks() for key in block.keys]

    def add_row(self, line: int, step: int | None, values: Mapping[str, float]) -> None:
        if not values:
            return
        # A log has few shapes of row, so rows are kept by shape and turned into columns at the end.
        shape = tuple(values)
        if shape not in self._rows:
            self._rows[shape] = array("q"), array("q"), array("d")
        lines, steps, numbers = self._rows[shape]
        lines.append(line)
        steps.append(NO_STEP if step is None else step)
        numbers.extend(values.values())

    def add_columns(self, keys: Sequence[str], lines: ArrayLike, steps: ArrayLike, values: list[NDArray[Any]]) -> None:
        if np.size(lines):
            self._blocks.append(Block(keys, np.asarray(lines, "i8"), np.asarray(steps, "i8"), values))

    def is_on_own_clock(self, lines: Ints) -> NDArray[np.bool_]:
        """For a log that is written in order: which of these lines are not just a second clock's."""
        tracks = _tracks(self.blocks())
        return _is_on_own_clock(lines, tracks, find_clocks(tracks))

    def series(self, is_append_order: bool) -> Iterator[Block]:
        """Blocks in which each key's points are one series. All their steps are `NO_STEP`, or none."""
        for whole in _with_clocks(self.blocks()) if is_append_order else self.blocks():
            for block in _stretches(whole, is_append_order):
                first, last = int(block.steps[0]), int(block.steps[-1])
                if first != NO_STEP and max(-first, last) > limits.STEP:
                    key = min(block.keys)[:80]
                    raise UnreadableError(f"{key!r} has a step of over {limits.STEP:,}, which no training reaches")
                yield block

    def blocks(self) -> list[Block]:
        """Each key is in one, with its points in no set order."""
        while self._rows:
            keys, (lines, steps, numbers) = self._rows.popitem()
            self.add_columns(keys, lines, steps, list(np.reshape(numbers, (-1, len(keys))).T))
        every_key = [key for block in self._blocks for key in block.keys]
        if (n_keys := len(set(every_key))) > limits.COLUMNS:
            raise UnreadableError(f"one run in it has over {limits.COLUMNS:,} different metrics")
        if n_keys < len(every_key):
            self._blocks = list(_joined(self._blocks))
        return self._blocks


def _joined(blocks: list[Block]) -> Iterator[Block]:
    """Keys stay together if they are in the same blocks."""
    places, values = defaultdict(list), defaultdict(list)
    for place, block in enumerate(blocks):
        for key, own in zip(block.keys, block.values, strict=True):
            places[key].append(place)
            values[key].append(own)
    for own_places, keys in grouped(places, lambda key: tuple(places[key])).items():
        lines = np.concatenate([blocks[place].lines for place in own_places])
        steps = np.concatenate([blocks[place].steps for place in own_places])
        yield Block(keys, lines, steps, [np.concatenate(values.pop(key)) for key in keys])


def _is_in_order(block: Block) -> bool:
    _, lines, steps, *_ = block
    return bool(steps[0] != NO_STEP and (steps[1:] >= steps[:-1]).all() and (lines[1:] >= lines[:-1]).all())


def _tracks(blocks: list[Block]) -> dict[str, Track]:
    tracks: dict[str, Track] = {}
    for block in blocks:
        _, lines, steps, *_ = block
        if not _is_in_order(block):
            stepped = np.flatnonzero(steps != NO_STEP)
            order = stepped[np.argsort(lines[stepped], kind="stable")]
            lines, steps = lines[order], steps[order]
        tracks |= dict.fromkeys(block.keys, Track(lines, steps))
    return {key: track for key, track in tracks.items() if len(track.steps) and key not in (TIMESTAMP, RUNTIME)}


def _with_clocks(blocks: list[Block]) -> list[Block]:
    """Marks each second clock's keys, and links its steps to the log's own. Only the log's own steps keep a time."""
    tracks = _tracks(blocks) if len(blocks) > 1 else {}
    clocks = find_clocks(tracks)
    main = next(iter(clocks), "")
    others = {key: leader for key, leader in clocks.items() if leader != main}
    if not others:
        return blocks
    alone = (each for block in blocks for each in block.in_parts(1))
    marked = {block.keys[0]: block._replace(clock=others.get(block.keys[0])) for block in alone}
    for leader in set(others.values()):
        key, (lines, steps) = _OWN_STEP + leader, tracks[leader]
        marked[key] = Block([key], lines, steps, [steps_reached(tracks[main], lines)], clock=leader)
    for key in marked.keys() & {TIMESTAMP, RUNTIME}:
        marked[key] = marked[key].at(_is_on_own_clock(marked[key].lines, tracks, clocks))
    return [block for block in marked.values() if len(block.lines)]


def _is_on_own_clock(lines: Ints, tracks: dict[str, Track], clocks: dict[str, str]) -> NDArray[np.bool_]:
    if len(set(clocks.values())) < 2:
        return np.ones(len(lines), bool)
    main = next(iter(clocks))
    return np.isin(lines, np.concatenate([tracks[key].lines for key, leader in clocks.items() if leader == main]))


def _stretches(whole: Block, is_append_order: bool) -> Iterator[Block]:
    if len(whole.lines) == 1 or _is_in_order(whole):
        yield whole
        return
    stepless = whole.steps == NO_STEP
    order = np.lexsort((whole.lines, ~stepless if is_append_order else whole.steps))
    steps, n_stepless = whole.steps[order], int(stepless.sum())
    if n_stepless:
        yield whole.at(order[:n_stepless])._replace(clock=None)
    if n_stepless < len(steps):
        backwards = np.flatnonzero(steps[1:] < steps[:-1]) + 1
        if len(backwards) > limits.RESTARTS and (key := min(filter(is_training, whole.keys), default=None)):
            raise UnreadableError(
                f"the step of {key[:80]!r} goes backwards over {limits.RESTARTS:,} times, too often for restarts; "
                "name the columns of its runs or its step in a [[layout]]"
            )
        for stretch, (start, end) in enumerate(pairwise([n_stepless, *backwards, len(steps)])):
            yield whole.at(order[start:end])._replace(stretch=stretch)
