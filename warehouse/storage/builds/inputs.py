"""What a build was made from, so that the next ingest can tell, without dbt, whether another is needed."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

import xxhash

from warehouse.ingest.lake.manifest import Manifest
from warehouse.ingest.words import PROJECT
from warehouse.storage.layout import Layout
from warehouse.storage.settings.file import Settings

PROJECT_ENTRIES = ("dbt_project.yml", "profiles.yml", "macros", "models", "seeds", "tests/dbt")
_FILE = "inputs.json"
_CHANGES = {
    "lake": "the lake has changed",
    "settings": "warehouse.toml has changed",
    "project": "the models have changed",
    "root": "the store has moved, so the plain DuckDB shell and BI tools cannot find its Parquet files",
}


@dataclass(frozen=True)
class BuildInputs:
    """Digests, apart from `root`: where the store was, which the views over Parquet files remember."""

    lake: str
    settings: str
    project: str
    root: str

    @classmethod
    def of(cls, layout: Layout, manifest: Manifest, settings: Settings) -> "BuildInputs":
        # [display] only names things in tables and figures.
        built_from = {name: value for name, value in settings.values.items() if name != "display"}
        return cls(
            lake=manifest.digest(),
            settings=xxhash.xxh3_128_hexdigest(json.dumps(built_from).encode()),
            project=project_digest(layout.models),
            root=str(layout.root),
        )

    @classmethod
    def published(cls, layout: Layout) -> "BuildInputs | None":
        try:
            return cls(**json.loads(layout.database.resolve(strict=True).with_name(_FILE).read_bytes()))
        except (OSError, RuntimeError, ValueError, TypeError):
            return None

    def changes_from(self, earlier: "BuildInputs") -> list[str]:
        return [change for name, change in _CHANGES.items() if getattr(self, name) != getattr(earlier, name)]

    def save(self, build: Path) -> None:
        (build / _FILE).write_text(json.dumps(asdict(self)))


def project_digest(extra: Path) -> str:
    """A digest of our dbt project, and of one more file or folder."""
    digest = xxhash.xxh3_128()
    for top in [*(PROJECT / name for name in PROJECT_ENTRIES), extra]:
        for path in _files_under(top):
            digest.update(os.fsencode(str(path).removeprefix(str(top))) + b"\0" + path.read_bytes())
    return digest.hexdigest()


def _files_under(top: Path) -> list[Path]:
    paths = [top]
    for parent, inner, names in os.walk(top, followlinks=True):
        # dbt passes over hidden files, such as an editor's.
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        paths += [Path(parent, name) for name in sorted(names) if not name.startswith(".")]
    return [path for path in paths if path.is_file()]
