"""Tells a training log from source code, notes and other text that may quote one."""

import re
from itertools import islice

from warehouse.ingest import limits
from warehouse.ingest.parsing.terminal import Text, pieces, split_logger_prefix
from warehouse.ingest.readers.console.lines import is_trainer_dict, step_line
from warehouse.ingest.readers.console.settings import VERL_CONFIG
from warehouse.ingest.source import HEAD_BYTES, Source

_NEVER = re.compile(
    r".*\.(?:py|pyi|ipynb|sh|bash|sbatch|slurm|js|ts|c|cc|cpp|cu|h|rs|go|java|sql|r|lua|md|markdown|mdx|rst|tex|html?"
    r"|xml|svg|json|jsonl|ndjson|ya?ml|toml|ini|cfg|csv|tsv|patch|diff)|readme.*|debug(?:-internal|-core)?\.log",
    re.IGNORECASE,
)
_LOG_NAME = re.compile(r"\.(?:log|out|err|[oe]\d+)(?:\.\d+)?$|(?<![a-z])(?:log|stdout|stderr|console)(?![a-z])", re.I)
_MAYBE_NUMBERS = re.compile(r"step|iter|\{['\"]", re.IGNORECASE)
# Start-up messages can run to megabytes before the first step.
_MOST_LINES_SEARCHED = 200_000
_ENOUGH_LINES = 10


def recognises(source: Source) -> bool:
    if not source.encoding or _NEVER.fullmatch(source.name):
        return False
    head = source.head_text
    lines = [line for line in head.split("\n") if line.strip()]
    if _LOG_NAME.search(source.name) or "\x1b[" in head or "%|" in head:
        if len(source.head) < HEAD_BYTES:
            return any(map(_is_logged, lines))
        whole = islice(source.lines(lambda cause, line: None), _MOST_LINES_SEARCHED)
        return any(_is_logged(line[: limits.MIB]) for _, line in whole)
    if any(line.startswith("```") for line in lines):
        return False
    n_logged = len(list(islice(filter(_is_logged, lines), _ENOUGH_LINES)))
    return n_logged == _ENOUGH_LINES or (n_logged > 1 and 3 * n_logged >= len(lines))


def _is_logged(line: str) -> bool:
    if not _MAYBE_NUMBERS.search(line):
        return False
    for piece in pieces(line):
        if isinstance(piece, Text):
            prefix, message = split_logger_prefix(piece.text)
            if is_trainer_dict(message) or ("actor_rollout_ref" in message and VERL_CONFIG.match(message)):
                return True
            if (found := step_line(prefix, message)) and found.pairs:
                return True
    return False
