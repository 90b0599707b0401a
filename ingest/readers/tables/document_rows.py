"""Lays the parts of a JSON document out as the rows of one table. A row takes its names from the rows above it."""

import re
from collections.abc import Collection
from typing import Any

from warehouse.ingest.readers import columns
from warehouse.ingest.readers.columns import plain
from warehouse.ingest.readers.tables import vocabulary
from warehouse.ingest.readers.tables.keys import says
from warehouse.ingest.readers.tables.part import VALUE, Part, is_number

# Two columns that come from keys: those above a run, which name its arm, and those that go before its metrics' names.
KEY, PLACE = "(key)", "(place)"
CONFIG = "config."
_CONTAINER_ENDING = re.compile(r"_(?:(?:per|by)_seed|seeds|values|runs|results|history|curve|log|metrics)$")
_SWITCH = re.compile(r"(?:use|no|with|without|enable|disable|freeze|do)_.*")
_PATH_OR_ID = re.compile(r"[/\\]|[0-9a-f]{8}")
_VERDICT = re.compile(
    r"(?:in)?correct|(?:pass|fail)(?:ed)?|success|failure|(?:con|di)verged|(?:not )?significant", re.I
)
_LONGEST_LABEL = 80


class DocumentRows:
    """Attributes:
    parents: For each row, the row that it lies in. The first row is its own.
    has_results: For each row, whether it has numbers of its own, or only names the rows below it.
    has_guessed_steps, has_guessed_seeds: Whether places in an array stood in for them.
    left_out: The keys of lists that lie beside runs, and belong to none.
    examples: For each list of per-example results: its row, the keys from that row to it, its own key, and its items.
    """

    def __init__(self, root: Part, mapped: Collection[str]) -> None:
        self.rows: list[dict[str, Any]] = []
        self.parents: list[int] = []
        self.has_results: list[bool] = []
        self.has_guessed_steps = self.has_guessed_seeds = False
        self.left_out: list[str] = []
        self.examples: list[tuple[int, tuple[str, ...], str, Any]] = []
        self._mapped = {plain(name) for name in mapped}
        self._add(root, parent=0, arm=(), place=(), within=())

    def _add(
        self, part: Part, parent: int, arm: tuple[str, ...], place: tuple[str, ...], within: tuple[str, ...]
    ) -> None:
        """`place` holds the keys down to a row that name its metrics, and `within` those from that row to the part."""
        runs = [each for each in part.parts if each.holds_runs]
        self.has_guessed_steps |= part.is_numbered and bool(part.curve)
        self.has_guessed_seeds |= part.is_numbered and not part.curve
        if part.is_row and not runs:
            for each in _parts_that_are_arms(part) or ():
                each.is_row = each.is_arm = True
        has_arms = any(each.is_arm for each in part.parts)
        if part.is_row or (runs and (part.cells or part.settings)):
            place, within = (*place, *_informative(within)), ()
            if place and part.measures == {VALUE} and not runs:
                _rename(part, place[-1])
                place = place[:-1]
            named = {KEY: "/".join(arm), PLACE: "" if runs else "/".join(place)}
            parent = self._new_row({name: text for name, text in named.items() if text}, parent, False)
        self._add_cells(part, parent, within, is_above_runs=bool(runs))
        self.examples += [(parent, within, key, items) for key, items in part.examples.items()]
        for row in part.curve:
            self._new_row(row, parent, True)
        if runs:
            self._add_runs(part, runs, parent, arm, place)
            return
        lists = [each for each in part.parts if each.key and each.holds_rows and not _has_named_parts(each)]
        for each in part.parts:
            if each.is_arm:
                self._add(each, parent, (*arm, each.key), place, within)
            elif each.measures and not has_arms:
                # A document's only list needs no name. Of several, each goes before the names of its metrics.
                is_bare = not each.key or (len(lists) == 1 and each is lists[0] and each.measures != {VALUE})
                self._add(each, parent, arm, place, within if is_bare else (*within, each.key))

    def _add_runs(
        self, part: Part, runs: list[Part], parent: int, arm: tuple[str, ...], place: tuple[str, ...]
    ) -> None:
        """What lies beside runs sums them up, and is left out, unless it is an arm that has no seeds."""
        runs = [each for each in runs if not says(each.key, "summary")] or runs
        runs = [each for each in runs if not each.is_numbered] or runs
        named = [each for each in runs if _informative([each.key])]
        are_arms = _name_arms(part.key, named, is_alone=len(runs) == 1)
        for each in runs:
            key = _informative([each.key])
            if are_arms and not says(each.key, "arms", "tasks"):
                self._add(each, parent, (*arm, *key), place, ())
            else:
                is_telling = len(runs) > 1 or each.measures_of_runs == {VALUE} or vocabulary.is_task(each.key)
                self._add(each, parent, arm, (*place, *key) if is_telling else place, ())
        for each in (each for each in part.parts if not each.holds_runs and not says(each.key, "summary")):
            if are_arms and vocabulary.is_arm_word(each.key) and each.has_own_score():
                each.is_row = True
                self._add(each, parent, (*arm, each.key), place, ())
            elif each.holds_rows and each.key:
                self.left_out.append(each.key)

    def _add_cells(self, part: Part, place: int, within: tuple[str, ...], is_above_runs: bool) -> None:
        row, is_only_run = self.rows[place], place == 0 and not is_above_runs
        row.update(("".join([CONFIG, *(f"{key}." for key in within), name]), v) for name, v in part.settings.items())
        for name, cell in part.cells.items():
            path = "/".join([*within, name])
            is_measure = is_number(cell) and vocabulary.may_be_measure(name)
            if plain(path) in self._mapped:
                row[path] = cell
                self.has_results[place] |= is_measure
            elif cell is None or (within and plain(name) in vocabulary.SEEDS):
                continue
            elif vocabulary.is_setting(name) and (not is_number(cell) or vocabulary.is_round(cell)):
                row[CONFIG + path] = cell
            elif is_above_runs and is_measure:
                # A round number over several seeds says what they were run with.
                if place and vocabulary.is_round(cell) and vocabulary.may_be_swept(name):
                    row[CONFIG + path] = cell
            elif is_measure or (within and is_number(cell)):
                row[path] = cell
                self.has_results[place] = True
            elif within or (is_above_runs and columns.step_key([name])):
                continue
            elif vocabulary.is_known(name) or not is_only_run:
                row[name] = cell
            elif _is_label(name, cell):
                row[CONFIG + name] = cell

    def _new_row(self, cells: dict[str, Any], parent: int, has_results: bool) -> int:
        self.rows.append(cells)
        self.parents.append(parent)
        self.has_results.append(has_results)
        return len(self.rows) - 1


def _informative(keys: Collection[str]) -> tuple[str, ...]:
    """Keys less the words that only say that there is a list: `eval_history` is `eval`, and `runs` is nothing."""
    return tuple(_CONTAINER_ENDING.sub("", key) for key in keys if not says(key, "container", "arms", "tasks"))


def _has_named_parts(part: Part) -> bool:
    return bool(part.cells) or any(each.key for each in part.parts)


def _rename(part: Part, name: str) -> None:
    """A number with no key takes the nearest key above it."""
    for cells in (part.cells, *part.curve):
        if VALUE in cells:
            cells[name] = cells.pop(VALUE)
    part.measures = {name}
    for each in part.parts:
        _rename(each, name)


def _name_arms(key_above: str, parts: list[Part], is_alone: bool) -> bool:
    """Whether the keys over several groups of runs name arms. If not, they name tasks or metrics."""
    if says(key_above, "arms", "tasks"):
        return says(key_above, "arms")
    keys = [part.key for part in parts]
    has_arm_word = any(map(vocabulary.is_arm_word, keys))
    if all(part.measures_of_runs == {VALUE} for part in parts) and any(map(vocabulary.is_metric, keys)):
        return has_arm_word and not all(map(vocabulary.is_metric, keys))
    if has_arm_word or is_alone or not parts:
        return has_arm_word
    are_alike = len(parts) == 1 or any(parts[0].measures_of_runs & part.measures_of_runs for part in parts[1:])
    return are_alike and not any(map(vocabulary.is_task, keys))


def _parts_that_are_arms(part: Part) -> list[Part] | None:
    """The objects named like `baseline` and `ours`, if all the scores of a row lie in such objects."""
    measured = [each for each in part.parts if each.measures]
    scored = [each for each in measured if not says(each.key, "summary")] or (measured if len(measured) == 1 else [])
    if part.is_arm or part.has_own_score() or not scored or any(each.is_row for each in scored):
        return None
    named = [each for each in scored if vocabulary.is_arm_word(each.key) or says(part.key, "arms")]
    alike = [each for each in scored if named and each.measures & named[0].measures]
    if len(alike) > 1 and not any(vocabulary.is_metric(n) for each in scored for n in each.measures - _all(alike)):
        return alike
    below = [_parts_that_are_arms(each) for each in scored if any(map(vocabulary.is_metric, each.measures))]
    return [each for found in below for each in found or ()] if all(below) else None


def _all(parts: list[Part]) -> set[str]:
    return set().union(*(part.measures for part in parts))


def _is_label(name: str, cell: Any) -> bool:
    """A short text or a switch that may tell one run's setup from another's, and is not how the run turned out."""
    if isinstance(cell, bool):
        return bool(_SWITCH.fullmatch(plain(name)))
    is_short = isinstance(cell, str) and len(cell) <= _LONGEST_LABEL and cell.count(" ") < 3
    if not is_short or _PATH_OR_ID.search(cell) or _VERDICT.fullmatch(cell):
        return False
    return not (vocabulary.is_remark(name) or (vocabulary.is_metric(name) and any(map(str.isdigit, cell))))
