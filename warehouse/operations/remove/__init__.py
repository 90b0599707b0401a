"""Takes runs and sources out of the lake: `plan` finds their rows, and `rewrite` deletes them."""

from collections.abc import Callable, Sequence

from warehouse.errors import WarehouseError
from warehouse.ingest.lake.manifest import Manifest
from warehouse.operations.build import build_under_lock, needs_build
from warehouse.operations.reclaim import reclaim_builds, reclaim_files
from warehouse.operations.remove import plan, rewrite
from warehouse.operations.restore import open_manifest
from warehouse.storage.builds import run_ids
from warehouse.storage.builds.published import Build
from warehouse.storage.layout import Layout
from warehouse.storage.lock import writer_lock
from warehouse.watcher import Watcher


def remove(
    layout: Layout,
    targets: Sequence[str],
    *,
    damaged: bool = False,
    secrets: bool = False,
    confirm: Callable[[plan.Removal], bool] | None = None,
    build: bool = True,
    watcher: Watcher | None = None,
) -> plan.Removal | None:
    """Returns what went, or None if `confirm` declined."""
    watcher = watcher or Watcher()
    layout.require_store()

    def planned() -> tuple[Manifest, plan.Removal]:
        manifest = open_manifest(layout, watcher.note)
        if plan.names_runs(manifest, targets) and needs_build(layout, manifest):
            build_under_lock(layout, manifest, watcher)
        return manifest, plan.removal(layout, manifest, targets, damaged, secrets)

    with writer_lock(layout, watcher.note):
        _, shown = planned()
    # Asked without the lock, so that a question left open holds up no ingest.
    if shown and confirm and not confirm(shown):
        return None
    with writer_lock(layout, watcher.note):
        manifest, removal = planned()
        if removal.outline() != shown.outline():
            raise WarehouseError("Nothing was removed, because the store has changed since. Run the command again.")
        if removal:
            rewrite.apply(manifest, removal)
            run_ids.forget(layout.run_ids, {run.run_id for run in removal.runs})
            watcher.note("Removed from the lake.")
            if build:
                # From scratch, since a database keeps deleted rows in its free space.
                build_under_lock(layout, manifest, watcher, from_scratch=True)
            reclaim_builds(layout, watcher.note, keep_previous=False)
            reclaim_files(layout, manifest)
            current = Build.current(layout)
            removal.needs_build = not build and current is not None
            removal.builds_left = [old.folder for old in Build.all(layout) if old != current]
    return removal
