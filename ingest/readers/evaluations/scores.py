"""What the readers of evaluation harnesses share."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from warehouse.ingest.facts import Facts
from warehouse.ingest.log import Log

_TIME_IN_NAME = re.compile(r"(\d{4})-(\d\d)-(\d\d)T(\d\d)[-:](\d\d)[-:](\d\d)")


def section(value: Any, *keys: str) -> dict[str, Any]:
    """The dict under these keys, or an empty one: harnesses leave out, and write null for, what they don't know."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def is_score(value: Any) -> bool:
    return type(value) is float or (type(value) is int and abs(value) < 1e308)


def task_name(task: str, shots: Any) -> str:
    """A score with examples in the prompt is another measurement than one without."""
    return f"{task}_{shots}shot" if type(shots) is int and shots > 0 else task


def model_path(path: Any, revision: Any) -> str | None:
    """Checkpoints on the Hub are often revisions of one name."""
    if not isinstance(path, str) or not path:
        return None
    return f"{path}@{revision}" if revision and revision != "main" and not path.startswith(("/", ".")) else path


def time_in_name(name: str) -> float | None:
    """The file's name has the writer's local time, with no zone. It is taken as UTC, which keeps the order."""
    if found := _TIME_IN_NAME.search(name):
        with suppress(ValueError):
            return datetime.fromisoformat("{}-{}-{}T{}:{}:{}".format(*found.groups())).replace(tzinfo=UTC).timestamp()
    return None


def add_scores(log: Log, scores: dict[str, float], facts: Facts) -> None:
    facts.add_log(log).add_row(1, None, scores)
    if not scores:
        facts.issue("it holds no scores")
