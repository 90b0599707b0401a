"""A DuckDB and dbt warehouse for LLM post-training runs."""

import os
from typing import TYPE_CHECKING, Any

from warehouse.errors import UsageError, WarehouseError, WarehouseWarning

if TYPE_CHECKING:
    from warehouse.store import Store

__version__ = "1.0.0"
__all__ = ["Store", "UsageError", "WarehouseError", "WarehouseWarning", "open"]


def open(path: str | os.PathLike[str] | None = None) -> "Store":
    """The store at `path`, else at `$WAREHOUSE_STORE`, else at `./warehouse-data`. The first ingest creates it."""
    from warehouse.store import Store

    return Store(path)


def __getattr__(name: str) -> Any:
    # Every command and every ingest worker imports this package, and most never need DuckDB.
    if name == "Store":
        from warehouse.store import Store

        return Store
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
