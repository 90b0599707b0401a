"""What a reader is given: one file or folder, with compression and text encoding already dealt with."""

import codecs
import io
import math
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import IO, Any, TypeVar

import xxhash

from warehouse.ingest import limits
from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.files.access import Access
from warehouse.ingest.files.entry import Entry
from warehouse.ingest.files.remote import is_url
from warehouse.ingest.files.streams import DecompressingStream, HashingStream, compression_of, numbered_lines

HEAD_BYTES = 256 * 1024
HOLE = "this line has NUL bytes, as a crash leaves in place of lost text"
# The encodings that need no setting, the likeliest first. Text in the wide ones has NUL bytes.
_NARROW, _WIDE = ["utf_8", "cp1252"], ["utf_8", "utf_16", "utf_32", "utf_16_le", "utf_16_be"]
_FIRST_ACCENT = re.compile(rb"(?<![\x80-\xff])[\x80-\xff]++[\x00-\x7f]")
_MOST_HOLES = 4
# If a file is emptied while a job writes to it, as logrotate's `copytruncate` does, NULs fill it up to the next line.
_TRUNCATED = bytes(16)
# All but NUL, and those that are sent to terminals.
_BINARY_CONTROL = re.compile(rb"[\x01-\x06\x10-\x1a\x1c-\x1f]")
T = TypeVar("T")


class Source:
    """A file or folder being read. Use it as a context manager.

    Attributes:
        name: The last part of the path, less any `.gz` or `.zst`.
        access: Reaches the files around it, whether it is local or remote.
        layout: What the user's layouts state of its contents.
        earlier_layout: The layout, with its `family`, that it last landed by under the same settings.
        stated_encoding: The user's `encoding` setting for this file.
        is_preview: Only names are wanted (a dry run), so a reader may skip bulk data.
        ends_mid_line: The line that `lines` last gave has no line ending, so it may still be being written.
        obstacle: What kept a reader from judging the source, such as a limit. It is told if no reader takes it.
        remedy: What would let a reader take it, told with the obstacle.
    """

    def __init__(
        self, entry: Entry, *, layout: Mapping[str, Any] | None = None, is_preview: bool = False, prefix_size: int = 0
    ) -> None:
        self.entry = entry
        self.path, self.size = entry.path, entry.size
        self.name = re.sub(r"\.(gz|zst|zstd)$", "", self.path.rpartition("/")[2])
        self.layout = dict(layout or {})
        self.earlier_layout: dict[str, Any] | None = None
        self.stated_encoding: str | None = self.layout.get("encoding")
        self.is_preview = is_preview
        self.ends_mid_line = False
        self.obstacle: str | None = None
        self.remedy: str | None = None
        self._prefix_size = prefix_size
        self._hashing: HashingStream | None = None
        self._decompressing: DecompressingStream | None = None
        self._folder_hash = xxhash.xxh3_128(repr(sorted(self.members.items())).encode())
        self._shared: dict[Callable[[Source], Any], Any] = {}
        self._cleanup = ExitStack()
        self.access = Access(entry)
        if is_url(entry.path) and not entry.fetched_to:
            # Imported here, so that local files never load the clients of remote services.
            from warehouse.ingest.files.remote.access import RemoteAccess

            self.access = RemoteAccess(entry)
        self._cleanup.callback(self.access.close)

    def __enter__(self) -> "Source":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._cleanup.close()
        self._shared.clear()  # What is shared refers to the source, so it would wait for the collector.
        if kind is None or issubclass(kind, Exception):
            self.access.raise_failure()

    @property
    def is_folder(self) -> bool:
        return self.entry.members is not None

    @property
    def members(self) -> dict[str, int]:
        """A folder's files: size by relative path."""
        return self.entry.members or {}

    def read_member(self, member: str) -> bytes:
        with self.access.open_other(f"{self.path}/{member}") as file:
            data = _read_document(io.BufferedReader(file))  # type: ignore[type-var]
        self._folder_hash.update(data)
        return data

    def shared(self, compute: Callable[["Source"], T]) -> T:
        """`compute(self)`, once, for work that several readers need in order to recognise or read a source."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        return self._shared[compute]

    @cached_property
    def _start(self) -> bytes:
        return self.access.start(HEAD_BYTES)

    @property
    def compression(self) -> str | None:
        return compression_of(self._start)

    @cached_property
    def head(self) -> bytes:
        """The first 256 KiB of the content."""
        return self.open().read(HEAD_BYTES) if self.compression or self._start.startswith(_TRUNCATED) else self._start

    @cached_property
    def encoding(self) -> str | None:
        """The text encoding, or None for a binary file."""
        encoding = self.stated_encoding or _encoding_of(self.head)
        is_wide = encoding.startswith(("utf-16", "utf-32"))
        return None if b"\0" in self.head[:1024] and not is_wide and not _is_text_with_holes(self.head) else encoding

    @cached_property
    def head_text(self) -> str:
        """`head` as text, whose last line may be cut; empty for a binary file."""
        return self.head.decode(self.encoding, "replace") if self.encoding else ""

    def open(self, buffer_bytes: int = HEAD_BYTES) -> IO[bytes]:
        """The content from its start, decompressed. It cannot seek, and a further call ends the last stream."""
        stream = self.open_with_hole(buffer_bytes)
        if (stream.peek() if self.compression else self._start).startswith(_TRUNCATED):
            while (ahead := stream.peek()).startswith(b"\0"):
                stream.read(len(ahead) - len(ahead.lstrip(b"\0")))
        return stream

    def open_with_hole(self, buffer_bytes: int = HEAD_BYTES) -> io.BufferedReader:
        """The same, with any NULs that it starts with."""
        if self._hashing:
            self._hashing.release()
        file = io.BytesIO(self._start) if self.size <= HEAD_BYTES else self.access.open()
        self._hashing = HashingStream(file, self.size, self._prefix_size)
        self._cleanup.callback(self._hashing.release)
        if self.compression:
            self._decompressing = DecompressingStream(self._hashing, self.compression)
        return io.BufferedReader(self._decompressing or self._hashing, buffer_bytes)

    def open_text(self, newline: str | None) -> IO[str]:
        return io.TextIOWrapper(self.open(), self.encoding or "utf-8", "replace", newline=newline)

    def read_bytes(self) -> bytes:
        return _read_document(self.open())

    def read_text(self) -> str:
        return self.read_bytes().decode(self.encoding or "utf-8", "replace")

    def lines(self, on_too_long: Callable[[str, int], None]) -> Iterator[tuple[int, str]]:
        """Each line with its number, from 1, less its line ending. A lone carriage return does not end a line.

        Args:
            on_too_long: Told the cause and line number of a line that is left out; pass `facts.issue`.
        """
        for number, line in numbered_lines(self.open_text(newline="\n"), on_too_long):
            self.ends_mid_line = not line.endswith(("\n", "\r"))
            yield number, line.rstrip("\r\n")

    @contextmanager
    def local_file(self) -> Iterator[str]:
        """A local path to the decompressed content, for libraries that seek. It is only to be read."""
        needs_copy = self.compression or (is_url(self.path) and self.entry.has_journal)
        yield self._local_copy if needs_copy else self.access.local_path(self.path)

    @cached_property
    def _local_copy(self) -> str:
        """Made once, however many readers ask, and deleted with the source."""
        path = f"{self._cleanup.enter_context(tempfile.TemporaryDirectory())}/copy"
        with open(path, "wb") as copy:
            shutil.copyfileobj(self.open(), copy)
        if self.entry.has_journal:
            with self.access.open_other(f"{self.path}-wal") as journal, open(f"{path}-wal", "wb") as copy:
                shutil.copyfileobj(journal, copy)
        return path

    @property
    def damage(self) -> str | None:
        """Why decompression ended early, if it did."""
        return self._decompressing.damage if self._decompressing else None

    @property
    def content_hash(self) -> str | None:
        """The hash of a compressed source's content, if that was read whole."""
        return self._decompressing.content_hash if self._decompressing else None

    def digest(self) -> tuple[str, str | None, int]:
        """The hash of the stored bytes, the hash of their first `prefix_size`, and how many there were."""
        if self.is_folder:
            return self._folder_hash.hexdigest(), None, self.size
        if self._hashing is None:
            self.open()
        assert self._hashing is not None
        return self._hashing.finish(), self._hashing.prefix_hash, self._hashing.position


def _encoding_of(head: bytes) -> str:
    """Text that fits none is taken for damaged UTF-8. `parsing.garbled` reports the names that suffer by it."""
    if b"\0" in head[:1024]:
        sample, choices, most_mess = head[: len(head) // 4 * 4], _WIDE, 0.2
    elif not head.isascii() and (accent := _FIRST_ACCENT.search(head)):
        # Only the first, so that a stray byte further on does not change how all the rest is read.
        sample, choices, most_mess = accent[0], _NARROW, math.inf
    else:
        return "utf-8"
    from charset_normalizer import from_bytes

    fits = {match.encoding for match in from_bytes(sample, cp_isolation=choices, threshold=most_mess)}
    best = next((name for name in choices if name in fits), "utf_8")
    return "utf-8-sig" if best == "utf_8" else codecs.lookup(best).name


def _is_text_with_holes(head: bytes) -> bool:
    """A crash, NFS or a log's rotation leaves a few runs of NUL in text. A binary file has many, or other controls."""
    return len(re.findall(rb"\0+", head[:1024])) <= _MOST_HOLES and b"\n" in head and not _BINARY_CONTROL.search(head)


def _read_document(stream: IO[bytes]) -> bytes:
    chunks, total = [], 0
    while chunk := stream.read(16 * limits.MIB):
        chunks.append(chunk)
        total += len(chunk)
        if total > limits.DOCUMENT_BYTES:
            raise UnreadableError(
                f"it is over {limits.DOCUMENT_BYTES // limits.MIB} MiB, the limit for a format that is parsed whole; "
                "split it, or save it as JSONL or Parquet"
            )
    return b"".join(chunks)
