"""What a results file says of its tasks, by which their files of samples are named and checked."""

from typing import Any

import pyarrow as pa

from warehouse.ingest.facts import Facts
from warehouse.ingest.lake.schema import TABLES


def state_task(facts: Facts, task: str | None, name: str, n_questions: Any) -> None:
    """For a source of one log.

    Args:
        task: The task as its file of samples names it. None if there is only one.
        name: The task as its metrics name it.
        n_questions: How many questions its samples should have. Anything but a positive count means unknown.
    """
    texts = {key: text and text.encode(errors="replace").decode() for key, text in (("task", task), ("name", name))}
    count = n_questions if type(n_questions) is int and 0 < n_questions < 1 << 31 else None
    row = {"load_id": facts.load_id, "log_number": 0, **texts, "n_questions": count}
    facts.add_table("stated_tasks", pa.Table.from_pylist([row], TABLES["stated_tasks"]))
