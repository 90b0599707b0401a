"""The former home of the steps that change a store."""

from warehouse.operations.build import build
from warehouse.operations.ingest import ingest
from warehouse.operations.remove import remove

__all__ = ["build", "ingest", "remove"]
