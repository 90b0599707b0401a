"""The exceptions that the library raises, and the warnings that it gives, for the user to read."""

import warnings
from collections.abc import Iterable

from warehouse.ingest.errors import UsageError, WarehouseError, import_extra

__all__ = ["Note", "UsageError", "WarehouseError", "WarehouseWarning", "import_extra", "warn"]


class WarehouseWarning(UserWarning):
    """Something to know before relying on an answer."""


class Note(WarehouseWarning):
    """A note of a query's that a figure has no room for."""


def warn(texts: Iterable[str], category: type[WarehouseWarning] = WarehouseWarning) -> None:
    for text in texts:
        warnings.warn(text, category, stacklevel=3)
