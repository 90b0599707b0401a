"""What the user sees of an ingest or a build: a progress bar, each problem, and a closing summary."""

import os
import sys
import time
from collections import defaultdict
from typing import TYPE_CHECKING

from warehouse.cli.messages import say
from warehouse.ingest.jobs.report import Problem, Report
from warehouse.text import count, size
from warehouse.watcher import Watcher

if TYPE_CHECKING:
    from rich.progress import Progress

    from warehouse.query.result import Result

_MOST_SHOWN = 12
_SECONDS_BETWEEN_LOG_LINES = 30


class TerminalWatcher(Watcher):
    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._started = self._last_line = time.monotonic()

    def __enter__(self) -> "TerminalWatcher":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def note(self, text: str) -> None:
        say(text)

    def progress(self, done_bytes: int, total_bytes: int) -> None:
        if sys.stderr.isatty():
            self._bar = self._bar or _start_bar()
            self._bar.update(self._bar.task_ids[0], completed=done_bytes, total=total_bytes)
        elif (now := time.monotonic()) - self._last_line > _SECONDS_BETWEEN_LOG_LINES and done_bytes:
            minutes_left = (now - self._started) * (total_bytes - done_bytes) / done_bytes / 60
            say(f"Read {size(done_bytes)} of {size(total_bytes)}; about {minutes_left:.1f} minutes left.")
            self._last_line = now

    def landed(self, report: Report) -> None:
        self.__exit__()
        if report.files:
            say(f"Read {count(report.files.total(), 'source')}, {size(report.n_bytes)}:")
            width = max(map(len, report.files))
            for name, n_files in sorted(report.files.items()):
                say(f"  {name:<{width}}  {n_files:>7,}  {count(report.rows[name], 'row'):>18}")
        else:
            say("Nothing new." if report.n_unchanged else "No logs were read.")
        if report.n_with_text:
            say(f"Generations: kept the text and scores of {count(report.n_with_text, 'file')}.")
        if report.n_without_text:
            files = count(report.n_without_text, "file")
            say(f"Generations: kept only the scores of {files}. Deleting the originals will lose the text.")
        _list("skipped", report.skipped)
        _list("warning", report.warnings)
        _list("error", report.failed)
        tallies = {
            "unchanged": report.n_unchanged,
            "passed over (weights and side files)": report.n_passed_over,
            "skipped": len(report.skipped),
            "unreadable": len(report.failed),
        }
        if line := ", ".join(f"{n:,} {what}" for what, n in tallies.items() if n):
            say(f"Other files: {line}.")
        if report.n_earlier_warnings:
            say(f"Unchanged files have {count(report.n_earlier_warnings, 'warning')}: `warehouse query issues`.")

    def built(self, findings: list[Problem], contents: dict[str, int]) -> None:
        _list("warning", findings)
        say(f"The store holds {', '.join(count(n, noun) for noun, n in contents.items())}.")

    def previewed(self, sources: "Result") -> None:
        from warehouse.cli.results import show

        show(sources, "table", None)


def _start_bar() -> "Progress":
    from rich import progress
    from rich.console import Console

    columns = (progress.BarColumn(), progress.DownloadColumn(binary_units=True), progress.TransferSpeedColumn())
    bar = progress.Progress(
        "Reading", *columns, progress.TimeRemainingColumn(), console=Console(stderr=True), transient=True
    )
    bar.add_task("")
    bar.start()
    return bar


def _list(label: str, problems: list[Problem]) -> None:
    """Each cause once, with the first file that has it."""
    by_cause = defaultdict(list)
    for problem in sorted(problems, key=lambda problem: (problem.file or "", problem.line or 0)):
        by_cause[problem.cause, problem.remedy].append(problem)
    shown = list(by_cause.items())[: None if label == "error" else _MOST_SHOWN]
    for (cause, remedy), alike in shown:
        named = alike[: None if label == "error" else 3]
        places = ", ".join(_place(problem) for problem in named if problem.file)
        more = f" and {len(alike) - len(named):,} more" if len(alike) > len(named) else ""
        say(f"{label}: {places}{more}{': ' if places else ''}{cause}.{f' ({remedy})' if remedy else ''}")
    if len(by_cause) > len(shown):
        say(f"{label}: {len(by_cause) - len(shown):,} more; `warehouse query issues` lists them all.")


def _place(problem: Problem) -> str:
    path = str(problem.file).removeprefix(os.getcwd() + "/")
    return f"{path}:{problem.line}" if problem.line else path
