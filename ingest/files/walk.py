"""Lists the candidate sources under the paths that the user gave, without opening any file."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import xxhash

from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.files.entry import Entry
from warehouse.ingest.files.remote import is_url
from warehouse.ingest.files.trees import Node, Tree
from warehouse.ingest.spellings import CHECKPOINT_FOLDER, WANDB_FOLDER

if TYPE_CHECKING:
    from warehouse.ingest.files.remote.wandb_server import ServerRun

# Weights and pickles are never opened; the rest are files that models, tokenizers and W&B keep beside them.
_NEVER_READ = re.compile(
    r".*\.(?:safetensors|bin|pt|pth|ckpt|distcp|gguf|onnx|h5|msgpack|npy|npz|pkl|pickle|model|tiktoken|pyc)"
    r"|.*\.index\.json|.*-(?:wal|shm|journal)|.*\.lock|\.gitignore|\.DS_Store|\._.*|~\$.*"
    r"|(?:tokenizer|tokenizer_config|special_tokens_map|added_tokens|vocab|generation_config)\.json|merges\.txt"
)
# slime's dumps, and others like them. Their owner expects them to be read, so they are not passed over in silence.
_PICKLED_GENERATIONS = re.compile(
    r".*(?:rollout|generation|completion|prediction|sample(?!r)|log_?prob|train_data(?=/))"
    r"[^/]*(?:/(?:eval_|step_?)?\d[\d_]*)?\.(?:pt|pkl|pickle)"
)
# What rsync, NFS, the AWS CLI, rclone, gsutil, Syncthing, browsers and editors call a file that is on its way.
_IN_TRANSIT = re.compile(
    r"\..+\.[A-Za-z0-9]{6}|\.nfs[0-9a-f]+|.+\.(?:jsonl?|csv|parquet|log|txt)\.(?=\d*[A-Fa-f])[0-9A-Fa-f]{8}|.*~"
    r"|.*\.(?:tmp|temp|part|partial|filepart|incomplete|crdownload|download|gstmp|swp)"
)
_NEVER_ENTERED = {
    *(".git", ".cache", ".trash", ".venv", ".ipynb_checkpoints", "__pycache__", "node_modules"),
    *(".~tmp~", ".rsync-partial"),
}


@dataclass
class Listing:
    entries: list[Entry] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)  # cause by path
    n_passed_over: int = 0
    trees: dict[str, Tree] = field(default_factory=dict)  # by root
    folders: dict[str, set[str]] = field(default_factory=dict)  # the names in each that was listed
    entry_paths: set[str] = field(default_factory=set)
    not_opened: list[str] = field(default_factory=list)  # files that are never read, outside tools' own folders
    server_runs: "dict[str, ServerRun]" = field(default_factory=dict)  # by path

    def is_gone(self, path: str) -> bool:
        """Whether it is certain that nothing is at a path under one of the roots."""
        return any(tree.is_gone(path) for root, tree in self.trees.items() if path.startswith(f"{root.rstrip('/')}/"))


def is_never_read(name: str) -> bool:
    return bool(_NEVER_READ.fullmatch(name))


def is_mlflow_run(names: Collection[str]) -> bool:
    return "meta.yaml" in names and ("metrics" in names or "params" in names)


def is_trackio_inbox(path: str, names: Collection[str]) -> bool:
    """Whether a folder holds the numbered fragments of one process."""
    return path.split("/")[-2:-1] == ["inbox"] and any(re.fullmatch(r"[0-9]{8}\.jsonl", name) for name in names)


def folder_entry(path: str, files: dict[str, tuple[int, str]], commit: str | None = None) -> Entry:
    """A folder that is one source, from the size and stamp of each file under it."""
    stamp = xxhash.xxh3_64_hexdigest(repr(sorted(files.items())).encode())
    return Entry(path, 0, stamp, members={name: size for name, (size, _) in files.items()}, commit=commit)


def walk(roots: list[str]) -> Listing:
    """Every source under the roots, once, by its real path."""
    if any(map(is_url, roots)):
        from warehouse.ingest.files.remote.clients import forget_services

        forget_services()
    walker = _Walker()
    for root in roots:
        walker.start_at(root if is_url(root) else os.path.realpath(root))
    walker.listing.entries = sorted(walker.entries.values(), key=lambda entry: entry.path)
    walker.listing.entry_paths = set(walker.entries)
    return walker.listing


def _tree_at(root: str) -> Tree:
    if not is_url(root):
        return Tree()
    from warehouse.ingest.files.remote.tree import list_remote

    return list_remote(root)


class _Walker:
    def __init__(self) -> None:
        self.listing = Listing()
        self.entries: dict[str, Entry] = {}
        self._tree = Tree()

    def start_at(self, root: str) -> None:
        try:
            if root.startswith("wandb://"):
                self._list_server_runs(root)
                return
            self._tree = self.listing.trees[root] = _tree_at(root)
        except UnreadableError as error:
            self.listing.unreadable[root] = str(error)
        else:
            self.visit(root, is_named=True, is_quiet=False)

    def _list_server_runs(self, root: str) -> None:
        from warehouse.ingest.files.remote.wandb_server import WandbServer

        for run in WandbServer().runs(root):
            self.entries[run.entry.path], self.listing.server_runs[run.entry.path] = run.entry, run

    def visit(self, path: str, *, is_named: bool, is_quiet: bool, has_journal: bool | None = None) -> None:
        try:
            path.encode()
            node = self._tree.look(path)
            if node.kind == "folder":
                self._enter(node.path, is_quiet)
            elif not is_named and _IN_TRANSIT.fullmatch(os.path.basename(path)):
                self.listing.n_passed_over += 1
            elif node.kind == "file" and not is_never_read(os.path.basename(path)):
                self._add_file(node, is_named, is_quiet, has_journal)
            elif _PICKLED_GENERATIONS.fullmatch("/".join(path.split("/")[-2:])):
                self.listing.unreadable[path] = (
                    "pickles are never read, because loading one can run code; save its contents as JSONL"
                )
            elif is_named:
                self.listing.unreadable[path] = "weights, pickles, pipes and devices are never read"
            else:
                self.listing.n_passed_over += 1
                self.listing.not_opened += [] if is_quiet else [path]
        except UnicodeEncodeError:
            self.listing.unreadable[os.fsencode(path).decode(errors="replace")] = "its name is not UTF-8; rename it"
        except OSError as error:
            # A file can be renamed between the listing of its folder and this look at it.
            if is_named or not (os.path.islink(path) or isinstance(error, FileNotFoundError)):
                self.listing.unreadable[path] = error.strerror or str(error)
            else:
                self.listing.n_passed_over += 1

    def _add_file(self, file: Node, is_named: bool, is_quiet: bool, has_journal: bool | None) -> None:
        path, tree = file.path, self._tree
        if has_journal is None:
            has_journal = tree.exists(f"{path}-wal")
        stamp = file.stamp + (f"+{tree.look(f'{path}-wal').stamp}" if has_journal else "")
        if is_named or path not in self.entries:
            self.entries[path] = Entry(path, file.size, stamp, None, is_named, is_quiet, has_journal, tree.commit)

    def _enter(self, path: str, is_quiet: bool) -> None:
        if path in self.listing.folders:
            return
        tree = self._tree
        names = tree.names_in(path)
        self.listing.folders[path] = names
        if "pyvenv.cfg" in names or ("lake" in names and tree.exists(f"{path}/lake/format.json")):
            return
        if is_mlflow_run(names) or is_trackio_inbox(path, names):
            self.entries[path] = folder_entry(
                path, tree.files_under(path, lambda name: name != "artifacts"), tree.commit
            )
            return
        name = os.path.basename(path)
        if CHECKPOINT_FOLDER.fullmatch(name):
            self.entries[path] = folder_entry(path, tree.files_under(path, lambda _: True), tree.commit)
        is_quiet = (
            is_quiet or name == "wandb" or bool(CHECKPOINT_FOLDER.fullmatch(name) or WANDB_FOLDER.fullmatch(name))
        )
        for child in sorted(names - _NEVER_ENTERED):
            child_path = f"{'' if path == '/' else path}/{child}"
            self.visit(child_path, is_named=False, is_quiet=is_quiet, has_journal=f"{child}-wal" in names)
