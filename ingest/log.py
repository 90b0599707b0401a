"""What one source states about one run: its names, points, config, checkpoints and stages."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from warehouse.ingest.lake.configs import flatten
from warehouse.ingest.lake.series import RUNTIME, TIMESTAMP, Points

__all__ = ["RUNTIME", "TIMESTAMP", "Kind", "Log", "Status"]

# `seeds/log_kinds.csv` says what each kind means to the models.
Kind = Literal[
    "wandb",
    "wandb_server",
    "wandb_export",
    "wandb_chart",
    "wandb_summary",
    "tensorboard",
    "tensorboard_export",
    "mlflow",
    "trackio",
    "swanlab",
    "trainer_state",
    "jsonl",
    "table",
    "summary",
    "console",
    "evaluation",
    "tokens",
    "samples",
    "inventory",
    "tracker",
    "config",
    "checkpoint",
]
Status = Literal["finished", "failed", "partial", "running"]


@dataclass
class Log:
    """Only what the source itself says. The models read names from paths and configs, so leave those unset.

    Attributes:
        key: Tells this log from the others in its source, and stays the same as the source grows.
        is_append_order: Whether `line` is the order of writing, so that a step going backwards is a restart.
        is_table_row: Whether rows of a table name this run, which outranks a log's own names.
        step_basis: `logged`, or what stood in for a step that was not.
        name: The run's name, which may hold its seed.
        arm: Set only where a column gives the arm as such.
        wandb_ids: One for a W&B log; for an inventory row, one an attempt, in order.
        output_dir: The run's folder, as stated.
        evaluated_model: For an evaluation, the model's path or name.
        started_at: Unix seconds.
        first_step, last_step: For a log whose steps are not those of its points.
        row_digests: For a snapshot of a whole history, a hash of its first 1, 2, 3, ... rows.
        purge_step: The step from which its writer discarded what earlier logs of the run hold.
        continues_steps: Whether it counts from 0, but goes on from the last log with its W&B id.
        holds_repeats: Whether its values at one step are repeated measurements, such as an evaluation's episodes.
        higher_is_better: A direction for each key that the source gives one.
        checkpoints, stages: Rows of the lake's tables of those names, less the load and the log.
    """

    kind: Kind
    key: str = ""
    line: int | None = None
    is_append_order: bool = False
    is_table_row: bool = False
    step_basis: Literal["logged", "inferred", "row_order", "wandb_step"] = "logged"
    project: str | None = None
    name: str | None = None
    arm: str | None = None
    seed: int | None = None
    algorithm: str | None = None
    base_model: str | None = None
    wandb_ids: list[str] = field(default_factory=list)
    output_dir: str | None = None
    evaluated_model: str | None = None
    status: Status | None = None
    started_at: float | None = None
    first_step: int | None = None
    last_step: int | None = None
    planned_steps: int | None = None
    size_bytes: int | None = None
    row_digests: list[int] | None = None
    purge_step: int | None = None
    continues_steps: bool = False
    holds_repeats: bool = False
    higher_is_better: dict[str, bool] = field(default_factory=dict)

    # The field that each key was read from, where a layout read it.
    fields: dict[str, str] = field(default_factory=dict, init=False)
    points: Points = field(default_factory=Points, init=False)
    config: dict[str, tuple[int | None, str | None]] = field(default_factory=dict, init=False)
    evaluation_settings: dict[tuple[str, str], str | None] = field(default_factory=dict, init=False)
    checkpoints: list[dict[str, Any]] = field(default_factory=list, init=False)
    stages: list[dict[str, Any]] = field(default_factory=list, init=False)

    def add_row(self, line: int, step: int | None, values: Mapping[str, float]) -> None:
        """One row's numbers. Leave missing values out, and keep NaN and infinity. A final score has no step.

        In a binary format, `line` is the record's number.
        """
        self.points.add_row(line, step, values)

    def add_column(self, key: str, lines: ArrayLike, steps: ArrayLike, values: ArrayLike) -> None:
        """Many values of one key at once: the fast way, where the parser gives arrays."""
        self.points.add_columns([key], lines, steps, [np.asarray(values)])

    def add_config(self, config: Mapping[Any, Any], line: int | None = None) -> None:
        """Flatten a nested config. A key that is given again takes the later value."""
        self.config.update((key, (line, value)) for key, value in flatten(config))

    def add_evaluation_settings(self, task: str, settings: Mapping[str, Any]) -> None:
        """How the scores whose keys start with `task/` were measured. None means that a setting was not used."""
        self.evaluation_settings.update(((task, name), value) for name, value in flatten(settings))
