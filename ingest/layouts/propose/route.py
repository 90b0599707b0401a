"""A way down through a document to some of its numbers."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from warehouse.ingest.layouts.layout import Layout


class Level(NamedTuple):
    """Keys whose values are alike, so that they are one coordinate of the numbers below them.

    `above` is the key that they lie under, and `fields` are the keys below them.
    """

    keys: tuple[str, ...]
    above: str
    fields: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Route:
    """Attributes:
    parts: Each is the text of a template, or a level that has no role yet.
    is_bare: Whether its numbers have no field's name of their own.
    extra: The other keys that its layout needs.
    n_optional: How many of its last parts an arm with no seeds lacks.
    are_examples: Whether its rows are single examples.
    doubt: The role that a hole was given on a near tie, and the runner-up.
    """

    parts: tuple[str | Level, ...] = ()
    has_seeds: bool = False
    is_bare: bool = False
    extra: Layout = field(default_factory=dict)
    doubt: tuple[str, str] | None = None
    n_optional: int = 0
    are_examples: bool = False

    def under(self, part: str | Level, **changes: Any) -> "Route":
        return replace(self, parts=(part, *self.parts), **changes)

    def needing(self, more: Layout) -> "Route":
        return replace(self, extra=self.extra | {key: [*self.extra.get(key, []), *more[key]] for key in more})

    @property
    def levels(self) -> list[Level]:
        return [part for part in self.parts if isinstance(part, Level)]


class Known(NamedTuple):
    """What the path and the objects above have given. `seeds` is the name and the length of an array of seeds.

    `is_one_of_several` is whether the values lie right under keys that are alike, such as arms.
    """

    seed: bool
    step: bool = False
    seeds: tuple[str, int] | None = None
    depth: int = 0
    is_one_of_several: bool = False
