"""Tells a training log from source code, notes and other text that may quote one."""

import re
from collections.abc import Iterator

from warehouse.ingest import limits
from warehouse.ingest.layouts.layout import Misfit, to_read_it
from warehouse.ingest.layouts.lines import Lines
from warehouse.ingest.layouts.propose.lines import propose_line
from warehouse.ingest.readers.console.headings import Heading
from warehouse.ingest.readers.console.rows import Row
from warehouse.ingest.readers.console.scanner import Scanner
from warehouse.ingest.readers.home_made.opening import has_described_line
from warehouse.ingest.source import Source
from warehouse.ingest.spellings import SEED

_NEVER = re.compile(
    r".*\.(?:py|pyi|ipynb|sh|bash|sbatch|slurm|js|ts|c|cc|cpp|cu|h|rs|go|java|sql|r|lua|markdown|mdx|rst|tex|html?"
    r"|xml|svg|json|jsonl|ndjson|ya?ml|toml|ini|cfg|csv|tsv|patch|diff)|readme.*|debug-(?:internal|core)\.log",
    re.IGNORECASE,
)
_LOG_NAME = re.compile(r"\.(?:log|out|err|[oe]\d+)(?:\.\d+)?$|(?<![a-z])(?:logs?|stdout|stderr|console)(?![a-z])", re.I)
_STDERR = re.compile(r"\.(?:err|e\d+)$|stderr")
_ENOUGH_LINES = 10


def recognises(source: Source) -> bool:
    """The whole file is searched if need be, since start-up messages can run to megabytes before the first step."""
    if not source.encoding:
        return False
    if "line" in source.layout:
        if source.shared(has_described_line):
            return True
        if "trainer" not in source.layout:
            source.obstacle = str(Misfit("line", f"no line matches {source.layout['line'][0]!r}"))
    if _NEVER.fullmatch(source.name):
        return False
    if _is_a_log(source):
        return True
    may_be_log = _LOG_NAME.search(source.name) or SEED.search(source.name) or source.entry.is_named
    if may_be_log and not (source.obstacle or source.name.endswith(".md")) and (line := propose_line(_lines(source))):
        source.obstacle = "it has lines with numbers, in a spelling that is not known"
        source.remedy = to_read_it(source.path, {"line": [line]})
    return False


def _lines(source: Source) -> Iterator[str]:
    return (line[: limits.MIB] for _, line in source.lines(lambda cause, line: None) if line)


def _is_a_log(source: Source) -> bool:
    """One line of results is enough in a file that is named as a log, or has a terminal's codes in it.

    Any other file needs ten lines whose steps go up, or two that make up a third of it. A page that quotes a log is
    none, but a log may be saved with Markdown headings.
    """
    scanner, last_steps = Scanner(source.name, Lines([]), lambda *_: None), dict[tuple[str, ...], int]()
    is_terminals, is_in_code_block = bool(_LOG_NAME.search(source.name)), False
    n_lines, n_results, is_a_page = 0, 0, source.name.endswith(".md")
    # A job's stderr draws the bars of the run that its stdout logs, and is no second run.
    may_be_bars = source.entry.is_named or not _STDERR.search(source.name)
    for line in _lines(source):
        n_lines += bool(line.strip())
        is_terminals = is_terminals or "\x1b[" in line or "%|" in line
        is_in_code_block ^= line.startswith("```")
        items = [] if is_in_code_block and not is_terminals else scanner.read(0, f"{line}\n")
        items = (item for item in items if may_be_bars or isinstance(item, Heading) or not item.is_of_a_bar)
        n_results += sum(_is_evidence(item, is_terminals, last_steps) for item in items) > 0
        if n_results >= (1 if is_terminals else _ENOUGH_LINES) and not is_a_page:
            return True
    if is_a_page:
        return n_results >= max(2 if is_terminals else _ENOUGH_LINES, 0.8 * n_lines)
    return n_results > 1 and 3 * n_results >= n_lines


def _is_evidence(item: Row | Heading, is_terminals: bool, last_steps: dict[tuple[str, ...], int]) -> bool:
    if isinstance(item, Heading):
        return "actor_rollout_ref" in item.config
    if not item.count:
        return item.is_counted or (is_terminals and item.is_a_result())
    if item.count.counter == "fraction" and (item.count.is_evaluation or not item.is_training()):
        return False
    keys = tuple(item.keys)
    is_later = item.count.step > last_steps.get(keys, -1) and (keys in last_steps or len(last_steps) < 3)
    last_steps[keys] = item.count.step
    return is_later
