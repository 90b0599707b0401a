"""What a build was made from, so that the next ingest can tell, without dbt, whether another is needed."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import xxhash

from warehouse.ingest.manifest import Manifest
from warehouse.layout import PROJECT, Layout
from warehouse.settings.file import Settings

_FILE = "inputs.json"


@dataclass(frozen=True)
class BuildInputs:
    """Digests, apart from `root`: where the store was, which the views over Parquet files remember."""

    lake: str
    settings: str
    project: str
    root: str

    @classmethod
    def of(cls, layout: Layout, manifest: Manifest, settings: Settings) -> "BuildInputs":
        folders = [*(PROJECT / name for name in ("macros", "models", "seeds")), layout.models]
        return cls(
            lake=manifest.digest(),
            settings=xxhash.xxh3_128_hexdigest(json.dumps(settings.values).encode()),
            project=digest_files([PROJECT / "dbt_project.yml"], folders),
            root=str(layout.root),
        )

    @classmethod
    def published(cls, layout: Layout) -> "BuildInputs | None":
        try:
            return cls(**json.loads(layout.database.resolve(strict=True).with_name(_FILE).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def save(self, build: Path) -> None:
        (build / _FILE).write_text(json.dumps(asdict(self)))


def digest_files(files: list[Path], folders: list[Path]) -> str:
    digest = xxhash.xxh3_128()
    for path in (*files, *(path for folder in folders for path in sorted(folder.rglob("*.*")) if path.is_file())):
        digest.update(path.name.encode() + b"\0" + path.read_bytes())
    return digest.hexdigest()
