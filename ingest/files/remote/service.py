"""What a remote service must offer, the ways in which it fails, and when a failure is tried again."""

import logging
import random
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from warehouse.ingest.errors import UnreadableError

# Seconds to wait before each further try.
BACKOFF_SECONDS = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0)
_LONGEST_WAIT_SECONDS = 600
_URL_SECRETS = re.compile(r"(?<=://)[^/\s]*@|\?[^\s\"']+")
T = TypeVar("T")


class TransferError(UnreadableError):
    """A remote file or listing could not be fetched. It says nothing about the content."""


class MissingError(TransferError):
    """There is no such file or folder."""


class ChangedError(TransferError):
    def __init__(self) -> None:
        super().__init__("it changed after it was listed, so none of it was read; ingest it again")


class PassingError(TransferError):
    """A failure that another try may get past, after `wait_seconds` if the service asked for that."""

    def __init__(self, cause: str, wait_seconds: float | None = None) -> None:
        super().__init__(cause)
        self.wait_seconds = wait_seconds


class Stat(NamedTuple):
    size: int
    stamp: str


class Snapshot(NamedTuple):
    """The files at or under a URL, and the commit that they belong to where the service has commits."""

    files: dict[str, Stat]
    commit: str | None = None


@dataclass
class Download:
    """An answer whose body has yet to be read.

    Attributes:
        start: Where in the file the body starts, since a server may ignore a range.
        size: The whole file's, if stated.
        etag: Of the version being sent, unless a commit pins that.
    """

    start: int
    size: int | None
    etag: str | None
    chunks: Generator[bytes, None, None]
    close: Callable[[], object]


class Retrying(ABC):
    """A client of some service. `explain` translates what it raises, and so says what is worth another try."""

    # Set once a request has used up its tries, so that thousands of files do not each wait out an outage.
    is_down = False

    @abstractmethod
    def explain(self, error: Exception) -> TransferError: ...

    def patiently(self, request: Callable[[], T]) -> T:
        """`request()`, tried again after each passing failure. Raises `TransferError`, and nothing else."""
        waits = iter(BACKOFF_SECONDS[:1] if self.is_down else BACKOFF_SECONDS)
        while True:
            try:
                result = request()
            except Exception as error:
                failure = error if isinstance(error, TransferError) else self.explain(error)
                if not isinstance(failure, PassingError):
                    raise failure from None
                if (backoff := next(waits, None)) is None:
                    self.is_down = True
                    raise TransferError(f"{failure}, and again on each retry; ingest again to carry on") from None
                _wait(failure, backoff)
            else:
                self.is_down = False
                return result


class Service(Retrying):
    """A store of files. Its methods raise whatever the client raises."""

    @abstractmethod
    def snapshot(self, url: str) -> Snapshot: ...

    @abstractmethod
    def names_in(self, folder: str, commit: str | None) -> list[str]: ...

    @abstractmethod
    def download(self, url: str, start: int, commit: str | None, etag: str | None) -> Download: ...


def _wait(failure: PassingError, backoff: float) -> None:
    asked = min(failure.wait_seconds or 0, _LONGEST_WAIT_SECONDS)
    if asked > max(BACKOFF_SECONDS):
        logging.getLogger("warehouse").warning("Waiting %d s: %s.", asked, failure)
    # The jitter keeps a cluster's workers from all coming back at once.
    time.sleep(asked + backoff * random.uniform(0.5, 1))


def content_range(header: str | None, content_length: int | str | None) -> tuple[int, int | None]:
    """Where a body starts, and the whole file's size."""
    if match := re.fullmatch(r"bytes (\d+)-\d+/(\d+|\*)", header or ""):
        return int(match[1]), None if match[2] == "*" else int(match[2])
    return 0, None if content_length is None else int(content_length)


def without_secrets(error: object) -> str:
    """A client's words, fit for the manifest: one line, with no password or signature from a URL."""
    text = _URL_SECRETS.sub("", str(error)).strip().partition("\n")[0][:200].rstrip(".")
    return text or type(error).__name__
