"""Builds the database from the lake: aside, tested, and then published in one step."""

import json
import shutil
from pathlib import Path

from warehouse.build import publish
from warehouse.build.dbt import run_dbt
from warehouse.build.inputs import BuildInputs
from warehouse.ingest.manifest import Manifest, write_atomically
from warehouse.layout import Layout
from warehouse.settings.file import Settings
from warehouse.settings.rules import rules


def is_current(layout: Layout, manifest: Manifest, settings: Settings) -> bool:
    return BuildInputs.published(layout) == BuildInputs.of(layout, manifest, settings)


def build(layout: Layout, manifest: Manifest, settings: Settings, *, full: bool = False) -> None:
    """Build and publish. The caller holds the store's lock."""
    inputs, last = BuildInputs.of(layout, manifest, settings), BuildInputs.published(layout)
    is_incremental = not full and last is not None and last.project == inputs.project
    draft = publish.new_draft(layout)
    try:
        is_incremental = is_incremental and publish.copy_published(layout, draft)
        write_rules(layout, settings)
        # The seeds are part of the project, so a copy of the last build has them already.
        run_dbt(layout, draft, ["--exclude", "resource_type:seed"] if is_incremental else [])
        inputs.save(draft)
        publish.publish(layout, draft)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def write_rules(layout: Layout, settings: Settings) -> Path:
    path = layout.builds / "settings.jsonl"
    write_atomically(path, "".join(json.dumps(rule) + "\n" for rule in rules(settings)))
    return path
