"""Lists the candidate sources under the paths that the user gave, without opening any file."""

import os
import re
import stat
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import xxhash

from warehouse.ingest.entry import Entry

CHECKPOINT_FOLDER = re.compile(r"(?:checkpoint|global_step|step)[-_](\d{1,15})")
# Weights and pickles are never opened; the rest are files that models, tokenizers and W&B keep beside them.
_NEVER_READ = re.compile(
    r".*\.(?:safetensors|bin|pt|pth|ckpt|distcp|gguf|onnx|h5|msgpack|npy|npz|pkl|pickle|model|tiktoken|pyc)"
    r"|.*\.index\.json|.*-(?:wal|shm|journal)|\.DS_Store|\._.*|~\$.*"
    r"|(?:tokenizer|tokenizer_config|special_tokens_map|added_tokens|vocab|generation_config)\.json|merges\.txt"
)
_NEVER_ENTERED = {".git", ".cache", ".trash", ".venv", ".ipynb_checkpoints", "__pycache__", "node_modules"}
_WANDB_FOLDER = re.compile(r"wandb|(?:offline-)?run-\d{8}_\d{6}-\w+")


@dataclass
class Listing:
    entries: list[Entry] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)  # cause by path
    n_passed_over: int = 0


def is_never_read(name: str) -> bool:
    return bool(_NEVER_READ.fullmatch(name))


def is_mlflow_run(names: Collection[str]) -> bool:
    return "meta.yaml" in names and ("metrics" in names or "params" in names)


def folder_entry(path: str, files: dict[str, tuple[int, str]]) -> Entry:
    """A folder that is one source, from the size and stamp of each file under it."""
    stamp = xxhash.xxh3_64_hexdigest(repr(sorted(files.items())).encode())
    return Entry(path, 0, stamp, members={name: size for name, (size, _) in files.items()})


def walk(roots: list[str]) -> Listing:
    """Every source under the roots, once, by its real path."""
    walker = _Walker()
    for root in roots:
        walker.visit(os.path.realpath(root), is_named=True, is_quiet=False)
    walker.listing.entries = sorted(walker.entries.values(), key=lambda entry: entry.path)
    return walker.listing


class _Walker:
    def __init__(self) -> None:
        self.listing = Listing()
        self.entries: dict[str, Entry] = {}
        self._entered: set[str] = set()

    def visit(self, path: str, *, is_named: bool, is_quiet: bool, has_journal: bool | None = None) -> None:
        try:
            path.encode()
            status = os.lstat(path)
            if stat.S_ISLNK(status.st_mode):
                status = os.stat(path)
                # A link to a file keeps its own name: in a Hub cache the target's is a hash.
                path = os.path.realpath(path) if stat.S_ISDIR(status.st_mode) else path
            if stat.S_ISDIR(status.st_mode):
                self._enter(path, is_quiet)
            elif stat.S_ISREG(status.st_mode) and not is_never_read(os.path.basename(path)):
                self._add_file(path, status, is_named, is_quiet, has_journal)
            elif is_named:
                self.listing.unreadable[path] = "weights, pickles, pipes and devices are never read"
            else:
                self.listing.n_passed_over += 1
        except UnicodeEncodeError:
            self.listing.unreadable[os.fsencode(path).decode(errors="replace")] = "its name is not UTF-8; rename it"
        except OSError as error:
            if is_named or not os.path.islink(path):
                self.listing.unreadable[path] = error.strerror or str(error)
            else:
                self.listing.n_passed_over += 1

    def _add_file(
        self, path: str, status: os.stat_result, is_named: bool, is_quiet: bool, has_journal: bool | None
    ) -> None:
        if has_journal is None:
            has_journal = os.path.exists(f"{path}-wal")
        stamp = str(status.st_mtime_ns) + (f"+{os.stat(f'{path}-wal').st_mtime_ns}" if has_journal else "")
        if is_named or path not in self.entries:
            self.entries[path] = Entry(path, status.st_size, stamp, None, is_named, is_quiet, has_journal)

    def _enter(self, path: str, is_quiet: bool) -> None:
        if path in self._entered:
            return
        self._entered.add(path)
        names = set(os.listdir(path))
        if "pyvenv.cfg" in names or ("lake" in names and os.path.exists(f"{path}/lake/format.json")):
            return
        if is_mlflow_run(names):
            self.entries[path] = folder_entry(path, _files_under(path, lambda name: name != "artifacts"))
            return
        name = os.path.basename(path)
        if CHECKPOINT_FOLDER.fullmatch(name):
            self.entries[path] = folder_entry(path, _files_under(path, lambda _: True))
        is_quiet = is_quiet or bool(CHECKPOINT_FOLDER.fullmatch(name) or _WANDB_FOLDER.fullmatch(name))
        for child in sorted(names - _NEVER_ENTERED):
            self.visit(
                os.path.join(path, child), is_named=False, is_quiet=is_quiet, has_journal=f"{child}-wal" in names
            )


def _files_under(folder: str, is_wanted: Callable[[str], bool]) -> dict[str, tuple[int, str]]:
    files = {}
    for parent, folders, names in os.walk(folder):
        if parent == folder:
            folders[:] = filter(is_wanted, folders)
        for path in (os.path.join(parent, name) for name in names):
            if os.path.isfile(path):
                status = os.stat(path)
                files[os.path.relpath(path, folder)] = status.st_size, str(status.st_mtime_ns)
    return files
