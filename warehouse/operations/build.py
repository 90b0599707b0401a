"""Builds the database from the lake and the settings, and then frees what the old build needed."""

from warehouse.ingest.jobs.report import Problem
from warehouse.ingest.lake.manifest import Manifest
from warehouse.operations.reclaim import reclaim_builds, reclaim_files
from warehouse.operations.restore import open_manifest
from warehouse.storage import builds
from warehouse.storage.layout import Layout
from warehouse.storage.lock import writer_lock
from warehouse.storage.settings.file import Settings
from warehouse.watcher import Watcher


def build(layout: Layout, *, full: bool = False, watcher: Watcher | None = None) -> list[Problem]:
    """Returns what the models found in doubt."""
    from warehouse.operations.overview import read_overview

    watcher = watcher or Watcher()
    layout.require_store()
    with writer_lock(layout, watcher.note):
        build_under_lock(layout, open_manifest(layout, watcher.note), watcher, full=full)
        overview = read_overview(layout)
    watcher.built(overview.problems, overview.contents)
    watcher.summed_up(None, overview)
    return overview.problems


def build_under_lock(layout: Layout, manifest: Manifest, watcher: Watcher, **how: bool) -> None:
    """`how` is as for `builds.build`."""
    watcher.building()
    builds.build(layout, manifest, Settings(layout.settings), **how)
    manifest.compact()
    reclaim_builds(layout, watcher.note)
    reclaim_files(layout, manifest)


def needs_build(layout: Layout, manifest: Manifest) -> bool:
    return not builds.is_current(layout, manifest, Settings(layout.settings))
