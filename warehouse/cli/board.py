"""The screen of `warehouse top`."""

import math
import re
import shlex
import time
from collections import Counter
from collections.abc import Iterator

from rich.console import Console, ConsoleOptions, RenderResult
from rich.live import Live
from rich.table import Table
from rich.text import Text

from warehouse.operations.top import Screen, is_troubled
from warehouse.operations.watch import Row
from warehouse.outputs.render.cells import display_width, visible
from warehouse.text import count

_BARS = "▁▂▃▄▅▆▇█"
_NAME_WIDTH, _METRIC_WIDTH = 16, 13


class Board:
    """Fits itself to the terminal whenever it is drawn. A live one is cut to the terminal's height."""

    def __init__(self, screen: Screen, is_live: bool) -> None:
        self._screen, self._is_live, self._at = screen, is_live, time.strftime("%H:%M:%S")

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        rows, problems = self._screen.rows, self._screen.problems
        n_troubled, has_projects = sum(map(is_troubled, rows)), len({row["project"] for row in rows}) > 1
        yield _line(f"{self._at}  {count(len(rows), 'run')}, {n_troubled:,} troubled. {_states(rows)}", "bold")
        footer = [f"error, 1 of {len(problems):,}: {problems[0]}"] if problems else []
        if broken := [row for row in rows if row["n_findings"]]:
            footer.append(f"For the evidence: warehouse explain {shlex.quote(_name(broken[0], has_projects))}")
        room = max(options.size.height - 3 - len(footer), 1) if self._is_live else len(rows)
        if rows:
            yield _table(rows[:room], has_projects, options.max_width)
        if hidden := rows[room:]:
            yield _line(f"Not shown: {_states(hidden)} --arm and --runs choose which are.")
        yield from map(_line, footer)


def show_live(screens: Iterator[Screen]) -> None:
    first = next(screens)  # An error in the flags is printed on the ordinary screen.
    with Live(Board(first, is_live=True), screen=True, refresh_per_second=1) as live:
        for screen in screens:
            live.update(Board(screen, is_live=True), refresh=True)


def _line(text: str, style: str = "") -> Text:
    return Text(visible(text.strip()), style, no_wrap=True, overflow="ellipsis")


def _states(rows: list[Row]) -> str:
    counts = Counter(row["state"] for row in rows)
    return ", ".join(f"{n:,} {state}" for state, n in counts.items()) + "." if rows else ""


def _table(rows: list[Row], has_projects: bool, width: int) -> Table:
    columns = [
        ("step", [_step(row) for row in rows]),
        ("age", [_duration(row["age_s"]) for row in rows]),
        ("left", [_duration(row["left_s"]) if row["state"] in ("running", "slow") else row["state"] for row in rows]),
        *_metric_columns(rows),
        ("health", [_health(row) for row in rows]),
    ]
    names = [_name(row, has_projects) for row in rows]
    if max(map(display_width, names)) > width - _taken(columns):
        arms = _without_shared_words({row["arm"] for row in rows})
        names = [_name(row | {"arm": arms[row["arm"]]}, has_projects) for row in rows]
    # The name matters most. To make room for it, the metrics' columns go, from the right.
    while len(columns) > 4 and width - _taken(columns) < min(_NAME_WIDTH, max(map(display_width, names))):
        del columns[-2]
    room = max(width - _taken(columns), 5)
    columns.insert(0, ("run", [_elided(name, room) for name in names]))
    table = Table(box=None, padding=(0, 1, 0, 0), pad_edge=False)
    for header, _ in columns:
        table.add_column(
            Text(header), justify="left" if header in ("run", "trend", "health") else "right", no_wrap=True
        )
    for row, *cells in zip(rows, *(cells for _, cells in columns), strict=True):
        style = "red" if is_troubled(row) else {"slow": "yellow", "running": ""}.get(row["state"], "dim")
        table.add_row(*map(Text, cells), style=style)
    return table


def _taken(columns: list[tuple[str, list[str]]]) -> int:
    return sum(1 + max(map(display_width, [header, *cells])) for header, cells in columns)


def _metric_columns(rows: list[Row]) -> list[tuple[str, list[str]]]:
    """The two headline metrics. Where the runs' first metrics differ, that one alone, with its name."""
    values, trends = [_number(row["value"]) for row in rows], [_sparkline(row["trend"] or []) for row in rows]
    firsts, seconds = (Counter(row[name] for row in rows if row[name]) for name in ("metric", "second_metric"))
    if len(firsts) != 1:
        named = [f"{_elided(row['metric'] or '', 8)} {value}" for row, value in zip(rows, values, strict=True)]
        return [("value", named), ("trend", trends)]
    columns = [(_elided(next(iter(firsts)), _METRIC_WIDTH), values), ("trend", trends)]
    for second, _ in seconds.most_common(1):
        cells = [_number(row["second_value"] if row["second_metric"] == second else None) for row in rows]
        columns.append((_elided(second, _METRIC_WIDTH), cells))
    return columns


def _name(row: Row, has_projects: bool) -> str:
    """As `warehouse explain` takes it."""
    if row["seed"] is None and row["siblings_step"] is not None:
        return str(row["run"])
    parts = [row["project"] if has_projects else None, row["arm"], row["seed"]]
    return "/".join(str(part) for part in parts if part is not None)


def _without_shared_words(arms: set[str]) -> dict[str, str]:
    """`grpo_lr1_warmup` and `grpo_lr2_warmup` become `…lr1…` and `…lr2…`."""
    words = {arm: re.split(r"[_ ]+", arm) for arm in arms}
    shared = set.intersection(*map(set, words.values())) if len(arms) > 1 else set()
    marked = {arm: "_".join("…" if word in shared else word for word in own) for arm, own in words.items()}
    return {arm: re.sub(r"_?…[_…]*", "…", name) for arm, name in marked.items()}


def _elided(text: str, width: int) -> str:
    """Names differ most at their ends, so the middle goes."""
    text = visible(text)
    for n_kept in range(min(len(text), width) - 1, 0, -1) if display_width(text) > width else ():
        shorter = f"{text[: (n_kept + 1) // 2]}…{text[len(text) - n_kept // 2 :]}"
        if display_width(shorter) <= width:
            return shorter
    return text


def _step(row: Row) -> str:
    return "-" if row["step"] is None else "/".join(map(str, [row["step"], *filter(None, [row["planned_steps"]])]))


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    for unit, size in (("d", 86_400), ("h", 3_600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f}{unit}"
    return f"{seconds:.0f}s"


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}" if abs(value) < 10 else f"{value:.4g}"


def _sparkline(means: list[float | None]) -> str:
    known = [mean for mean in means if mean is not None]
    low, span = min(known, default=0), max(known, default=0) - min(known, default=0)
    return "".join(" " if mean is None else _BARS[math.floor(7.99 * (mean - low) / (span or 1))] for mean in means)


def _health(row: Row) -> str:
    if not row["health"]:
        return "slow" if row["state"] == "slow" else "-"
    return str(row["health"]) if row["onset"] is None else f"{row['health']} {row['onset']}"
