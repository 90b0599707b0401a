"""Finds the routes in a family's documents, by looking at all the values that lie at one place together."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice, pairwise
from typing import Any

from warehouse.ingest import columns
from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.content import Record
from warehouse.ingest.layouts.layout import BARE_KEYS, Layout
from warehouse.ingest.layouts.name import Name, look_like_seeds, read_alone, read_together, steps_in
from warehouse.ingest.layouts.propose import values as look
from warehouse.ingest.layouts.propose.arrays import Arrays
from warehouse.ingest.layouts.propose.evidence import Family
from warehouse.ingest.layouts.propose.examples import are_examples, sample_fields
from warehouse.ingest.layouts.propose.route import Known, Level, Route
from warehouse.ingest.layouts.propose.values import ITEMS_JUDGED, MOST_UNNAMED_SEEDS, VALUES_JUDGED
from warehouse.ingest.layouts.template import literal, template
from warehouse.ingest.parsing.numbers import is_plain_number

# The parts of the route to arms that have no seeds, beside those that have.
BASELINES = ("{arm}",)
_MOST_ARMS, _MOST_KEYS, _DEEPEST = 200, 1000, 12

# The values under each key of the objects at one place. A method deletes the keys that it has found routes for.
Children = dict[str, list[Any]]


class RouteFinder:
    """Attributes:
    beside: The keys of a layout for what is no route: lists of examples, and what is too large to be results.
    """

    def __init__(self, family: Family) -> None:
        self._family = family
        self.beside: defaultdict[str, list[str]] = defaultdict(list)

    def routes(self, values: list[Any], key: str, known: Known) -> list[Route]:
        """The routes from the values that lie at one place, under `key`."""
        known = known._replace(depth=known.depth + 1)
        values = values[:: 1 + len(values) // VALUES_JUDGED] if known.depth < _DEEPEST else []
        objects, arrays = ([value for value in values if isinstance(value, kind) and value] for kind in (dict, list))
        if len(objects) > len(arrays):
            return self._of_objects(objects, key, known)
        items = [item for array in arrays for item in array[:ITEMS_JUDGED]]
        if rows := [item for item in items if isinstance(item, dict)]:
            return self._of_rows(rows, key, known, arrays)
        return _of_arrays_of_arrays(arrays, key, known) if items and all(map(look.are_numbers, items)) else []

    def _through(self, part: str | Level, values: list[Any], key: str, known: Known) -> list[Route]:
        """The routes through a hole: one that ends at it, and those that go on."""
        objects = [value for value in values[:ITEMS_JUDGED] if isinstance(value, dict)]
        text = part if isinstance(part, str) else ""
        has_seeds = "{seed}" in text or any(map(look.seed_of, objects))
        below = known._replace(seed=known.seed or has_seeds, step=known.step or "{step}" in text)
        below = below._replace(is_one_of_several=isinstance(part, Level))
        if text not in ("", "*") and isinstance(values[0], list) and _are_examples(values[0]):
            return [Route((part, "*"), has_seeds, are_examples=True)]
        routes = self.routes(values, key, below)
        if has_seeds and not known.step and all(map(look.are_numbers, values)) and len(values[0]) > MOST_UNNAMED_SEEDS:
            routes = [Route(("{step}",), is_bare=True)]
        is_row = has_seeds or not routes or any(map(look.measures_of, objects[:1]))
        if is_row and not any(isinstance(value, list) for value in values[:ITEMS_JUDGED]):
            routes = [Route(is_bare=not objects), *routes]
        return [route.under(part, has_seeds=has_seeds or route.has_seeds) for route in routes]

    def _of_rows(self, rows: list[Record], key: str, known: Known, arrays: list[list[Any]]) -> list[Route]:
        """A list of objects. Its places are seeds or steps only if its key says so, and its rows name neither."""
        if key and (words.means(key, "of_examples") or are_examples(rows[:ITEMS_JUDGED])):
            self.beside["examples"].append(f"**/{literal(key)}")
            return []
        names = {str(name) for row in rows for name in row}
        texts = [str(name) for name, cell in rows[0].items() if isinstance(cell, str)]
        has_seed = any(map(look.seed_of, rows))
        has_step = any(look.is_number(row.get(columns.step_key(row) or "")) for row in rows) and not has_seed
        has_arm = any(words.means(name, "arm", "algorithm", "model") for name in names)
        is_named = has_arm or not key or any(words.means(name, "task", "metric") for name in names)
        is_named = is_named or (words.means(key, "wrapper") and bool(texts) and look.has_scores(rows[0]))
        are_side_by_side = known.is_one_of_several and look.are_like_lists(arrays)
        part, extra = "*", {}
        if has_seed or has_step:
            pass
        elif words.means(key, "of_seeds") and not known.seed and not has_arm:
            part = "{seed}"
        elif is_named:
            pass
        elif words.means(key, "of_steps") and not known.step:
            part = "{step}"
        elif words.means(key, "of_tasks") and texts:
            extra = {"task": texts[:1]}
        elif are_side_by_side and not (known.seed or texts) and look.has_scores(rows[0]):
            if not look.share_an_axis(arrays):
                return [replace(route, doubt=("seed", "step")) for route in self._through("{seed}", rows, "", known)]
        elif known.seed and not known.step and (axis := look.axis_of(arrays[0])):
            extra = {"task": [axis]}
        elif known.seed or not texts:
            return [route.under("*") for route in self.routes(rows, "", known) if route.has_seeds]
        routes = self._through(part, rows, "", known._replace(step=known.step or has_step))
        has_numbers = any(map(look.measures_of, rows))
        return [route.needing(extra) for route in routes if has_numbers or route.extra or route.parts[1:]]

    def _of_objects(self, objects: list[Record], above: str, known: Known) -> list[Route]:
        children: Children = defaultdict(list)
        for each in objects:
            for key, value in islice(each.items(), _MOST_KEYS):
                children[str(key)].append(value)
        is_one_run = known.depth == 1 and any(map(look.seed_of, objects)) and "seeds" not in children
        known = known._replace(
            is_one_of_several=False, seed=known.seed or is_one_run, seeds=look.listed_seeds(objects[0]) or known.seeds
        )
        sections = [key for key, values in children.items() if _is_section(key, values[0])]
        free = {key: values for key, values in children.items() if key not in sections}
        for key in [key for key, values in free.items() if _lists_examples(key, values[0])]:
            self.beside["examples"].append(f"**/{literal(key)}")
            del free[key]
        routes = self._of_numbered_keys(free, above, known)
        first = {key: next(filter(None, values), None) for key, values in free.items()}
        routes += Arrays(first, above, known, self._family).routes()
        free = {key: values for key, values in free.items() if not look.are_numbers(first[key])}
        routes += self._of_like_keys(free, sections, above, known)
        for key, values in free.items():
            deeper = self.routes(values, key, known)
            # What lies under a key such as `metrics` keeps its own name.
            is_wrapper = words.means(key, "wrapper") and isinstance(first[key], dict) and look.measures_of(values[0])
            if is_wrapper and children.keys().isdisjoint(values[0]) and not any(each.has_seeds for each in deeper):
                deeper = [Route(), *deeper]
            routes += [route.under(look.spelled_out(key)) for route in deeper]
        return _with_baselines(children, routes)

    def _of_numbered_keys(self, free: Children, above: str, known: Known) -> list[Route]:
        """Keys that hold a seed or a step, such as `seed_1`, `grpo_s2`, `checkpoint-10`, or a bare `42`."""
        by_template: defaultdict[str | None, list[str]] = defaultdict(list)
        may_be_runs = not known.seed and all(isinstance(values[0], dict) for values in free.values())
        names = read_together(free) if may_be_runs else {key: read_alone(key) for key in free}
        for key, values in free.items():
            by_template[_key_template(names[key], values[0], known)].append(key)
        by_template.pop(None, None)
        routes = []
        for text, keys in by_template.items():
            values, doubt = [value for key in keys for value in free[key]], None
            if not text:
                text, doubt = self._role_of_bare_keys(sorted(map(float, keys)), values, above, known)
            if text and (len(keys) > 1 or "seed" in keys[0].lower() or is_plain_number(keys[0])):
                routes += [
                    replace(each, doubt=each.doubt or doubt) for each in self._through(text, values, above, known)
                ]
                _delete(free, keys)
        return routes

    def _role_of_bare_keys(
        self, numbers: list[float], values: list[Any], above: str, known: Known
    ) -> tuple[str | None, tuple[str, str] | None]:
        if stated := [role for role in ("seed", "step") if BARE_KEYS in self._family.stated.get(role, [])]:
            return f"{{{stated[0]}}}", None
        if look.seed_of(values[0]):
            return "*" if len(set(map(look.seed_of, values))) == len(numbers) else None, None
        if any(number % 1 or number < 0 for number in numbers):
            return None, None
        if words.means(above, "of_seeds"):
            return "{seed}", None
        if words.means(above, "of_steps") and not known.step:
            return "{step}", None
        if words.means(above, "of_tasks", "size") or words.is_setting(above) or len(numbers) < 2:
            return None, None
        strides = {b - a for a, b in pairwise(numbers)}
        if len(numbers) > 2 and len(strides) <= 1 + len(numbers) // 10 and min(strides) > 1:
            return None if known.step else "{step}", None if known.seed else ("step", "seed")
        is_customary = look_like_seeds(list(map(int, numbers)), len(values) // len(numbers))
        if is_customary and sum(number % 5 == 0 for number in numbers) >= max(4, len(numbers) - 1):
            return None if known.step else "{step}", ("step", "seed")
        if known.seed or len(numbers) > _MOST_ARMS:
            return None, None
        if is_customary or (strides == {1} and isinstance(values[0], dict)):
            return "{seed}", ("seed", "step")
        return None, None

    def _of_like_keys(self, free: Children, sections: list[str], above: str, known: Known) -> list[Route]:
        keys = _largest_kin(free)
        is_one_arm = len(keys) == 1 and (words.means(above, "of_arms") or words.means(keys[0], "arm_name"))
        is_one_arm = is_one_arm and not (self._family.has_seed_in_path and self._family.has_arm_in_path)
        if (len(keys) < 2 and not is_one_arm) or (not known.seed and all(words.means(key, "of_seeds") for key in keys)):
            return []
        values = [value for key in keys for value in free[key]]
        objects = [value for value in values[:ITEMS_JUDGED] if isinstance(value, dict)]
        are_questions = len(keys) > ITEMS_JUDGED and (all(map(is_plain_number, keys)) or are_examples(objects))
        if len(keys) > _MOST_ARMS or are_questions:
            free.clear()
            if not above and _are_examples(objects):
                return [Route(("{question}",), are_examples=True)]
            self.beside["examples" if above else "ignore"].append(f"**/{literal(above)}" if above else "**")
            return []
        stem = self._family.stem if known.depth == 1 else ""
        level = Level(tuple(keys), above or stem, look.shape_of(values[0]))
        routes = self._through(level, values, "" if objects else keys[0], known)
        if f"**/{literal(keys[0])}" in self.beside["examples"]:
            self.beside["examples"] += [f"**/{literal(key)}" for key in keys[1:]]
        others = [key for key, each in free.items() if key not in keys and isinstance(each[0], dict | list)]
        if any(route.has_seeds for route in routes):
            others = [key for key in others if not _may_be_baseline(key, free[key][0], set(level.fields))]
        contrasts = [key for key in others if words.means(key, "contrast")]
        _delete(free, contrasts)
        self.beside["ignore"] += [f"{key}/**" for key in contrasts]
        if not others or any(len(route.parts) > 1 or route.has_seeds or route.extra for route in routes):
            _delete(free, keys)
        # A hole takes any key, so a route that ends at it has to be kept out of the others.
        return [route if route.parts[1:] else route.needing(_closing([*others, *sections])) for route in routes]


def _with_baselines(children: Children, routes: list[Route]) -> list[Route]:
    """`"base": {"acc": 0.4}` or `"base": 0.4`, beside arms that have seeds, is one more arm."""
    with_seeds = [route for route in routes if route.has_seeds and route.parts]
    if not (seeded := {key for route in with_seeds for key in _keys_at(route.parts[0], children)}):
        return routes
    first = {key: values[0] for key, values in children.items() if not isinstance(values[0], str)}
    theirs = [value for key, value in first.items() if key in seeded]
    scores, depth = look.keys_within(theirs), look.depth_of(theirs) - 1
    among_arms = any(isinstance(route.parts[0], Level) for route in with_seeds)
    arms = {key: value for key, value in first.items() if _may_be_baseline(key, value, scores if among_arms else set())}
    # Some are laid out as the others are, but stop short of the seeds.
    shallow = [key for key, value in arms.items() if look.depth_of(value) < depth]
    if short := [key for key in shallow if key in seeded or look.is_number(arms[key])]:
        routes = [_without_seeds(route, [key for key in first if key not in (*seeded, *short)]) for route in routes]
    has_arms = any(route.levels or "{arm}" in str(route.parts) for route in with_seeds)
    arm_fields = [] if has_arms else sorted(name for name in scores if words.means(name, "arm", "algorithm"))[:1]
    baselines = [key for key, value in arms.items() if key not in seeded and look.numbers_of(value) & scores]
    apart = {key for key, value in first.items() if key not in seeded and isinstance(value, dict | list)}
    apart |= {route.parts[0] for route in routes if route.parts and isinstance(route.parts[0], str)}
    closing = _closing([key for key in children if key in apart and key not in baselines])
    route = Route(BASELINES, has_seeds=True, extra={"arm": arm_fields}).needing(closing)
    return [*routes, route] if baselines and (has_arms or arm_fields) else routes


def _may_be_baseline(key: str, value: Any, scores: set[str]) -> bool:
    """By its name, or because it holds nothing but the scores that the arms beside it have."""
    is_alike = set() < look.numbers_of(value) <= scores and not words.means(key, "outcome", "generic", "task_name")
    is_named = words.means(key, "arm_name", "model_name")
    is_count = type(value) is int and words.means(key, "size")
    return (is_named or is_alike) and not (is_count or words.means(key, "summary", "contrast", "of_config", "setting"))


def _without_seeds(route: Route, closed: list[str]) -> Route:
    """With what follows its last level made optional, if that leads to a bare number for each seed."""
    if not (route.is_bare and route.levels and route.parts[0] == route.levels[0] and "{seed}" in str(route.parts[-1])):
        return route
    n_optional = len(route.parts) - 1 - route.parts.index(route.levels[-1])
    return replace(route, n_optional=n_optional).needing({"value": ["value", "mean"]} | _closing(closed))


def _closing(keys: list[str]) -> Layout:
    """What keeps a hole out of these keys."""
    configs = [key for key in keys if words.means(key, "of_config", "of_run")]
    return {"config": [f"{key}/**" for key in configs], "ignore": [f"{key}/**" for key in keys if key not in configs]}


def _keys_at(part: str | Level, children: Children) -> Iterable[str]:
    return part.keys if isinstance(part, Level) else filter(template(part, "key").match, children)


def _of_arrays_of_arrays(arrays: list[list[Any]], key: str, known: Known) -> list[Route]:
    """Pairs of a step and a value, or a curve for each seed."""
    first = arrays[0]
    if known.step or (words.means(key, "of_tasks") and not words.means(key, "of_steps", "of_seeds")):
        return []
    if all(look.are_numbers(item) and len(item) == 2 for item in first) and look.counts_up([x for x, _ in first]):
        return [Route(("*",), is_bare=True, extra={"step": ["0"], "value": ["1"]})]
    is_named = words.means(key, "of_steps", "of_seeds", "score")
    are_curves = is_named or (known.is_one_of_several and look.are_like_lists(arrays))
    are_curves = are_curves and (len(first) < len(first[0]) or len(first) == (known.seeds or ("", 0))[1])
    return [Route(("{seed}", "{step}"), True, True)] if are_curves and not known.seed else []


def _key_template(name: Name, value: Any, known: Known) -> str | None:
    """None for a key that holds no seed and no step, and an empty text for a bare number."""
    key = name.text
    for span, is_loose in () if known.step else list(steps_in(key))[-1:]:
        if not name.spans or (span.start > name.spans[0].start and not is_loose):
            name.mark(span)
    if not name.spans or not (isinstance(value, dict | list) or (look.is_number(value) and not name.rest)):
        return "" if is_plain_number(key) and not isinstance(value, str) else None
    for span in name.fields():
        if span.kind in ("time", "hash") and span.start > name.spans[0].start:
            name.mark(span._replace(kind="noise"))
    is_metric = words.is_score(name.rest) and not isinstance(value, dict)
    is_plain = words.only(name.rest, "container", "generic", "file")
    return name.template("{metric}" if is_metric else None if is_plain else "{arm}").replace("/", "?")


def _largest_kin(free: Children) -> list[str]:
    """The most keys whose values share half of their own keys, less those that sum up or compare the others."""
    shapes = {key: shape for key, values in free.items() if (shape := look.shape_of(values[0]))}
    kins = (
        [key for key, shape in shapes.items() if 2 * len(shape & first) >= len(shape | first)]
        for first in islice(shapes.values(), ITEMS_JUDGED)
    )
    keys = max(kins, key=len, default=[])
    # An arm may be called `combined` or `full_minus_aug`, but then it has just the keys that the others have.
    plain = [key for key in keys if not words.only(key, "summary") and not words.means(key, "contrast")]
    like_them = [
        key for key in keys if plain and shapes[key] == shapes[plain[0]] and not words.only(key, "statistic", "mean")
    ]
    return [key for key in keys if key in plain or key in like_them]


def _is_section(key: str, value: Any) -> bool:
    """Whether a key describes a run. One called `run` that has scores is the run."""
    if not isinstance(value, dict):
        return isinstance(value, list) and words.means(key, "of_nothing")
    return words.means(key, "of_config", "of_nothing") or (words.means(key, "of_run") and not look.has_scores(value))


def _lists_examples(key: str, value: Any) -> bool:
    is_long = isinstance(value, list) and len(value) > MOST_UNNAMED_SEEDS
    are_marks = is_long and key in sample_fields("verdict") and all(each in (0, 1) for each in value)
    return are_marks or (isinstance(value, dict | list) and words.means(key, "of_examples"))


def _are_examples(items: list[Any]) -> bool:
    rows = [item for item in items[:ITEMS_JUDGED] if isinstance(item, dict)]
    return bool(rows) and are_examples(rows)


def _delete(children: Children, keys: list[str]) -> None:
    for key in keys:
        del children[key]
