"""The word lists in `seeds/`, which the readers and the models both use."""

import csv
from functools import cache
from pathlib import Path

_ABOVE = Path(__file__).resolve().parents[1]
# The wheel carries the dbt project inside the package; in a checkout it stands at the top.
PROJECT = _ABOVE / "project" if (_ABOVE / "project").is_dir() else _ABOVE


@cache
def seed_rows(name: str) -> list[dict[str, str]]:
    """The rows of `seeds/NAME.csv`."""
    with (PROJECT / "seeds" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
