"""Builds the database from the lake: aside, tested, and then published in one step."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

from warehouse.errors import WarehouseError
from warehouse.ingest.errors import NO_ROOM, write_failure
from warehouse.ingest.lake.disk import flush_to_disk, write_atomically
from warehouse.ingest.lake.manifest import Manifest, files_of
from warehouse.storage.builds import publish, run_ids
from warehouse.storage.builds.dbt import run_dbt
from warehouse.storage.builds.inputs import BuildInputs
from warehouse.storage.builds.published import Build
from warehouse.storage.cache import stand_in_folder
from warehouse.storage.layout import Layout
from warehouse.storage.settings.file import Settings
from warehouse.storage.settings.rules import rules
from warehouse.storage.verify import damaged_files, refuse_damage, unread_by_builds


def is_current(layout: Layout, manifest: Manifest, settings: Settings) -> bool:
    return not why_stale(layout, manifest, settings)


def why_stale(layout: Layout, manifest: Manifest, settings: Settings) -> list[str]:
    """The reasons for a build, if there are any."""
    if (published := BuildInputs.published(layout)) is None:
        return ["warehouse.duckdb is a plain copy" if layout.database.is_file() else "there is no database"]
    return BuildInputs.of(layout, manifest, settings).changes_from(published)


def build(
    layout: Layout, manifest: Manifest, settings: Settings, *, full: bool = False, from_scratch: bool = False
) -> None:
    """Build and publish. The caller holds the store's lock.

    `from_scratch` reuses nothing of the last build. `full` also checks every byte of the lake, and goes through dbt.
    """
    layout.builds.mkdir(exist_ok=True)
    publish.adopt_plain_file(layout)
    inputs = BuildInputs.of(layout, manifest, settings)
    last = None if full or from_scratch else _reusable_build(layout, inputs)
    write_rules(layout, settings)
    with publish.drafting(layout) as draft:
        if not layout.run_ids.exists():
            run_ids.start(layout.run_ids, layout, draft.folder)
        if not (last and _build_on(last, layout, manifest, draft)):
            shutil.rmtree(draft.folder)
            draft.folder.mkdir()
            refuse_damage(manifest, damaged_files(manifest, trusted=() if full else unread_by_builds(manifest)))
            _run_models(layout, draft, through_dbt=full)
        run_ids.add(layout.run_ids, draft.database)
        inputs.save(draft.folder)
        draft.seal(manifest, _engine())
        publish.publish(layout, draft)
    shutil.rmtree(stand_in_folder(layout.root), ignore_errors=True)


def _reusable_build(layout: Layout, inputs: BuildInputs) -> Build | None:
    last, published = Build.current(layout), BuildInputs.published(layout)
    is_alike = last and published and published.project == inputs.project and last.sealed("engine") == _engine()
    return last if is_alike else None


def _build_on(last: Build, layout: Layout, manifest: Manifest, draft: Build) -> bool:
    """Bring a copy of the last build up to date. False if that fails, since a full build still may not."""
    trusted = files_of(last.loads() or []).keys() | unread_by_builds(manifest)
    refuse_damage(manifest, damaged_files(manifest, trusted=trusted))
    if not publish.copy_published(last, draft):
        return False
    try:
        with ThreadPoolExecutor(1) as pool:
            # Most of the copy will not change, so it goes to disk while the models run.
            flushing = pool.submit(flush_to_disk, draft.folder, [draft.database.name])
            _run_models(layout, draft)
            flushing.result()
    except (WarehouseError, OSError):
        return False
    return True


def _run_models(layout: Layout, draft: Build, *, through_dbt: bool = False) -> None:
    """Fill an empty draft, or bring a copy of the last build up to date."""
    # Imported here so that an ingest with nothing new never loads DuckDB.
    from warehouse.storage.builds.recording import find_recording
    from warehouse.storage.builds.replay import replay

    try:
        if recording := None if through_dbt else find_recording():
            if not draft.database.exists():
                shutil.copyfile(recording.empty_database, draft.database)
            replay(recording, layout, draft.database)
            if any(layout.models.rglob("[!.]*.*")):
                run_dbt(layout, draft.folder, ["--select", "path:user_models"])
        else:
            # The seeds are part of the project, so a copy has them already.
            run_dbt(layout, draft.folder, ["--exclude", "resource_type:seed"] if draft.database.exists() else [])
    except (WarehouseError, OSError) as error:
        if any(text in str(error) for text in NO_ROOM):
            raise write_failure(error, layout.builds) from None
        raise


def _engine() -> str:
    """Builds keep DuckDB's hashes of runs and metrics, which another version may work out differently."""
    import duckdb

    return duckdb.__version__


def write_rules(layout: Layout, settings: Settings) -> None:
    write_atomically(layout.rules, "".join(json.dumps(rule) + "\n" for rule in rules(settings)))
