"""What a script printed. `scanner` reads its lines, `runs` says whose they are, and `curves` gives them their steps."""

from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter

from warehouse.ingest import limits
from warehouse.ingest.facts import Facts
from warehouse.ingest.groups import grouped
from warehouse.ingest.lake.secrets import redact
from warehouse.ingest.layouts.content import Content
from warehouse.ingest.layouts.layout import PARSING, Layout, digest_of, to_read_it
from warehouse.ingest.layouts.lines import Lines
from warehouse.ingest.layouts.propose.lines import propose_line
from warehouse.ingest.layouts.words import means
from warehouse.ingest.log import Log
from warehouse.ingest.parsing.frame import Frame
from warehouse.ingest.parsing.python_literal import unprinted
from warehouse.ingest.reader import Reader
from warehouse.ingest.readers.console import words
from warehouse.ingest.readers.console.curves import STEPS, add_rows
from warehouse.ingest.readers.console.headings import SEEDS_BANNER, Heading, is_setting
from warehouse.ingest.readers.console.inferred_steps import add_dicts
from warehouse.ingest.readers.console.recognition import recognises
from warehouse.ingest.readers.console.runs import Item, Run, arms_of, rows_in, runs_of
from warehouse.ingest.readers.console.scanner import Scanner
from warehouse.ingest.readers.home_made import cells
from warehouse.ingest.readers.home_made.landing import land_content, propose_alone
from warehouse.ingest.readers.home_made.opening import label_test
from warehouse.ingest.readers.wandb.folder import has_binary_log, wandb_ids
from warehouse.ingest.source import Source
from warehouse.ingest.spellings import SEED

# A file of final scores that is smaller than a write buffer was not cut, though it may lack a line ending.
_WRITTEN_AT_ONCE = 4096


def read(source: Source, facts: Facts) -> None:
    def ended_lines(notes: Frame) -> Iterator[tuple[int, str]]:
        for number, line in source.lines(notes.report):
            if line:
                yield number, line if source.ends_mid_line else f"{line}\n"

    content = Content(source.path, "text", source.size, label_test(source.layout), read_items=ended_lines)
    land_text(content, source.layout, facts, may_guess_steps=not has_binary_log(source))


def land_text(content: Content, stated: Layout, facts: Facts, may_guess_steps: bool = True) -> None:
    """The content's items are lines, each with its line ending if it has one."""
    has_table_keys = "sql" in stated or stated.get("kind", "runs") != "runs"
    if "line" in stated and (has_table_keys or _has_hole(stated, "config", "question", "repeat")):
        # Only the lines that the layout describes are read, as rows, with no thought of restarts or epochs.
        rows = list(Lines(stated["line"]).records((number, line.rstrip("\n")) for number, line in content.items))
        table = replace(content, syntax="json", read_items=lambda _: rows)
        land_content(table, propose_alone(table, {"kind": "runs"} | stated), stated, facts, text=content)
        return
    is_kept = content.size <= limits.KEPT_TEXT_BYTES and facts.keeps_text
    given = stated.get("line", [])
    lines = content.items if is_kept else content.stream(content.notes)
    if given and not _has_hole(stated, "step") and content.size < _WRITTEN_AT_ONCE:
        lines = [(number, line.removesuffix("\n") + "\n") for number, line in lines]
    described = Lines(given, stated.get("step_offset", 0))
    scanner = Scanner(content.path.rpartition("/")[2], described, facts.issue)
    items = [item for number, line in lines for item in scanner.read(number, line)]
    items += scanner.config.headings(is_at_the_end=True)
    for problem in content.notes.problems:
        facts.issue(*problem)
    for text in (text for text in given if text in described.unmatched and "trainer" not in stated):
        remedy = "Correct it, or narrow the layout's `path` to the logs that have such lines."
        facts.issue(f"no line matches {text!r}, the `line` of its [[layout]]", remedy=remedy)
    has_seed_in_path = "seed" in stated.get("holes", {}) or any(map(SEED.search, content.path.split("/")[-3:]))
    runs = runs_of(items, has_seed_in_path or _has_hole(stated, "seed", "run"), _has_hole(stated, "arm", "run"))
    _land_runs(runs, scanner, content.path, facts, may_guess_steps)
    layout = {key: stated[key] for key in (*PARSING, "trainer") if key in stated} | {"line": list(map(redact, given))}
    facts.load["reading"] = {"layout": layout, "stated": digest_of(stated)}
    if is_kept and not scanner.is_a_trainers:
        cells.land(content, facts)


def _has_hole(stated: Layout, *roles: str) -> bool:
    return any(f"{{{role}}}" in text for text in stated.get("line", []) for role in roles)


def _land_runs(runs: list[Run], scanner: Scanner, path: str, facts: Facts, may_guess_steps: bool) -> None:
    started = [run for run in runs if any(row.is_a_result() for row in rows_in(run.items))]
    unread = [row for run in set(runs) - set(started) if started for row in rows_in(run.items)]
    if not started:
        facts.issue("it holds no training step yet")
    landed = started or runs[-1:]
    for number, (run, arm) in enumerate(zip(landed, arms_of(landed), strict=True), 1):
        log = Log("console", str(number) if number > 1 else "", wandb_ids=wandb_ids(path))
        log.project, log.name, log.arm = run.names.get("{project}"), run.names.get("{run}"), arm
        log.seed = run.seed if len(started) > 1 or "{seed}" in run.names else None
        log.is_table_row = len(started) > 1 and bool(log.arm)
        _add_config(log, run, is_alone=len(started) <= 1)
        facts.add_log(log)
        rows = [row for row in rows_in(run.items) if started and (may_guess_steps or not row.is_of_a_bar)]
        log.holds_repeats = _has_repeats(run)
        log.is_append_order = not log.holds_repeats
        for own in grouped(rows, attrgetter("trial")).values() if log.holds_repeats else [rows]:
            if dicts := [row.printed for row in own if row.printed]:
                has_steps = any(row.count and row.count.counter in STEPS and not row.is_of_a_bar for row in own)
                attempts = scanner.timeline.attempts(dicts)
                add_dicts(log, attempts, _number(run, "logging_steps"), facts, may_guess_steps, has_steps)
            log.planned_steps = log.planned_steps or int(_number(run, "planned_steps")) or None
            unread += add_rows(log, own)
    if first := min(unread, key=lambda row: row.line, default=None):
        cause = f"scores with no clear step or name were left out, such as {first.text.strip()[:80]!r}"
        proposed = propose_line([first.text]) or "its words, with {name} for each number"
        facts.issue(cause, first.line, to_read_it(path, {"line": [proposed]}))


def _has_repeats(run: Run) -> bool:
    """Trials with different settings are a search, whose results must not be averaged."""
    if len({row.trial for row in rows_in(run.items) if row.trial and row.is_a_result()}) < 2:
        return False
    return {key for item in run.items for key in item.names if is_setting(key)} <= _steady(run.items).keys()


def _number(run: Run, key: str) -> float:
    texts = (item.names[key] for item in run.items if key in item.names)
    return next((float(text) for text in texts if text.replace(".", "", 1).isdecimal() and len(text) < 16), 0)


def _add_config(log: Log, run: Run, is_alone: bool) -> None:
    """The settings that are printed by its first result. A log's only run may name its arm later, or in a banner."""
    results = (n for n, item in enumerate(run.items, 1) if not isinstance(item, Heading) and item.is_a_result())
    early = run.items[: next(results, None)]
    late = {key: text for key, text in _steady(run.items).items() if key == "seed" or words.names_an_arm(key)}
    banners = [text for key, text in run.names.items() if key.startswith(SEEDS_BANNER) and means(text, "arm_name")]
    if is_alone and (banners or late.keys() - {"seed"}):
        log.add_config(late if late.keys() - {"seed"} else late | {"method": banners[-1]})
    steady = _steady(early)
    for item in early:
        log.add_config(
            {key: unprinted(steady[key]) for key in item.names if key in steady and is_setting(key)}, item.line
        )
        log.add_config(item.config if isinstance(item, Heading) else {}, item.line)


def _steady(items: list[Item]) -> dict[str, str]:
    """A value that is printed again and differs is one process's, not the run's."""
    by_key = grouped({name for item in items for name in item.names.items()}, lambda name: name[0])
    return dict(sorted(same[0] for same in by_key.values() if len(same) == 1))


READER = Reader("console", recognises, read, order=70, is_append_only=True)
