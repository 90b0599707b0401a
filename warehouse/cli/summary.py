"""The screen that an ingest or a build ends with. It fits a screen or two, whatever the folder holds.

It gives what was found, then the doubts, then what was not read. Each part shows the first few of its kinds.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import TypeVar

from warehouse.ingest.jobs.job import ChangeKind
from warehouse.ingest.jobs.report import Arm, Overview, Problem, Project, Report
from warehouse.text import count, size

T = TypeVar("T")

CHANGES: dict[ChangeKind, str] = {
    "new": "new",
    "grew": "extended",
    "corrected": "changed, and the new values replace the old",
    "restarted": "rewritten, and the old rows are kept as an earlier attempt",
    "cut": "cut short, and the rows that had landed are kept",
    "lacks_runs": "rewritten without some runs, which are kept until you `warehouse remove` them",
    "read_again": "unchanged, and read again under newer readers or settings",
    "no_longer_read": "unchanged, but no longer taken for a run",
}
_WIDTH = 110
_PROJECT_LINES, _MOST_PROJECTS = 18, 6
_MOST_DOUBTS, _MOST_READERS_WARNINGS, _MOST_ERRORS, _MOST_UNREAD, _MOST_METRICS = 5, 3, 4, 4, 4
_LONGEST_CAUSE = 320
_SEE_ALL = "`warehouse query issues` lists them all"


def reading(report: Report, is_verbose: bool) -> Iterator[str]:
    """What was read, and what could not be. It comes before the build, which may fail."""
    if report.files:
        formats = [f"{n:,} {name}" for name, n in report.files.most_common()]
        start = f"Read {count(report.files.total(), 'source')} ({size(report.n_bytes)}): "
        yield start + _fitting(formats, None if is_verbose else _WIDTH - len(start)) + "."
    elif report.n_unchanged or report.changes:
        yield "Nothing new."
    else:
        yield "No logs were read: nothing there is in a format that warehouse knows. docs/formats.md lists them."
    for kind, changes in _grouped(report.changes, lambda change: change.kind).items():
        if kind != "new":
            yield f"  {_files([change.file for change in changes], is_verbose)}: {CHANGES[changes[0].kind]}."
    if report.n_with_text:
        yield f"Generations: kept the text and scores of {count(report.n_with_text, 'file')}."
    if report.n_without_text:
        files = count(report.n_without_text, "file")
        yield f"Generations: kept only the scores of {files}. Deleting the originals will lose the text."
    yield from _kinds("error", _by_cause(report.failed), _MOST_ERRORS, is_verbose)


def closing(report: Report | None, overview: Overview | None, is_verbose: bool) -> Iterator[str]:
    for part in (
        list(_found(overview, is_verbose)) if overview else [],
        list(_doubts(report, overview, is_verbose)),
        list(_not_read(report, is_verbose)) if report else [],
    ):
        yield from ["", *part] if part and overview else part


def _found(overview: Overview, is_verbose: bool) -> Iterator[str]:
    projects = overview.projects
    if is_verbose or sum(2 + len(project.arms) for project in projects) <= _PROJECT_LINES:
        for project in projects:
            yield _heading(project)
            width = max(len(arm.name) for arm in project.arms)
            yield from (f"  {arm.name:<{width}}  {_seeds(arm)}" for arm in project.arms)
            yield _metrics(project)
    else:
        largest = sorted(projects, key=lambda project: -_n_runs(project))
        for project in largest[:_MOST_PROJECTS]:
            arms = sorted(project.arms, key=lambda arm: -len(arm.seeds))
            yield _heading(project)
            if len(projects) == 1:
                width = max(len(arm.name) for arm in arms[: _PROJECT_LINES - 3])
                yield from (f"  {arm.name:<{width}}  {_seeds(arm)}" for arm in arms[: _PROJECT_LINES - 3])
                yield f"  and {len(arms) - _PROJECT_LINES + 3:,} more; `warehouse query runs` lists them all"
            else:
                yield "  " + _fitting([f"{arm.name} ({_seeds(arm)})" for arm in arms], _WIDTH)
            yield _metrics(project)
        if rest := [project.name for project in largest[_MOST_PROJECTS:]]:
            yield f"And {count(len(rest), 'smaller project')}: {_fitting(rest, _WIDTH - 25)}."
    if overview.copies:
        files = _files(overview.copies, is_verbose)
        yield f"Copies: {len(overview.copies):,}, with the bytes of another file in their project, count once: {files}."
    holds = ", ".join(count(n, noun) for noun, n in overview.contents.items())
    yield f"The store holds {holds}." + (" Next: `warehouse query seed_avg`." if projects else "")


def _heading(project: Project) -> str:
    return f"{project.name}: {count(len(project.arms), 'arm')}, {count(_n_runs(project), 'run')}"


def _n_runs(project: Project) -> int:
    return sum(len(arm.seeds) for arm in project.arms)


def _metrics(project: Project) -> str:
    return f"  metrics: {_fitting(project.metrics, _WIDTH - 11, _MOST_METRICS) or 'none'}"


def _seeds(arm: Arm) -> str:
    """`seeds 1-3, 7`, or `4 runs, no seed`."""
    seeds = [seed for seed in arm.seeds if seed is not None]
    stretches = [[seed for _, seed in run] for _, run in groupby(enumerate(seeds), lambda pair: pair[1] - pair[0])]
    spelled = [text for run in stretches for text in ([f"{run[0]}-{run[-1]}"] if len(run) > 2 else map(str, run))]
    listed = (
        f"{len(seeds)} seeds" if len(spelled) > 5 else f"{'seed' if len(seeds) == 1 else 'seeds'} {', '.join(spelled)}"
    )
    if not (n_without := len(arm.seeds) - len(seeds)):
        return listed
    return f"{listed}, and {count(n_without, 'run')} with no seed" if seeds else f"{count(n_without, 'run')}, no seed"


def _doubts(report: Report | None, overview: Overview | None, is_verbose: bool) -> Iterator[str]:
    """The models' doubts that could change a number, then the readers' warnings, then any that there is room for."""
    by_code = _grouped(overview.doubts if overview else [], lambda doubt: doubt.code).values()
    serious = [[doubt.problem for doubt in alike] for alike in by_code if alike[0].could_change_number]
    mild = [[doubt.problem for doubt in alike] for alike in by_code if not alike[0].could_change_number]
    from_models = set(overview.problems if overview else [])
    from_readers = [problem for problem in (report.warnings if report else []) if problem not in from_models]
    yield from _kinds("warning", serious, _MOST_DOUBTS, is_verbose)
    yield from _kinds("warning", _by_cause(from_readers), _MOST_READERS_WARNINGS, is_verbose)
    yield from _kinds("note", mild, max(0, _MOST_DOUBTS - len(serious)), is_verbose)
    if report and report.n_earlier_warnings:
        yield f"Unchanged files have {count(report.n_earlier_warnings, 'warning')}: `warehouse query issues`."


def _kinds(label: str, kinds: list[list[Problem]], most: int, is_verbose: bool) -> Iterator[str]:
    """Each kind once, by its first problem. The remedy has a line of its own, so that it can be pasted."""
    if is_verbose:
        yield from (f"{label}: {one_line(problem)}" for alike in kinds for problem in alike)
        return
    for first, *others in kinds[:most]:
        more = f" ({len(others):,} more like it)" if others else ""
        yield f"{label}: {_place(first)}{_clipped(first.cause)}{more}."
        if first.remedy:
            yield f"  fix: {first.remedy}"
    if n_left := sum(map(len, kinds[most:])):
        yield f"{label}: {n_left:,} more; {_SEE_ALL}."


def _not_read(report: Report, is_verbose: bool) -> Iterator[str]:
    shapes = _by_cause(report.unread_results, lambda problem: (problem.remedy, _ending(problem)))
    if shapes:
        yield "Not read, though they look like results:"
    for alike in shapes[: None if is_verbose else _MOST_UNREAD]:
        files = [str(problem.file) for problem in alike]
        yield f"  {_files(files, True) if is_verbose else _shape(files)}: {_clipped(alike[0].cause)}."
        if alike[0].remedy:
            yield f"    fix: {alike[0].remedy}"
    if not is_verbose and (n_left := sum(map(len, shapes[_MOST_UNREAD:]))):
        yield f"  and {n_left:,} more; --verbose lists them all."
    listed = {problem.file for problem in report.unread_results}
    others = [problem for problem in report.skipped if problem.file not in listed]
    for cause, alike in _grouped(others, lambda problem: problem.cause).items():
        yield f"skipped: {_files([str(problem.file) for problem in alike], is_verbose)}: {cause}."
    tallies = {"unchanged": report.n_unchanged, "passed over (weights and side files)": report.n_passed_over}
    if line := ", ".join(f"{n:,} {what}" for what, n in tallies.items() if n):
        yield f"Other files: {line}."


def _shape(files: list[str]) -> str:
    """`12 files like logs/*/eval_*.json`: a glob that fits them all, and one of them."""
    if len(files) == 1:
        return short_path(files[0])
    names = Counter(re.sub(r"\d+", "*", os.path.basename(file)) for file in files)
    shape = ", ".join(name for name, _ in names.most_common()) if len(names) <= 2 else f"*{_ending_of(files[0])}"
    return f"{len(files):,} files named {shape}, such as {short_path(files[0])}"


def _by_cause(problems: list[Problem], also: Callable[[Problem], Hashable] = lambda _: None) -> list[list[Problem]]:
    """Those that are alike together, the commonest first."""
    ordered = sorted(problems, key=lambda problem: (problem.file or "", problem.line or 0))
    kinds = _grouped(ordered, lambda problem: (problem.kind, also(problem)))
    return sorted(kinds.values(), key=lambda alike: -len({problem.file for problem in alike}))


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> dict[Hashable, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _fitting(texts: Sequence[str], width: int | None, most: int | None = None) -> str:
    """As many as fit, and at least one: `a, b and 3 more`."""
    n = 1
    while n < min(len(texts), most or len(texts)) and (width is None or len(", ".join(texts[: n + 1])) <= width - 12):
        n += 1
    return ", ".join(texts[:n]) + (f" and {len(texts) - n:,} more" if len(texts) > n else "")


def _files(files: list[str], is_verbose: bool) -> str:
    shown = sorted(map(short_path, files))
    return ", ".join(shown) if is_verbose else _fitting(shown, _WIDTH - 40, 3)


def one_line(problem: Problem) -> str:
    return f"{_place(problem)}{problem.cause}." + (f" ({problem.remedy})" if problem.remedy else "")


def short_path(path: str) -> str:
    return path.removeprefix(os.getcwd() + "/")


def _place(problem: Problem) -> str:
    line = f":{problem.line}" if problem.line else ""
    return f"{short_path(problem.file)}{line}: " if problem.file else ""


def _ending(problem: Problem) -> str:
    return _ending_of(str(problem.file))


def _ending_of(file: str) -> str:
    return os.path.splitext(file)[1]


def _clipped(cause: str) -> str:
    return cause if len(cause) <= _LONGEST_CAUSE else f"{cause[:_LONGEST_CAUSE]}.."
