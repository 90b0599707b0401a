"""What the caller sends to a worker for one source, and what comes back."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from warehouse.ingest.files.entry import Entry
from warehouse.ingest.lake.manifest import Load, new_load

if TYPE_CHECKING:
    import pyarrow as pa

    from warehouse.ingest.lake.points import LoadPoints

# Raise this when readers change what they land. The next ingest then reads again all that older ones read or skipped.
READERS_VERSION = 4
# Except tokens, which can be terabytes. Raise this too when their readers change what they land.
_TOKEN_READERS_VERSION = 1

ChangeKind = Literal[
    "new", "grew", "moved", "corrected", "restarted", "cut", "lacks_runs", "read_again", "no_longer_read"
]


@dataclass(frozen=True)
class Job:
    """Attributes:
    stamp: The entry's stamp, extended by whatever else decides how it is read.
    history: The loads that stand from this path, oldest first.
    layout: What the user's layouts state of its contents.
    removed: The record that the user removed what had landed from this path.
    has_new_sibling: Whether a file has arrived that its reader had looked for.
    keeps_text: Whether the text of generations lands, or only their scores.
    is_watched: Whether to mark the logs that have grown, so that their runs count as running.
    tries_again: Whether to read a local file that failed last time, even if it has not changed.
    read_like: For an excerpt of a file, the load whose layout is tried first.
    """

    entry: Entry
    lake: Path
    load_id: int
    stamp: str
    history: tuple[Load, ...] = ()
    layout: dict[str, Any] = field(default_factory=dict)
    removed: Load | None = None
    has_new_sibling: bool = False
    is_preview: bool = False
    keeps_text: bool = True
    is_watched: bool = False
    tries_again: bool = True
    read_like: Load | None = None

    @property
    def earlier(self) -> Load | None:
        """What last landed from this path."""
        return self.history[-1] if self.history else None

    @property
    def is_for_newer_readers(self) -> bool:
        """Whether the source last landed through readers that have changed since."""
        if self.earlier is None:
            return False
        has_tokens = self.earlier["format"] in ("token_shard", "token_parquet")
        return self.earlier.get("readers_version", 1) < (_TOKEN_READERS_VERSION if has_tokens else READERS_VERSION)

    @property
    def is_moved(self) -> bool:
        """Whether it last landed under another path. Readers go by names too, so it is read again."""
        return self.earlier is not None and "is_moved" in self.earlier

    @property
    def wants_missing_text(self) -> bool:
        """Whether the source last landed without its text, which is now wanted."""
        return self.keeps_text and self.earlier is not None and self.earlier.get("has_text") is False

    @property
    def is_read_differently(self) -> bool:
        """Whether the same bytes and layout might now give other rows than they last did."""
        return self.is_for_newer_readers or self.is_moved or self.has_new_sibling

    def load(self, **fields: Any) -> Load:
        """This job's line for the manifest."""
        own = {"load_id": self.load_id, "path": self.entry.path, "size": self.entry.size, "stamp": self.stamp}
        return new_load(**own | fields, readers_version=READERS_VERSION)


@dataclass(frozen=True)
class Landing:
    """A load that is ready to commit.

    Attributes:
        tables: Its small tables, with the lake's schemas, which the caller has yet to write.
        changes: What has happened to the source. None of them, if it was not read.
        replaces_logs: By load id, the numbers of the logs that it replaces in loads whose other logs stay.
        points, columns: Those that the caller has yet to write.
    """

    load: Load
    tables: "dict[str, pa.Table]" = field(default_factory=dict)
    changes: tuple[ChangeKind, ...] = ()
    replaces_logs: dict[int, list[int]] = field(default_factory=dict)
    points: "list[LoadPoints]" = field(default_factory=list)
    columns: dict[str, dict[str, list[Any]]] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        """A small table travels in Arrow's own format ten times as fast as in pickle's."""
        packed = {name: [batch.serialize() for batch in rows.to_batches()] for name, rows in self.tables.items()}
        return _unpacked, (vars(self) | {"tables": {name: list(map(bytes, each)) for name, each in packed.items()}},)


def _unpacked(fields: dict[str, Any]) -> Landing:
    import pyarrow as pa

    from warehouse.ingest.lake.schema import TABLES

    tables = {
        name: pa.Table.from_batches([pa.ipc.read_record_batch(batch, TABLES[name]) for batch in batches], TABLES[name])
        for name, batches in fields["tables"].items()
    }
    return Landing(**fields | {"tables": tables})
