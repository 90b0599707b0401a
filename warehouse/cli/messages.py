"""Progress, warnings and errors. They go to stderr, so that stdout holds results alone."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from warehouse.errors import Note, WarehouseWarning
from warehouse.text import printable


def say(text: str = "") -> None:
    print(printable(text), file=sys.stderr, flush=True)


def warning(text: str) -> None:
    say(f"warning: {text}")


def error(text: str) -> None:
    say(f"error: {text}")


@contextmanager
def printing_warnings() -> Iterator[None]:
    """Prints the library's warnings after the result, where a long table cannot scroll them away."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", WarehouseWarning)
        try:
            yield
        finally:
            for line in dict.fromkeys(f"{'note' if w.category is Note else 'warning'}: {w.message}" for w in caught):
                say(line)
