"""What open-instruct puts in its file names: `{experiment}__{seed}__{Unix seconds}_{what the file is}`."""

import re
from typing import NamedTuple

from warehouse.ingest.log import Log

_SHARD = re.compile(r"(?:(.+)_)?trainer_logprobs_step(\d{1,9})(?:_rank(\d{1,6}))?(?![\w*])")
_STARTED_AT = re.compile(r"__(\d{9,11})$")


class ShardName(NamedTuple):
    run_name: str | None = None
    step: int | None = None
    rank: int | None = None


def parse_shard_name(path: str) -> ShardName:
    """All None for a name that is not a shard's. The rank is left out when the world size is 1."""
    if match := _SHARD.match(path.rpartition("/")[2]):
        return ShardName(match[1], int(match[2]), int(match[3]) if match[3] else None)
    return ShardName()


def tokens_log(run_name: str | None) -> Log:
    """The log that ties a file to the others of its run name."""
    started_at = _STARTED_AT.search(run_name or "")
    return Log("tokens", key=run_name or "", name=run_name, started_at=float(started_at[1]) if started_at else None)
