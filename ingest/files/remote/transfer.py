"""Reads one remote file as a stream: whole and of one version, or not at all.

The Hub client's own fsspec files do not promise that. They return wrong bytes, with no error, if a server ignores a
range or a streamed body ends early. They also wait out an outage anew for each file.
"""

import io
from typing import Any

from warehouse.ingest import limits
from warehouse.ingest.files.remote.service import ChangedError, Download, PassingError, Service, TransferError

# Readers look at a file's start, some of them at megabytes of it, before one reads it through. So much is kept in
# memory, and the connection is held meanwhile, so that the file is fetched once.
KEPT_BYTES = 12 * limits.MIB


class Transfer:
    """One file's download, which resumes where it broke.

    Attributes:
        failure: What ended it. It is raised again on every later read.
    """

    def __init__(
        self, service: Service, url: str, commit: str | None, size: int | None = None, etag: str | None = None
    ) -> None:
        self._service, self._url, self._commit = service, url, commit
        self._size, self._etag = size, etag
        self._kept = bytearray()
        self._download: Download | None = None
        self._chunk, self._chunk_start = b"", 0
        self.failure: TransferError | None = None

    def read_at(self, position: int, buffer: memoryview) -> int:
        """Fill some of the buffer. Only the true end of the file gives 0."""
        if self.failure:
            raise self.failure
        if position < len(self._kept):
            return _copy(self._kept, position, buffer)
        if position < self._chunk_start:
            self.close()
        try:
            while not self._chunk_start <= position < self._chunk_end and position != self._size:
                self._service.patiently(lambda: self._advance(position))
        except TransferError as failure:
            self.failure = failure
            raise
        return 0 if position == self._size else _copy(self._chunk, position - self._chunk_start, buffer)

    @property
    def _chunk_end(self) -> int:
        return self._chunk_start + len(self._chunk)

    def _advance(self, position: int) -> None:
        """Receive up to the chunk that holds `position`. Each call has its own retries, so progress renews them."""
        try:
            download = self._download or self._connect(position)
            while self._chunk_end <= position and self._chunk_end != self._size:
                self._receive(next(download.chunks, None))
            if self._chunk_end == self._size:
                # Reading to the end frees the connection for the next file.
                if any(download.chunks):
                    raise ChangedError
                self.close()
        except BaseException:
            self.close()
            self._chunk, self._chunk_start = b"", 0
            raise

    def _connect(self, position: int) -> Download:
        download = self._download = self._service.download(self._url, position, self._commit, self._etag)
        if _differ(download.size, self._size) or _differ(download.etag, self._etag):
            raise ChangedError
        if download.start > position:
            raise PassingError("the server sent another part of the file")
        self._size = self._size if download.size is None else download.size
        self._etag = self._etag or download.etag
        self._chunk, self._chunk_start = b"", download.start
        return download

    def _receive(self, chunk: bytes | None) -> None:
        if chunk is None:
            if self._size is not None:
                raise PassingError("the transfer ended early")
            self._size = self._chunk_end
            return
        self._chunk, self._chunk_start = chunk, self._chunk_end
        if self._size is not None and self._chunk_end > self._size:
            raise ChangedError
        if self._chunk_start <= len(self._kept) < min(self._chunk_end, KEPT_BYTES):
            self._kept += chunk[len(self._kept) - self._chunk_start :]

    def close(self) -> None:
        download, self._download = self._download, None
        if download:
            download.chunks.close()
            download.close()


class TransferStream(io.RawIOBase):
    """A transfer's bytes from the start. Several may follow one another, and closing one leaves the transfer open."""

    def __init__(self, transfer: Transfer) -> None:
        self._transfer = transfer
        self._position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        """Fill the buffer, as a local file does, however small the network's chunks are."""
        view, filled = memoryview(buffer).cast("B"), 0
        while filled < len(view) and (count := self._transfer.read_at(self._position, view[filled:])):
            self._position += count
            filled += count
        return filled


def _differ(found: object, expected: object) -> bool:
    return found is not None and expected is not None and found != expected


def _copy(data: bytes | bytearray, start: int, buffer: memoryview) -> int:
    with memoryview(data) as view:
        count = min(len(buffer), len(data) - start)
        buffer[:count] = view[start : start + count]
    return count
