"""Where W&B puts a run's files: `[offline-]run-DATE_TIME-ID/` holds `run-ID.wandb` and `files/`."""

import re

from warehouse.ingest.source import Source

_SIDE_FILE = re.compile(r"(?P<folder>(?:.*/)?(?:offline-)?run-\d{8}_\d{6}-(?P<id>[^/]+))/files/[^/]+")


def wandb_ids(path: str) -> list[str]:
    """The id of the run whose `files/` folder holds this file, if one does."""
    side_file = _SIDE_FILE.fullmatch(path)
    return [side_file["id"]] if side_file else []


def has_binary_log(source: Source) -> bool:
    """Whether the run that this side file belongs to still has the log that holds its whole history."""
    side_file = _SIDE_FILE.fullmatch(source.path)
    return side_file is not None and f"run-{side_file['id']}.wandb" in source.access.names_in(side_file["folder"])
