"""Failures that are shown to the user as a message, never as a traceback."""

import importlib
from types import ModuleType


class WarehouseError(Exception):
    """The work could not be done. The message gives the cause and, where there is one, the remedy."""


class UsageError(WarehouseError):
    """The request itself is wrong: an unknown flag, a value of the wrong type."""


class UnreadableError(WarehouseError):
    """Nothing in a source can be read. The message leaves out the path, which the caller adds."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise WarehouseError(
            f"This needs {error.name}, which comes with the `{extra}` extra. "
            f'In a clone of warehouse, run: pip install ".[{extra}]"'
        ) from None
