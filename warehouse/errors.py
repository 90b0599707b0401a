"""The exceptions that the library raises for the user to read."""

from warehouse.ingest.errors import UsageError, WarehouseError, import_extra

__all__ = ["UsageError", "WarehouseError", "import_extra"]
