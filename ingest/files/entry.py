"""A file or folder as it was listed, before anything is read."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Entry:
    """One candidate source.

    Attributes:
        path: An absolute path, or a URL.
        size: Bytes at listing time. No more are read, so a file that is still growing has one consistent state.
        stamp: Changes whenever the content may have: a modification time or an ETag. It never orders attempts.
        members: For a folder that is one source, the size of each file under it by relative path. Else None.
        is_named: The user named this very file, so failing to recognise it is an error.
        is_quiet: It lies where unrelated files are expected, so failing to recognise it is not worth a warning.
        has_journal: Part of its content is in a SQLite write-ahead log, so equal bytes don't mean equal content.
        commit: For a file on the Hub, the commit that it was listed at, and is read at.
        alias: What `--include` may call it in place of its path's last part: a W&B run's name.
        fetched_to: The local folder that holds a fetched run's files.
    """

    path: str
    size: int
    stamp: str
    members: dict[str, int] | None = field(default=None, hash=False)
    is_named: bool = False
    is_quiet: bool = False
    has_journal: bool = False
    commit: str | None = None
    alias: str | None = None
    fetched_to: str | None = None
