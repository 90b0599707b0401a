"""Prints or saves the result of `query` or `sql`. A saved file gets the record that `check` reads."""

import os
import stat
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from warehouse.errors import Note, UsageError, warn
from warehouse.outputs.render import choose_format, render, terminal_width, to_stdout
from warehouse.outputs.render.files import replacing
from warehouse.outputs.render.notes import few
from warehouse.outputs.render.rows import Row
from warehouse.outputs.render.style import Style, is_styled_anywhere, table_flags
from warehouse.outputs.render.styled import styled
from warehouse.query.absent import absent
from warehouse.query.result import BATCH_ROWS, Result
from warehouse.query.run import empty_text

# What only a saved file or a paper needs is imported late, so that an answer in a terminal starts quickly.
if TYPE_CHECKING:
    from warehouse.outputs.provenance.record import Recording

_MARKUP = ("latex", "md")


@dataclass(frozen=True)
class Saved:
    n_rows: int
    why_empty: str


def save(result: Result, output: Path | None, format_name: str | None, flags: Mapping[str, Any]) -> Saved:
    """`flags` are those of `table_flags`."""
    with result:
        format_name = choose_format(format_name, output)
        style = _style(result, format_name, flags)
        recording = None
        # `warehouse power --sd` reads no store, and a terminal or a pipe keeps nothing.
        if (result.query or result.sql) and (
            _is_file(output) if output else format_name in _MARKUP and _is_redirected()
        ):
            from warehouse.outputs.provenance.record import Recording

            recording = Recording(result, {**flags, "format": format_name}, style, output)
        means: list[Row] = []
        if _can_lack_arms(result, format_name):
            result.watch(means.extend, BATCH_ROWS - 1)  # a full batch is seldom the last
        with replacing(output, result.folders) if output else to_stdout() as file:
            if format_name in _MARKUP:
                _write_markup(result, format_name, style, file, recording)
            else:
                width = 80 if output else terminal_width()
                metadata = recording.metadata if recording else None
                render(styled(result, style, format_name), format_name, file, width, metadata)
        if recording and output and format_name not in (*_MARKUP, "parquet"):
            recording.write_beside(output.expanduser())
        if recording:
            recording.keep(output)
        if means and len(means) == result.n_rows:
            warn(few(absent(result.connection, means, result.parameters, style.name), "metrics"), Note)
        saved = Saved(result.n_rows, "" if result.n_rows else _why_empty(result))
    warn(result.warnings)
    return saved


def _style(result: Result, format_name: str, flags: Mapping[str, Any]) -> Style:
    known = {each.name: each.flag for each in table_flags(result.query)}
    for name in flags:
        if name not in known:
            raise UsageError(f"This result has no parameter {name!r} that could still be set.")
        if format_name not in _MARKUP and not is_styled_anywhere(result.query, name):
            raise UsageError(f"{known[name]} is for a LaTeX or Markdown table. Add --format latex or --format md.")
        if format_name == "parquet":
            raise UsageError(f"{known[name]} cannot go with Parquet, which keeps every column as it was computed.")
    is_styled = known if format_name in _MARKUP else is_styled_anywhere(result.query)
    return Style.of(result.folders, flags) if is_styled else Style()


def _can_lack_arms(result: Result, format_name: str) -> bool:
    """An arm has no row for a metric that it did not log, and so must be named apart."""
    is_means = result.query is not None and result.query.name == "seed_avg" and not result.where
    return is_means and (format_name in _MARKUP or bool(result.parameters["metric"]))


def _is_file(output: Path) -> bool:
    return output.is_file() or not output.exists()


def _is_redirected() -> bool:
    """Whether stdout is a file that keeps the table, as with `> results.tex`. A job's log is no such file."""
    try:
        if not stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode):
            return False
        link = Path(f"/dev/fd/{sys.stdout.fileno()}")
        return not link.is_symlink() or link.readlink().suffix not in ("", ".log", ".out")
    except (OSError, ValueError):
        return False


def _why_empty(result: Result) -> str:
    if not result.query:
        return "No rows."
    if result.where:
        return "No rows meet --where."
    if not result.connection.execute("select 1 from runs limit 1").fetchall():
        return "The store holds no runs yet. Run `warehouse ingest PATH` on your logs, or try `warehouse demo`."
    return empty_text(result.folders, result.query, result.parameters) or "No rows."


def _write_markup(
    result: Result, format_name: str, style: Style, file: BinaryIO, recording: "Recording | None"
) -> None:
    for text in _markup(result, format_name, style, recording):
        file.write(text.encode())
        if recording:
            recording.note_numbers(text)
    if recording:
        file.write(recording.comment(format_name).encode())


def _markup(result: Result, format_name: str, style: Style, recording: "Recording | None") -> Iterator[str]:
    from warehouse.outputs.paper import best, layouts, typeset
    from warehouse.outputs.provenance.request import Request
    from warehouse.outputs.render import markup

    if not table_flags(result.query):
        yield from markup.latex_text(result) if format_name == "latex" else markup.markdown_text(result)
        return
    request, rows = Request.behind(result), result.to_dicts()
    if request.query == "seed_avg" and style.bold in (None, "tested"):
        rows = best.with_best(result.folders, request, rows)
        if recording:
            recording.start_over([*result.columns, "is_best"], rows)
    tables = layouts.paper_tables(style.shown(rows, request.parameters), request, style)
    name = recording.name if recording else ""
    yield typeset.latex_tables(tables, name) if format_name == "latex" else typeset.markdown_tables(tables)
