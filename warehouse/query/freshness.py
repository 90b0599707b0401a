"""Whether the published build still reflects the lake and the settings."""

from warehouse.errors import WarehouseError
from warehouse.storage.layout import Layout


def is_behind(layout: Layout) -> bool:
    """True after `ingest --no-build`, a failed build or an edit of the settings. Usually it costs three stats."""
    try:
        built_at = layout.database.stat().st_mtime_ns
        inputs = (layout.lake / "manifest.jsonl", layout.settings)
        return any(path.exists() and path.stat().st_mtime_ns > built_at for path in inputs) and _differs(layout)
    except (OSError, WarehouseError):
        return False  # the answer itself stands, and `warehouse status` says what is wrong


def _differs(layout: Layout) -> bool:
    from warehouse.ingest.lake.manifest import Manifest
    from warehouse.storage.builds.inputs import BuildInputs
    from warehouse.storage.settings.file import Settings

    built, now = BuildInputs.published(layout), BuildInputs.of(layout, Manifest(layout.lake), Settings(layout.settings))
    return built is not None and (built.lake, built.settings) != (now.lake, now.settings)
