"""Lands the sources under some paths, and builds if anything changed."""

import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from warehouse.errors import UsageError, WarehouseError
from warehouse.ingest import pipeline
from warehouse.ingest.files.trees import Tree
from warehouse.ingest.files.walk import Listing
from warehouse.ingest.jobs.plan import note_absences
from warehouse.ingest.jobs.report import Problem, Report
from warehouse.ingest.lake.manifest import Load, Manifest
from warehouse.ingest.layouts.layout import HOME_MADE, path_match
from warehouse.operations.build import build_under_lock, needs_build
from warehouse.operations.known_paths import KnownPaths, Look, saved_files
from warehouse.operations.reclaim import reclaiming_after
from warehouse.operations.restore import open_manifest
from warehouse.operations.roots import Include, PathLike, is_under, resolve_roots
from warehouse.storage.builds.published import Build
from warehouse.storage.folders import StoreFolders
from warehouse.storage.lock import writer_lock
from warehouse.storage.settings.file import Settings
from warehouse.storage.settings.patterns import path_regex
from warehouse.watcher import Watcher


def ingest(
    folders: StoreFolders,
    paths: Sequence[PathLike],
    *,
    project: str | None = None,
    arm: str | None = None,
    seed: int | None = None,
    pattern: str | None = None,
    layout: PathLike | None = None,
    include: Sequence[str] = (),
    text: bool = True,
    build: bool | Callable[[Report], bool] = True,
    workers: int | None = None,
    scheduler: str | None = None,
    is_preview: bool = False,
    idle: float | None = None,
    tries_again: bool = True,
    is_local: bool = False,
    watcher: Watcher | None = None,
) -> Report:
    """The labels (`project`, `arm`, `seed` and `pattern`) are saved in `warehouse.toml`, as are the layouts of the
    file `layout` if they fit. With no `paths`, it looks again at all that were given before, each with its own flags.

    Args:
        build: Whether to build after a change, or a function that says so from what was read.
        idle: Given by `watch`. A run is `running` for so many seconds after its log is seen to grow.
        tries_again: Whether to read the files that failed last time, even if they have not changed.
        is_local: With no `paths`, whether to pass over the URLs.
    """
    watcher = watcher or Watcher()
    roots = resolve_roots(paths) if paths else []
    picked = Include(include, roots)
    on_cluster = None if scheduler is None else _cluster_runner(scheduler, workers, watcher)
    labels = {"project": project, "arm": arm, "seed": seed, "pattern": pattern}
    if not roots and (include or not text or any(value is not None for value in (layout, *labels.values()))):
        raise UsageError("Name the paths that these flags are for.")
    if not roots and not folders.lake.is_dir():
        raise UsageError(f"There is no store at {folders.root} yet. Name a file or folder to ingest.")
    _labelled_settings(folders, roots, labels, layout)  # A wrong label is refused before any store is made.
    with writer_lock(folders, watcher.note):
        manifest = open_manifest(folders, watcher.note)
        # Read again, since an ingest that this one waited for may have saved labels.
        settings = _labelled_settings(folders, roots, labels, layout)
        if layout is None:
            settings.save()
        known, saved, report = KnownPaths(folders, manifest), saved_files(folders), Report()

        def land(look: Look) -> Report:
            return pipeline.ingest(
                manifest,
                look.roots,
                stated_for=settings.stated_for,
                is_included=lambda entry: look.is_included(entry) and (entry.is_named or entry.path not in saved),
                workers=workers,
                # A dry run's store is private to this machine, and it reads no tokens.
                run_elsewhere=None if is_preview else on_cluster,
                progress=watcher.progress,
                fetch_progress=watcher.fetched,
                cache=folders.cache,
                may_restore=bool(roots) and idle is None,
                is_preview=is_preview,
                keeps_text=look.text,
                is_watched=idle is not None,
                tries_again=tries_again,
            )

        with reclaiming_after(folders, manifest):
            for look in [Look(roots, picked, text)] if roots else known.looks(is_local=is_local):
                report.extend(land(look))
        if layout is not None:
            _require_fit(settings, roots, report, layout)
            settings.save()
        _drop_remarks_on_unmatched(report, settings, manifest)
        if roots:
            failed = {problem.file for problem in report.failed}
            lasting = [root for root in roots if root not in failed and Path(root).parent != folders.frames]
            known.add(lasting, picked.globs, text)
            known.save()
        else:
            # The looks passed over the paths that are gone.
            note_absences(manifest, Listing(trees={"/": Tree()}))
            for line in known.warnings():
                watcher.warn(line)
        _forget_old_growth(manifest, roots or None, idle or 0)
        report.warnings += [Problem(None, None, f"--include {glob!r} matches no file") for glob in picked.unmatched]
        if roots or report.paths:
            watcher.landed(report)
        else:
            watcher.note("None of the paths that were ingested is there now. Their runs stay in the store.")
        may_build = build(report) if callable(build) else build
        if may_build and (manifest.visible() or folders.database.exists()) and needs_build(folders, manifest):
            report.overview = build_under_lock(folders, manifest, watcher, roots or None)
            report.warnings += report.overview.problems
            watcher.built(report.overview.problems, report.overview.contents)
        elif idle is not None and manifest.has_spent_lines:
            newest = Build.newest(folders)
            manifest.compact(last_built=(newest and newest.loads()) or [])
    watcher.summed_up(report, report.overview)
    return report


def _forget_old_growth(manifest: Manifest, roots: list[str] | None, idle: float) -> None:
    """Stop counting as running the logs that have not grown for `idle` seconds."""
    since = time.time() - idle
    quieter: list[Load] = [
        {**load, "growing": [mark for mark in load["growing"] if mark["at"] > since]}
        for load in manifest.loads.values()
        if any(mark["at"] <= since for mark in load.get("growing", ())) and is_under(load["path"], roots)
    ]
    if quieter:
        manifest.rewrite([*manifest.loads.values(), *quieter])


def _labelled_settings(
    folders: StoreFolders, roots: list[str], labels: dict[str, Any], layout: PathLike | None
) -> Settings:
    settings = Settings(folders.settings)
    try:
        if given := {name: value for name, value in labels.items() if value is not None}:
            settings.label(roots, given)
        if layout is not None:
            settings.read_only_by(Path(layout), roots)
    except WarehouseError as error:
        raise UsageError(str(error)) from None
    return settings


def _require_fit(settings: Settings, roots: list[str], report: Report, file: PathLike) -> None:
    """A layout must match some file and fit some file. One that names a file which holds results must fit that."""
    layouts = [each for each in settings.values["layout"] if each.get("under") in roots and each.get("kind") != "skip"]
    matched = [{path for path in report.paths if path_match(layout, path)} for layout in layouts]
    failed, skipped = ([it for it in each if "[[layout]]" in it.cause] for each in (report.failed, report.skipped))
    fits_none = {problem.file for problem in skipped} >= set().union(*matched)
    faults = [f"{problem.file}: {problem.cause}" for problem in failed or (skipped if fits_none else [])]
    example = f", such as {report.paths[0]}" if report.paths else ""
    # Each layout is there once for each root.
    idle = {each["path"][0] for each in layouts if "name" not in each}
    idle -= {layout["path"][0] for layout, paths in zip(layouts, matched, strict=True) if paths}
    faults += [f"the `path` {text!r} matches no file{example}" for text in sorted(idle)]
    if faults:
        raise WarehouseError(f"{faults[0]}. The layouts of {file} were not saved.")


def _drop_remarks_on_unmatched(report: Report, settings: Settings, manifest: Manifest) -> None:
    """A home-made file that `--layout` leaves out gives no run, so how it would be read is of no interest."""
    if not (
        closed := [re.compile(path_regex(glob)) for glob in settings.values.get("exclude", {}).get("unmatched", [])]
    ):
        return
    of_tools = {load["path"] for load in manifest.loads.values() if load.get("format") not in (None, *HOME_MADE)}

    def is_wanted(problem: Problem) -> bool:
        path = problem.file or ""
        is_open = path in of_tools or not any(regex.search(path) for regex in closed)
        return is_open or any(path_match(layout, path) for layout in settings.values.get("layout", []))

    report.warnings = list(filter(is_wanted, report.warnings))
    report.unread_results = list(filter(is_wanted, report.unread_results))
    report.skipped = [it if is_wanted(it) else Problem(it.file, None, "no layout matches") for it in report.skipped]


def _cluster_runner(scheduler: str, workers: int | None, watcher: Watcher) -> pipeline.Runner:
    from warehouse.ingest.jobs.cluster.dispatch import Cluster
    from warehouse.operations.rollup import rollup_sql

    if workers is not None:
        raise UsageError("Give --workers or --scheduler, not both: a cluster has its own workers.")
    return Cluster(scheduler, rollup_sql(), watcher.note).run
