"""Where W&B puts a run's files: `[offline-]run-DATE_TIME-ID/` holds `run-ID.wandb` and `files/`."""

import os
import re

_SIDE_FILE = re.compile(r"(?P<folder>(?:.*/)?(?:offline-)?run-\d{8}_\d{6}-(?P<id>[^/]+))/files/[^/]+")


def wandb_ids(path: str) -> list[str]:
    """The id of the run whose `files/` folder holds this file, if one does."""
    side_file = _SIDE_FILE.fullmatch(path)
    return [side_file["id"]] if side_file else []


def has_binary_log(path: str) -> bool:
    """Whether the run that this side file belongs to still has the log that holds its whole history."""
    side_file = _SIDE_FILE.fullmatch(path)
    return side_file is not None and os.path.exists(f"{side_file['folder']}/run-{side_file['id']}.wandb")
