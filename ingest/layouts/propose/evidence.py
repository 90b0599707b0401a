"""What a proposal starts from, and what it gives."""

from dataclasses import dataclass
from typing import NamedTuple

from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.content import Content
from warehouse.ingest.layouts.layout import Layout


class Member(NamedTuple):
    """One file of a family, with the seed in its path, and what else its path calls the run."""

    content: Content
    seed: int | None
    name: str


class Doubt(NamedTuple):
    """A near tie. `other` has the keys in which the runner-up differs, and `purpose` says when to take it."""

    cause: str
    purpose: str
    other: Layout


@dataclass
class Family:
    members: list[Member]
    stated: Layout

    @property
    def has_seed_in_path(self) -> bool:
        holes = self.stated.get("holes", {})
        return (
            "seed" in holes
            or "run" in holes
            or 2 * sum(each.seed is not None for each in self.members) >= len(self.members)
        )

    @property
    def has_arm_in_path(self) -> bool:
        """With no seed there, a folder such as `grpo_study` may as well hold all the arms."""
        names = {member.name for member in self.members}
        own = min(names).rpartition("/")[2] if self.has_seed_in_path else self.file_name
        return "arm" in self.stated.get("holes", {}) or len(names) > 1 or words.means(own, "arm_name")

    @property
    def file_name(self) -> str:
        return self.members[0].content.path.rpartition("/")[2].lower()

    @property
    def stem(self) -> str:
        return self.file_name.partition(".")[0]
