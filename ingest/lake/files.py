"""Writes new Parquet files into the lake. A file means nothing until the manifest lists it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from warehouse.ingest.errors import write_failure
from warehouse.ingest.lake.disk import checksum, start_flushing
from warehouse.ingest.lake.encodings import options_for
from warehouse.ingest.lake.manifest import LakeFile
from warehouse.ingest.lake.secrets import without_secrets

READ_ONLY = 0o444


class LakeFiles:
    """The files that one piece of work adds: one for each table and partition that it writes to."""

    def __init__(self, lake: Path) -> None:
        self.lake = lake
        self._writers: dict[tuple[str, str], tuple[str, pq.ParquetWriter]] = {}
        self._ended: list[LakeFile] = []
        self.n_rows = 0

    def write(self, table: str, rows: pa.Table, partition: str = "", **encoding: Any) -> None:
        """Append rows to this work's file in the folder `table/partition`. `encoding` is for `ParquetWriter`.

        Every row enters the lake here, so this is where secrets are taken out.
        """
        rows = without_secrets(rows)
        with self._writing():
            if (table, partition) not in self._writers:
                # A random name, so that work which is tried twice never writes over itself.
                path = Path(table, partition, f"{os.urandom(8).hex()}.parquet")
                (self.lake / path.parent).mkdir(parents=True, exist_ok=True)
                options = options_for(table, rows.schema) | encoding
                self._writers[table, partition] = str(path), pq.ParquetWriter(self.lake / path, rows.schema, **options)
            self._writers[table, partition][1].write_table(rows)
        self.n_rows += rows.num_rows

    def end(self, table: str, partition: str = "") -> None:
        """Finish a partition's file, so that few are open at once. A later write to it starts another."""
        if (table, partition) in self._writers:
            path, writer = self._writers[table, partition]
            file = self.lake / path
            with self._writing():
                writer.close()
                size, digest = file.stat().st_size, checksum(file)
            self._ended.append({"table": table, "path": path, "size": size, "hash": digest, "is_redacted": True})
            start_flushing(file)
            # Even a read-only DuckDB connection can COPY over a file; permissions stop it, where there are any.
            with suppress(OSError):
                os.chmod(file, READ_ONLY)
            del self._writers[table, partition]

    def close(self) -> list[LakeFile]:
        for table, partition in list(self._writers):
            self.end(table, partition)
        return list(self._ended)

    def discard(self) -> None:
        for path, writer in self._writers.values():
            with suppress(OSError, pa.ArrowException):
                writer.close()
            writer.is_open = False  # or it tries again when it is collected, and prints why it failed
            (self.lake / path).unlink(missing_ok=True)
        self._writers.clear()
        while self._ended:
            (self.lake / self._ended.pop()["path"]).unlink(missing_ok=True)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.discard()
            raise write_failure(error, self.lake) from None
