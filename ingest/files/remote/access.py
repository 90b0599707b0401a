"""A remote source's bytes and the files around it, as of the commit or ETag that it was listed with."""

from typing import IO, cast

from warehouse.ingest.files.access import Access
from warehouse.ingest.files.entry import Entry
from warehouse.ingest.files.remote.clients import service_for
from warehouse.ingest.files.remote.service import ChangedError, MissingError, TransferError
from warehouse.ingest.files.remote.transfer import Transfer, TransferStream


class RemoteAccess(Access):
    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self._service = service_for(entry.path)
        # Without a commit the stamp is the ETag, followed by the journal's if there is one.
        etag = None if entry.commit else entry.stamp.partition("+")[0] or None
        self._own = Transfer(self._service, entry.path, entry.commit, entry.size, etag)
        self._other: Transfer | None = None
        self._failure: TransferError | None = None

    def open(self) -> IO[bytes]:
        return cast("IO[bytes]", TransferStream(self._own))

    def open_other(self, path: str) -> IO[bytes]:
        """Ends the last such stream."""
        self._end_other()
        size = (self._entry.members or {}).get(path.removeprefix(f"{self._entry.path}/"))
        is_journal = self._entry.has_journal and path == f"{self._entry.path}-wal"
        etag = self._entry.stamp.partition("+")[2] if is_journal and not self._entry.commit else None
        self._other = Transfer(self._service, path, self._entry.commit, size, etag)
        try:
            self._other.read_at(0, memoryview(bytearray(1)))
        except MissingError:
            if size is not None or is_journal:
                raise ChangedError from None
            self._other = None
            raise FileNotFoundError(path) from None
        return cast("IO[bytes]", TransferStream(self._other))

    def names_in(self, folder: str) -> list[str]:
        try:
            return self._service.patiently(lambda: self._service.names_in(folder, self._entry.commit))
        except MissingError:
            return []
        except TransferError as failure:
            self._failure = failure
            raise

    def _end_other(self) -> None:
        if self._other:
            self._other.close()
            self._failure = self._failure or self._other.failure

    def close(self) -> None:
        self._own.close()
        self._end_other()

    def raise_failure(self) -> None:
        if failure := self._own.failure or self._failure:
            raise failure
