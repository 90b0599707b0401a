"""A landed log as naming sees it, and the check that two of them claim the same points."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from warehouse.ingest.layouts.layout import HOME_MADE, Layout

K = TypeVar("K", bound=Hashable)

TRACKERS = ("wandb", "wandb_server", "wandb_summary", "mlflow", "trackio", "swanlab", "tokens")
_KEYS_COMPARED = 16


@dataclass(eq=False)
class LandedLog:
    """The model `int_naming` says what each attribute is."""

    path: str
    naming_path: str
    log_id: str = ""
    real_path: str = ""
    kind: str = "table"
    key: str = ""
    format: str | None = None
    reading: dict[str, Any] | None = None
    is_table_row: bool = False
    project: str | None = None
    name: str | None = None
    has_generated_name: bool = False
    group_name: str | None = None
    arm: str | None = None
    algorithm: str | None = None
    seed: int | None = None
    config_seed: int | None = None
    settings: str | None = None
    row_settings: dict[str, str] = field(default_factory=dict)
    wandb_id: str | None = None
    stated_path: str | None = None
    evaluated_model: str | None = None
    user_project: str | None = None
    user_arm: str | None = None
    user_seed: int | None = None
    step_basis: str = "logged"
    first_step: int | None = None
    last_step: int | None = None
    keys: list[str] = field(default_factory=list)
    first_values: str | None = None
    last_values: list[float | None] = field(default_factory=list)

    @property
    def stated_seed(self) -> int | None:
        return self.config_seed if self.seed is None else self.seed

    @property
    def is_home_made(self) -> bool:
        return self.format in HOME_MADE

    @property
    def family(self) -> str | None:
        return (self.reading or {}).get("family")

    @property
    def layout(self) -> Layout:
        """What its file's contents were read by."""
        return (self.reading or {}).get("layout", {})

    @cached_property
    def some_keys(self) -> list[str]:
        return self.keys[:: 1 + len(self.keys) // _KEYS_COMPARED]


def clashing(entries: Iterable[tuple[K, Hashable, LandedLog]]) -> set[K]:
    """Of logs with a label and a place, the labels of those that share most keys with another label's in one place."""
    entries, labels_at = list(entries), defaultdict(set)
    for label, place, log in entries:
        for key in log.keys:
            labels_at[place, key].add(label)
    return {
        label
        for label, place, log in entries
        if 2 * sum(len(labels_at[place, key]) > 1 for key in log.some_keys) >= len(log.some_keys) > 0
    }
