"""What the caller sends to a worker for one source, and what comes back."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from warehouse.ingest.files.entry import Entry
from warehouse.ingest.lake.manifest import Load

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class Job:
    """Attributes:
    stamp: The entry's stamp, extended by whatever else decides how it is read.
    earlier: What last landed from this path.
    rollup_sql: For `tokens.rollup.land_together`: SQL that sums a step's tokens once they have landed.
    keeps_text: Whether the text of generations lands, or only their scores.
    """

    entry: Entry
    lake: Path
    load_id: int
    stamp: str
    earlier: Load | None = None
    columns: dict[str, Any] = field(default_factory=dict)
    is_preview: bool = False
    rollup_sql: str | None = None
    keeps_text: bool = True

    @property
    def wants_missing_text(self) -> bool:
        """Whether the source last landed without its text, which is now wanted."""
        return self.keeps_text and self.earlier is not None and self.earlier.get("has_text") is False

    def load(self, **fields: Any) -> Load:
        """This job's line for the manifest."""
        load: Load = {
            "load_id": self.load_id,
            "path": self.entry.path,
            "generation": 0,
            "status": "landed",
            "format": None,
            "size": self.entry.size,
            "stamp": self.stamp,
            "hash": None,
            "rows": 0,
            "files": [],
            "replaces": [],
        }
        load.update(fields)  # type: ignore[typeddict-item]
        return load


@dataclass(frozen=True)
class Landing:
    """A load that is ready to commit, with the small tables that the caller has yet to write."""

    load: Load
    tables: "dict[str, pa.Table]" = field(default_factory=dict)
