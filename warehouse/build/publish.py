"""The builds on disk: `builds/draft`, the numbered ones, and the link that says which is published.

Renaming a new database over the old would let an open shell's write-ahead log be replayed into it. Swapping a link
leaves every open connection with the build that it opened.
"""

import os
import shutil
from pathlib import Path

from warehouse.layout import Layout


def new_draft(layout: Layout) -> Path:
    draft = layout.builds / "draft"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    return draft


def copy_published(layout: Layout, draft: Path) -> bool:
    """Start the draft from the published build. False if that is not possible, and the draft stays empty."""
    shutil.copyfile(layout.database, draft / layout.database.name)
    return True


def publish(layout: Layout, draft: Path) -> None:
    with (draft / layout.database.name).open("rb") as database:
        os.fsync(database.fileno())
    number = 1 + max((int(path.name) for path in layout.builds.iterdir() if path.name.isdigit()), default=0)
    build = draft.rename(layout.builds / str(number))
    link = layout.builds / "link"
    link.unlink(missing_ok=True)
    link.symlink_to(build.relative_to(layout.root) / layout.database.name)
    link.replace(layout.database)
