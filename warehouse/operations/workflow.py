"""The steps that change a store, each under its lock: ingest, build and remove."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from warehouse.errors import UsageError, WarehouseError
from warehouse.ingest import pipeline
from warehouse.ingest.jobs.report import Problem, Report
from warehouse.ingest.lake.manifest import Manifest
from warehouse.operations.reclaim import reclaim_builds, reclaim_files, reclaiming_after
from warehouse.operations.restore import open_manifest
from warehouse.operations.roots import Include, PathLike, is_under, resolve_roots
from warehouse.storage import builds as builder
from warehouse.storage.layout import Layout
from warehouse.storage.lock import writer_lock
from warehouse.storage.settings.file import Settings
from warehouse.watcher import Watcher

if TYPE_CHECKING:
    from warehouse.operations.remove.plan import Removal


def ingest(
    layout: Layout,
    paths: Sequence[PathLike],
    *,
    project: str | None = None,
    arm: str | None = None,
    seed: int | None = None,
    pattern: str | None = None,
    include: Sequence[str] = (),
    text: bool = True,
    build: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
    is_preview: bool = False,
    watcher: Watcher | None = None,
) -> Report:
    """Land the sources under the paths, and build if anything changed. Labels persist in `warehouse.toml`."""
    watcher = watcher or Watcher()
    roots = resolve_roots(paths)
    picked = Include(include, roots)
    on_cluster = None if scheduler is None else _cluster_runner(scheduler, workers, watcher)
    settings = _labelled_settings(layout, roots, project=project, arm=arm, seed=seed, pattern=pattern)
    with writer_lock(layout, watcher.note):
        manifest = open_manifest(layout, watcher.note)
        # Read again: the ingest that this one waited for may have saved labels.
        settings = _labelled_settings(layout, roots, project=project, arm=arm, seed=seed, pattern=pattern)
        settings.save()
        with reclaiming_after(layout, manifest):
            report = pipeline.ingest(
                manifest,
                roots,
                columns_for=settings.columns_for,
                is_included=picked,
                workers=workers,
                # A dry run's store is private to this machine, and it reads no tokens.
                run_elsewhere=None if is_preview else on_cluster,
                is_preview=is_preview,
                keeps_text=text,
                progress=watcher.progress,
            )
        report.warnings += [Problem(None, None, f"--include {glob!r} matches no file") for glob in picked.unmatched]
        watcher.landed(report)
        if build and manifest.visible() and not builder.is_current(layout, manifest, settings):
            report.warnings += _build(layout, manifest, settings, watcher, lambda file: is_under(file, roots))
    return report


def build(layout: Layout, *, full: bool = False, watcher: Watcher | None = None) -> list[Problem]:
    """Build the database from the lake and the settings. Returns what the models found in doubt."""
    watcher = watcher or Watcher()
    layout.require_store()
    with writer_lock(layout, watcher.note):
        manifest = open_manifest(layout, watcher.note)
        return _build(layout, manifest, Settings(layout.settings), watcher, lambda _: True, full)


def remove(
    layout: Layout,
    targets: Sequence[str],
    *,
    damaged: bool = False,
    confirm: "Callable[[Removal], bool]" = lambda _: True,
    build: bool = True,
    watcher: Watcher | None = None,
) -> "Removal | None":
    """Take runs and sources out of the lake. Returns what went, or None if `confirm` declined."""
    from warehouse.operations.remove import plan, rewrite

    watcher = watcher or Watcher()
    layout.require_store()

    def planned() -> "tuple[Manifest, Removal]":
        manifest, settings = open_manifest(layout, watcher.note), Settings(layout.settings)
        if plan.names_runs(manifest, targets) and not builder.is_current(layout, manifest, settings):
            _build(layout, manifest, settings, watcher, lambda _: False)
        return manifest, plan.removal(layout, manifest, targets, damaged)

    with writer_lock(layout, watcher.note):
        _, shown = planned()
    # Asked without the lock, so that a question left open holds up no ingest.
    if shown and not confirm(shown):
        return None
    with writer_lock(layout, watcher.note):
        manifest, removal = planned()
        if removal.outline() != shown.outline():
            raise WarehouseError("Nothing was removed, because the store has changed since. Run the command again.")
        if removal:
            rewrite.apply(manifest, removal)
            watcher.note("Removed from the lake.")
            if build:
                # From scratch, since a database keeps deleted rows in its free space.
                _build(layout, manifest, Settings(layout.settings), watcher, lambda _: False, from_scratch=True)
            reclaim_builds(layout, watcher.note, keep_previous=False)
            reclaim_files(layout, manifest)
    return removal


def _labelled_settings(layout: Layout, roots: list[str], **labels: Any) -> Settings:
    settings = Settings(layout.settings)
    if given := {name: value for name, value in labels.items() if value is not None}:
        try:
            settings.label(roots, given)
        except WarehouseError as error:
            raise UsageError(str(error)) from None
    return settings


def _cluster_runner(scheduler: str, workers: int | None, watcher: Watcher) -> pipeline.Runner:
    from warehouse.ingest.jobs.cluster.dispatch import Cluster
    from warehouse.operations.rollup import rollup_sql

    if workers is not None:
        raise UsageError("Give --workers or --scheduler, not both: a cluster has its own workers.")
    return Cluster(scheduler, rollup_sql, watcher.note).run


def _build(
    layout: Layout,
    manifest: Manifest,
    settings: Settings,
    watcher: Watcher,
    is_wanted: Callable[[str | None], bool],
    full: bool = False,
    from_scratch: bool = False,
) -> list[Problem]:
    from warehouse.storage.database import connect

    watcher.note("Building...")
    builder.build(layout, manifest, settings, full=full, from_scratch=from_scratch)
    manifest.compact()
    reclaim_builds(layout, watcher.note)
    reclaim_files(layout, manifest)
    with connect(layout) as database:
        rows = database.sql(
            "select file, line, cause, remedy from ingest_issues where found_by = 'build' order by all"
        ).fetchall()
        counts = database.sql(
            "select count(distinct project), count(distinct (project, arm)), count(*) from runs"
        ).fetchall()[0]
    findings = [Problem(*row) for row in rows if is_wanted(row[0])]
    watcher.built(findings, dict(zip(("project", "arm", "run"), counts, strict=True)))
    return findings
