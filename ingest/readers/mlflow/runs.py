"""One MLflow run as a log, whichever store it was kept in."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warehouse.ingest.lake.series import NO_STEP
from warehouse.ingest.log import Log, Status
from warehouse.ingest.parsing import python_literal
from warehouse.ingest.readers.timed_points import TimedPoints, add_timed_points

# The file store writes numbers, and the SQL store names.
_STATUSES: dict[str, Status] = {
    **dict.fromkeys(("1", "RUNNING"), "running"),
    **dict.fromkeys(("3", "FINISHED"), "finished"),
    **dict.fromkeys(("4", "FAILED", "5", "KILLED"), "failed"),
}
Metric = list[tuple[int, int, float]]  # milliseconds, step, value


def run_log(
    uuid: str, *, experiment: Any, name: Any, parent: Any, status: Any, start_ms: Any, params: Mapping[str, str]
) -> Log:
    """`parent` is the name of the run that it is nested in."""
    log = Log(
        "mlflow",
        key=uuid,
        is_append_order=True,
        project=experiment if isinstance(experiment, str) and experiment not in ("", "Default") else None,
        name=name if isinstance(name, str) and name else None,
        status=_STATUSES.get(str(status)),
        started_at=int(start_ms) / 1000 or None if str(start_ms).isdecimal() and len(str(start_ms)) < 15 else None,
    )
    # Params are kept as Python prints them, and verl nests its keys with slashes.
    log.add_config({key.replace("/", "."): python_literal.unprinted(value) for key, value in params.items()})
    if isinstance(parent, str) and parent:
        log.add_config({"mlflow_parent": parent})
    return log


def add_metrics(log: Log, metrics: Mapping[str, Metric]) -> None:
    """Points are numbered in time order across keys, since that is how a restart shows."""
    # System metrics count their own samples, not training steps.
    names = sorted(name for name, points in metrics.items() if points and not name.startswith("system/"))
    if not names:
        return
    rows = np.concatenate([np.array(metrics[name], "i8,i8,f8") for name in names])
    keys = np.repeat(np.arange(len(names)), [len(metrics[name]) for name in names])
    order = np.lexsort((rows["f1"], rows["f0"]))
    keys, rows = keys[order], rows[order]
    steps = _steps(keys, rows["f1"])
    add_timed_points(log, names, TimedPoints(keys, np.arange(1, len(keys) + 1), steps, rows["f2"], rows["f0"] / 1000))


def _steps(keys: NDArray[np.int64], steps: NDArray[np.int64]) -> NDArray[np.int64]:
    """MLflow stores 0 where no step was given."""
    counts = np.bincount(keys)
    is_after_training = np.arange(len(steps)) >= steps.argmax()
    is_final_score = (steps == 0) & (counts[keys] == 1) & is_after_training
    return np.where(is_final_score, NO_STEP, steps)
