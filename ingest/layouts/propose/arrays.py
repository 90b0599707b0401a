"""Proposes what an object's arrays of numbers run over: a counter beside them, a list of seeds, or their own places."""

from functools import cached_property
from math import isclose
from statistics import fmean, pstdev
from typing import Any

from warehouse.ingest import columns
from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.content import Record
from warehouse.ingest.layouts.layout import POSITION
from warehouse.ingest.layouts.propose.evidence import Family
from warehouse.ingest.layouts.propose.route import Known, Level, Route
from warehouse.ingest.layouts.propose.values import (
    MOST_SEEDS,
    MOST_UNNAMED_SEEDS,
    are_like_lists,
    are_numbers,
    counts_up,
    is_number,
    measures_of,
    spelled_out,
)
from warehouse.ingest.layouts.template import literal


class Arrays:
    """The arrays of numbers in one object, which lies under the key `above`."""

    def __init__(self, owner: Record, above: str, known: Known, family: Family) -> None:
        self._owner, self._above, self._known, self._family = owner, above, known, family
        self._all = {key: value for key, value in owner.items() if are_numbers(value)}
        self._left = {key: value for key, value in self._all.items() if "seeds" not in words.words_of(key)[-1:]}

    def routes(self) -> list[Route]:
        along_counters = [] if self._known.step else [*self._sacred(), *self._along_counters()]
        return [*along_counters, *self._along_seeds(), *self._along_places()]

    def _take(self, keys: list[str]) -> list[str]:
        self._left = {key: value for key, value in self._left.items() if key not in keys}
        return keys

    def _as_long_as(self, length: int) -> list[str]:
        return [key for key, value in self._left.items() if len(value) == length]

    def _sacred(self) -> list[Route]:
        """Sacred keeps the steps of `loss` in `loss_T`."""
        if not self._take([name for key in self._left if f"{key}_T" in self._left for name in (key, f"{key}_T")]):
            return []
        return [Route(extra={"zip": [["{metric}_T", "{metric}"]], "step": ["T"], "value": ["value/value", "value"]})]

    def _along_counters(self) -> list[Route]:
        counters = [key for key, value in self._left.items() if words.is_counter(key) and counts_up(value)]
        routes = []
        for counter in sorted(counters, key=lambda key: (key != columns.step_key(counters), len(key))):
            if counter in self._left and len(keys := self._as_long_as(len(self._left[counter]))) > 1:
                routes.append(self._zipped(counter, [key for key in self._take(keys) if key != counter], "step"))
        return routes

    def _along_seeds(self) -> list[Route]:
        lead, length = self._known.seeds or ("", 0)
        keys = [key for key in self._as_long_as(length) if not words.means(key, "statistic", "curve")]
        keys = [key for key in keys if not (key.endswith("s") and words.only(key[:-1], "size"))]  # such as `ranks`
        return [self._zipped(lead, self._take(keys), "seed")] if keys else []

    def _zipped(self, lead: str, keys: list[str], role: str) -> Route:
        is_every = all(key in (lead, *keys) for key in self._all if len(self._all[key]) == len(self._all[keys[0]]))
        extra = {"zip": [[literal(lead), *(["*"] if is_every else map(literal, keys))]], role: [lead]}
        is_bare = len(keys) == 1 and (words.means(keys[0], "value") or words.means(keys[0], "of_seeds"))
        return Route((), role == "seed", is_bare, extra | ({"value": keys} if is_bare else {}))

    def _along_places(self) -> list[Route]:
        roles = {key: self._role_of_places(key) for key in self._left}
        routes = []
        for role, other in dict.fromkeys(filter(None, roles.values())):
            keys = [key for key in roles if roles[key] == (role, other)]
            # An array as long as a curve runs along it, and so does a score such as `avg_acc` beside lists of seeds.
            alike = [key for key in self._as_long_as(len(self._left[keys[0]])) if not roles[key]]
            if role == "step":
                keys += alike
            elif role == "seed":
                keys += [key for key in alike if words.is_score(key) and not words.means(key, "statistic", "of_tasks")]
            is_all = len(keys) == sum(isinstance(value, list | dict) for value in self._owner.values())
            parts = (Level(tuple(keys), self._above),) if is_all and len(keys) > 1 else map(spelled_out, keys)
            doubt = (role, other) if other else None
            routes += [Route((part, f"{{{role}}}"), role == "seed", True, doubt=doubt) for part in parts]
        return routes

    def _role_of_places(self, key: str) -> tuple[str, str | None] | None:
        """`seed`, `step` or `repeat`, and the runner-up if it is in doubt. None where they may be classes."""
        if stated := [role for role in ("seed", "step") if POSITION in self._family.stated.get(role, [])]:
            return stated[0], None
        array, known = self._left[key], self._known
        is_curve, is_short = words.means(key, "of_steps"), len(array) <= MOST_UNNAMED_SEEDS
        if known.step:
            return ("repeat", None) if len(array) == 1 or self._is_all_there_is else None
        if words.is_counter(key) and counts_up(array):
            return None
        if words.is_setting(key) or (words.means(key, "of_examples", "statistic", "summary") and not is_curve):
            return None
        is_named_seeds = words.means(key, "of_seeds") or words.means(self._above, "of_seeds")
        has_mean = self._lies_beside_its_mean(array)
        if not known.seed and len(array) <= MOST_SEEDS and (is_named_seeds or (has_mean and "episode" not in key)):
            return "seed", None if is_named_seeds else "repeat"
        if has_mean or (words.means(key, "of_tasks") and not is_curve):
            return None
        is_named_curve = is_curve and (known.seed or not is_short or known.depth == 1)
        if is_named_curve or words.means(key, "curve") or words.means(self._above, "of_steps"):
            return "step", None
        n_empty = sum(each is None for each in self._owner.values()) if self._is_all_there_is else 0
        is_list_of_tasks = known.depth == 1 and len(self._all) + n_empty >= MOST_UNNAMED_SEEDS
        if is_list_of_tasks and not known.seed and not self._has_trends:
            return "seed", "step"
        if is_short and not known.seed and self._may_be_runs(key) and any(type(item) is float for item in array):
            return "seed", "step"
        if not is_short and (words.is_score(key) or (known.seed and self._is_all_there_is)):
            return ("step", "repeat") if self._has_trends else ("repeat", "step")
        is_wanted = self._family.stated.get("kind") == "runs" and self._is_all_there_is
        return ("step", "repeat") if is_wanted else None

    @cached_property
    def _has_trends(self) -> bool:
        return 4 * sum(map(_has_a_trend, self._all.values())) > len(self._all)

    @cached_property
    def _is_all_there_is(self) -> bool:
        return not any(map(is_number, map(self._owner.get, measures_of(self._owner))))

    def _lies_beside_its_mean(self, array: list[Any]) -> bool:
        numbers = [item for item in array if type(item) in (int, float)]
        means = (cell for key, cell in self._owner.items() if type(cell) is float and words.means(key, "summary"))
        return len(set(numbers)) > 1 and any(isclose(mean, sum(numbers) / len(numbers), rel_tol=2e-3) for mean in means)

    def _may_be_runs(self, key: str) -> bool:
        is_under_an_arm = self._known.depth > 1 and not self._above and words.is_score(key)
        are_arms = any(words.means(name, "arm_name") for name in self._all)
        return "seed" in self._family.file_name or is_under_an_arm or are_arms or self._are_like_results

    @cached_property
    def _are_like_results(self) -> bool:
        """Short lists side by side, with nothing else, that do not all rise or fall as curves do."""
        arrays = [[item for item in array if type(item) in (int, float)] for array in self._all.values()]
        is_unnamed = self._known.depth > 1 or not any(words.only(name, "held_out", "container") for name in self._all)
        are_curves = len(arrays[0]) > 3 and all(sorted(array) in (array, array[::-1]) for array in arrays)
        # A list of sizes or of names, or a file such as `per_class.json`, says what the places in the others are.
        has_axis = words.means(self._family.stem, "of_tasks") or any(
            words.means(key, "size", "setting") or not any(type(item) is float for item in cell)
            for key, cell in self._owner.items()
            if isinstance(cell, list) and len(cell) == len(arrays[0])
        )
        return is_unnamed and are_like_lists(arrays) and self._is_all_there_is and not (are_curves or has_axis)


def _has_a_trend(array: list[Any]) -> bool:
    """Whether its first and last thirds differ by more than its spread, as those of repeated measurements do not."""
    numbers = [item for item in array if type(item) in (int, float) and abs(item) < 1e100]
    third = len(numbers) // 3
    return third > 2 and abs(fmean(numbers[:third]) - fmean(numbers[-third:])) > pstdev(numbers) * max(
        1, 4 / third**0.5
    )
