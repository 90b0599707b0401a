"""A folder, a file or a run's name, as a node in the tree of all paths."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice

from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.name import ATTEMPT, Name, Number, without_ids
from warehouse.ingest.layouts.naming.logs import LandedLog
from warehouse.ingest.layouts.template import EXTENSION

_EXTENSION = re.compile(f"{EXTENSION}$")
_HUB_KIND = re.compile(r"hf://(?:datasets|spaces|buckets)|[a-z0-9]+:")


class Node:
    """Attributes:
    name: Its text less any extension or revision, with what has been found in it.
    chain: The nodes from the top down to this one.
    logs: Those at it or below it.
    doubt: The code of a near tie in how it was read.
    is_name: Whether it may name an arm, a task or a project.
    """

    def __init__(self, text: str, parent: "Node | None", is_file: bool = False) -> None:
        self.text, self.parent, self.is_file = text, parent, is_file
        self.chain: list[Node] = [*parent.chain, self] if parent else []
        self.path, self.depth = "/".join(node.text for node in self.chain), len(self.chain) - 1
        stem = text.partition("@")[0] if self.path.startswith("hf:") and not is_file else text
        self.name = Name(_EXTENSION.sub("", stem) if is_file else stem)
        self.children: dict[tuple[str, bool], Node] = {}
        self.logs: list[LandedLog] = []
        self.seed: Number | None = None
        self.doubt: str | None = None
        self.is_name = False

    def below(self) -> Iterator["Node"]:
        for child in self.children.values():
            yield child
            yield from child.below()

    def leaves(self) -> list["Node"]:
        return [node for node in (self, *self.below()) if not node.children]

    def above(self, n_names: int) -> "Node | None":
        """The nth folder above it that is not generic."""
        named = (each for each in self.chain[-2::-1] if each.name.spans or not each.is_generic())
        return next(islice(named, n_names - 1, None), None)

    @property
    def seed_node(self) -> "Node | None":
        return next((node for node in self.chain if node.seed), None)

    @cached_property
    def stated_seeds(self) -> set[int]:
        return {seed for log in self.logs if (seed := log.stated_seed) is not None}

    @cached_property
    def seeds_below(self) -> set[int]:
        return {node.seed.value for node in self.below() if node.seed}

    @cached_property
    def last_steps(self) -> set[int | None]:
        return {log.last_step for log in self.logs}

    @property
    def is_one_of_whole_runs(self) -> bool:
        """`run_1` to `run_3` are repeats if all end at one step, and else may be the attempts of one run."""
        if not (self.parent and self.seed and self.seed.says == "run"):
            return False
        return len(self.parent.seeds_below) > 2 and len(self.parent.last_steps) == 1

    @cached_property
    def settings(self) -> frozenset[str]:
        """The configs at it or below it."""
        return frozenset(log.settings for log in self.logs if log.settings)

    @cached_property
    def child_names(self) -> set[str]:
        return {child.name.text for child in self.children.values()}

    @cached_property
    def holds_rank_0(self) -> bool:
        return any(re.search(r"(?i)rank[-_]?0", text) for text in self.child_names)

    @cached_property
    def shape(self) -> str:
        """Its path without the times and ids, which siblings may differ in."""
        return f"{self.parent.shape}/{without_ids(self.name.text)}" if self.parent else ""

    @property
    def is_wordless(self) -> bool:
        return not re.search(r"[^\W\d_]", without_ids(self.name.rest))

    @property
    def is_mere_noise(self) -> bool:
        return not self.is_file and not self.name.rest and {span.kind for span in self.name.spans} == {"noise"}

    def is_generic(self) -> bool:
        """Whether it says what a file or a folder is, and nothing about its run."""
        return _is_generic(self.name.rest, self.is_file) or (self.depth < 3 and bool(_HUB_KIND.fullmatch(self.path)))


@lru_cache(maxsize=1 << 16)
def _is_generic(rest: str, is_file: bool) -> bool:
    return words.only(ATTEMPT.sub("", rest), "container", "generic", *["file"] * is_file)
