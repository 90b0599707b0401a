"""Runs `rows` and `zip`: walks a document down to its rows. Each object on the way is a row too, above those."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from warehouse.ingest import limits
from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.content import Content, Record
from warehouse.ingest.layouts.layout import Layout, Misfit
from warehouse.ingest.layouts.template import SEPARATORS, Template, alternatives, hole_joined, joined, template
from warehouse.ingest.parsing.numbers import is_number

VALUE = "value"
# The field that holds the keys which a `*` passed over.
PASSED_OVER = "*"
_LONGEST_LIST_KEPT = 20
_CONTAINERS: frozenset[type] = frozenset({dict, list})


class Cursor(NamedTuple):
    """How far one of the `rows` has come. `keys` are those that it spelled out since its last hole for a name."""

    text: str
    left: tuple[Template, ...]
    holes: dict[str, str]
    keys: tuple[str, ...] = ()


class Row(NamedTuple):
    """A hole's value is under its own spelling, as in `{arm}`. `route` is the one of the `rows` that ends here."""

    fields: Record
    parent: int
    line: int
    route: str | None


class Walk:
    """Attributes:
    examples: The lists that `examples` names, each with its row and its field.
    has_places_as_steps: Whether a `{step}` was a place in an array. Steps count from 1, and other places from 0.
    """

    def __init__(self, content: Content, layout: Layout) -> None:
        self.rows: list[Row] = []
        self.examples: list[tuple[int, str, Any]] = []
        self.has_places_as_steps = False
        self._layout, self._notes = layout, content.notes
        closed = (name for role in ("config", "ignore") for name in layout.get(role, []) if name.endswith("/**"))
        self._closed = [template(name.removesuffix("/**"), "key") for name in closed]
        # A hole must not take the list of seeds beside the arms for one more of them.
        leads = (template(names[0], "key") for names in layout.get("zip", []))
        self._closed += [lead for lead in leads if not lead.holes and "*" not in lead.text]
        self._cut_short = {text.partition("[/")[0] for text in layout.get("rows", []) if "[/" in text}
        self._arrays: dict[int, dict[str, list[Any]]] = {}
        self._zipped: set[str] = set()
        # For an array in a row: the one that it is not as long as, that one's length, and whether `zip` spells it out.
        self._uneven: dict[tuple[int, str], tuple[str, int, bool]] = {}
        self._find_rows(content)
        for names in layout.get("zip", []):
            if not sum(self._zip(place, names) for place in list(self._arrays)):
                raise Misfit("zip", f"no row has an array {names[0]!r} beside others as long")
        self._report_uneven_arrays()
        self._drop_arrays()
        self._keep_routes_apart()

    def leaves(self) -> Iterator[tuple[int, Record]]:
        """The lowest rows, each with the fields of all those above it."""
        seen: list[Record] = []
        for place, row in enumerate(self.rows):
            seen.append(seen[row.parent] | row.fields if place else row.fields)
        above = {row.parent for row in self.rows[1:]}
        return ((row.line, seen[place]) for place, row in enumerate(self.rows) if place not in above)

    def _find_rows(self, content: Content) -> None:
        """A file of many objects is a list, and `rows` may start either at that list or at each of its objects."""
        routes = [each for text in self._layout.get("rows", []) for each in alternatives(text)] or [""]
        lines = None if content.syntax == "object" else [line for line, _ in content.items]
        tries = [routes]
        if isinstance(content.document, list):
            tries = [*filter(any, tries), [f"*/{route}" for route in routes]]
        is_found = any(self._visit(content.document, list(map(_start, each)), 0, 1, lines) for each in tries)
        if not is_found and any(routes):
            raise Misfit("rows", f"nothing lies at {routes[0]!r}; its first keys are {_first_keys(content.document)}")

    def _visit(self, value: Any, cursors: list[Cursor], parent: int, line: int, lines: list[int] | None = None) -> bool:
        """Add the rows at and below a value, and say whether there were any."""
        is_word = isinstance(value, str | bool) and not ("." in str(value) and is_number(str(value)))
        ended = next((cursor for cursor in cursors if not (cursor.left or is_word)), None)
        cursor, place = ended or cursors[0], len(self.rows)
        fields: Record = {name if name == PASSED_OVER else f"{{{name}}}": text for name, text in cursor.holes.items()}
        self.rows.append(Row(fields, parent, line, ended and ended.text))
        own, going = {}, [cursor for cursor in cursors if cursor.left]
        has_objects = isinstance(value, dict) and not _CONTAINERS.isdisjoint(map(type, value.values()))
        if isinstance(value, dict) and not (going or has_objects):
            fields.update(zip(map(str, value), value.values(), strict=True))  # the commonest row, made quickly
            return True
        is_any_place = isinstance(value, list) and all(cursor.left[0].text == "*" for cursor in going)
        at_any_place = self._advanced(going, 0) if is_any_place else []
        # Beside objects, a bare number is a field. It is a row only where the rest of a route may be left out.
        cut_short = [cursor for cursor in going if cursor.text in self._cut_short and len(cursor.left) == 1]
        for key, child in _entries(value):
            is_beside_objects = has_objects and not isinstance(child, dict | list)
            below = at_any_place or self._advanced(cut_short if is_beside_objects else going, key)
            child_line = lines[key] if lines else line
            if not (below and self._visit(child, below, place, child_line)):
                own[str(key)] = child
        if not ended and len(self.rows) == place + 1:
            self.rows.pop()
            return False
        if isinstance(value, dict) or (ended and isinstance(value, list)):
            self._fill(place, own)
        elif ended:
            fields[VALUE if "metric" in cursor.holes else "/".join(cursor.keys) or VALUE] = value
        return True

    def _advanced(self, cursors: Iterable[Cursor], key: str | int) -> list[Cursor]:
        found: list[Cursor] = []
        for cursor in cursors:
            first, rest = cursor.left[0], cursor.left[1:]
            if first.text != key and isinstance(key, str) and any(closed.match(key) for closed in self._closed):
                continue
            if first.text == "**":
                found += [cursor, *(self._advanced([cursor._replace(left=rest)], key) if rest else ())]
                continue
            is_step_place = isinstance(key, int) and "step" in first.holes
            if match := first.match(str(int(key) + 1 if is_step_place else key)):
                self.has_places_as_steps |= is_step_place
                given = match.holes | ({PASSED_OVER: key} if "*" in first.text and isinstance(key, str) else {})
                holes = cursor.holes | {
                    name: hole_joined(name, cursor.holes.get(name), it) for name, it in given.items()
                }
                keys = () if set(first.holes) - {"seed", "step", "repeat"} else cursor.keys
                is_spelled_out = isinstance(key, str) and not first.holes
                found.append(Cursor(cursor.text, rest, holes, (*keys, str(key)) if is_spelled_out else keys))
        return found

    def _fill(self, place: int, own: Record) -> None:
        lists = [template(text, "column") for text in self._layout.get("examples", [])]
        for name, cell in flattened(own, lists):
            if isinstance(cell, list | dict) and any(each.match(name) for each in lists):
                self.examples.append((place, name, cell))
                continue
            self.rows[place].fields[name] = cell
            if isinstance(cell, list):
                self._arrays.setdefault(place, {})[name] = cell

    def _zip(self, place: int, names: list[str]) -> bool:
        """The first array gives the length, and may lie in a row above. With a hole, each match is a set of its own."""
        own, first = self._arrays[place], template(names[0], "column")
        row, is_zipped = self.rows[place], False
        for lead, items in self._arrays_seen_from(place).items():
            if not (match := first.match(lead)):
                continue
            members = {without_holes(names[0], lead): items}
            for text in names[1:]:
                for name, others in own.items():
                    found = template(text, "column").match(name) if name != lead and name in row.fields else None
                    if found and found.holes == match.holes and len(others) == len(items):
                        members[without_holes(text, name)] = row.fields.pop(name)
                        self._zipped.add(name)
                    elif found and found.holes == match.holes:
                        self._uneven[place, name] = lead, len(items), name == text
            if len(members) > 1 or (len(names) == 1 and lead in own):
                holes = {f"{{{name}}}": text for name, text in match.holes.items()}
                for cells in zip(*members.values(), strict=True):
                    self.rows.append(Row(holes | dict(zip(members, cells, strict=True)), place, row.line, row.route))
                is_zipped = True
        return is_zipped

    def _report_uneven_arrays(self) -> None:
        """A star also matches arrays that run along something else, such as the two ends of an interval."""
        for (place, name), (lead, length, is_named) in self._uneven.items():
            row, items = self.rows[place], self._arrays[place][name]
            is_of_seeds = lead in self._layout.get("seed", []) and not words.means(name, "statistic", "curve")
            is_result = is_of_seeds and any(type(item) is float for item in items)
            if name in row.fields and (is_named or is_result or name in self._zipped):
                where = "/".join([*self._names_above(place), name])
                cause = f"the array {where!r} was not read: it has {len(items)} values, and {lead!r} has {length}"
                self._notes.report(cause, row.line, "Put null in the place of each value that is missing.")

    def _names_above(self, place: int) -> list[str]:
        row = self.rows[place]
        names = [str(cell) for name, cell in row.fields.items() if name.startswith(("{", PASSED_OVER))]
        return names or (self._names_above(row.parent) if place else [])

    def _arrays_seen_from(self, place: int) -> dict[str, list[Any]]:
        above = self._arrays_seen_from(self.rows[place].parent) if place else {}
        return above | self._arrays.get(place, {})

    def _drop_arrays(self) -> None:
        """Those that led a `zip`, and those that are too long to be a setting."""
        leads = [template(names[0], "column") for names in self._layout.get("zip", [])]
        for place, arrays in self._arrays.items():
            for name, items in arrays.items():
                is_long = len(items) > _LONGEST_LIST_KEPT and self._layout.get("kind") != "examples"
                if is_long or any(lead.match(name) for lead in leads):
                    self.rows[place].fields.pop(name, None)

    def _keep_routes_apart(self) -> None:
        """If two of the `rows` give one field, as `train/*` and `eval/*` may, their own keys go in front of it."""
        if len(self._layout.get("rows", [])) < 2:
            return
        routes_of: defaultdict[tuple[Any, ...], set[str]] = defaultdict(set)
        for row in self.rows:
            names = [row.fields.get(hole) for hole in ("{arm}", "{seed}", "{task}", "{metric}")]
            for name in (name for name, cell in row.fields.items() if row.route and type(cell) is float):
                routes_of[name, *names].add(row.route or "")
        clashes = (_innermost(routes) for routes in routes_of.values())
        rivals = {route: route.split("/") for routes in clashes if len(routes) > 1 for route in routes}
        shared = set.intersection(*map(set, rivals.values())) if rivals else set()
        for row in self.rows:
            keys = rivals.get(row.route or "", [])
            if own := [key for key in keys if key not in shared and "*" not in key and "{" not in key]:
                row.fields["{task}"] = joined(row.fields.get("{task}"), "/".join(own))


def _innermost(routes: set[str]) -> set[str]:
    return {route for route in routes if not any(other.startswith(f"{route}/") for other in routes)}


def flattened(value: Record, whole: Iterable[Template] = (), prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested keys joined with slashes. An object that one of `whole` matches is not entered."""
    if prefix.count("/") > limits.NESTING_DEPTH:
        raise UnreadableError(f"it is nested over {limits.NESTING_DEPTH} levels deep")
    for key, cell in value.items():
        name = f"{prefix}{key}"
        if isinstance(cell, dict) and not any(each.match(name) for each in whole):
            yield from flattened(cell, whole, f"{name}/")
        else:
            yield name, cell


def _start(route: str) -> Cursor:
    return Cursor(route, tuple(template(part, "key") for part in route.split("/") if part), {})


def _entries(value: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(value, dict):
        return ((str(key), child) for key, child in value.items())
    return enumerate(value) if isinstance(value, list) else ()


def without_holes(text: str, name: str) -> str:
    """A field's name, or with holes what its template spells out beside them, as `T` is of `{metric}_T`."""
    if not template(text, "column").holes:
        return name
    # The word in front of a number, as in `run{seed}`, goes with it, unless it is a metric's.
    text = re.sub(r"([^\W\d_]+)[-_=#: ]{0,2}{(?:seed|step)}", lambda it: it[1] * words.is_score(it[1]), text)
    rest = re.sub(r"{\w+}|[*?()\[\]]", "", text).strip(f"{SEPARATORS}/")
    return rest or VALUE


def _first_keys(document: Any) -> str:
    first = document[0] if isinstance(document, list) and document else document
    return ", ".join(map(str, list(first)[:8])) if isinstance(first, dict) else "none"
