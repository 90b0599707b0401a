"""Writes the result of `query` or `sql` with its record."""

import os
import stat
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from warehouse.errors import warn
from warehouse.outputs.paper.best import with_best
from warehouse.outputs.paper.comparison import comparison_tables
from warehouse.outputs.paper.table import paper_tables
from warehouse.outputs.paper.typeset import latex_tables, markdown_tables
from warehouse.outputs.provenance import stamp
from warehouse.outputs.provenance.fingerprint import Fingerprint
from warehouse.outputs.provenance.record import Record, checked_columns, make_record, record_text
from warehouse.outputs.provenance.request import Request
from warehouse.outputs.render import choose_format, render, to_stdout, write_result
from warehouse.outputs.render.data import write_parquet
from warehouse.outputs.render.files import replacing
from warehouse.outputs.render.markup import latex_text, markdown_text
from warehouse.query.result import Result
from warehouse.query.run import empty_text

# A fingerprint reads every value in Python, which would make a large export many times slower.
MOST_ROWS = 200_000
_MARKUP = {"latex": latex_text, "md": markdown_text}


class _Saving:
    """Takes a result's fingerprint as its rows go by."""

    def __init__(self, result: Result, format_name: str, output: Path | None) -> None:
        self.result, self.request = result, Request.behind(result)
        self.command = self.request.command("--format", format_name, *(["-o", output.name] if output else []))
        self.name = output.stem if output else ""
        self.fingerprint = Fingerprint(checked_columns(result))
        result.watch(self.fingerprint.add, MOST_ROWS)

    def record(self) -> Record | None:
        if self.result.n_rows > MOST_ROWS:
            self.result.warnings.append(f"Over {MOST_ROWS:,} rows are saved without a record for `warehouse check`.")
            return None
        return make_record(self.command, [(self.request, self.fingerprint)], self.result.connection)


@dataclass(frozen=True)
class Saved:
    n_rows: int
    why_empty: str


def save(result: Result, output: Path | None, format_name: str | None) -> Saved:
    with result:
        _write(result, choose_format(format_name, output), output)
        saved = Saved(result.n_rows, "" if result.n_rows else _why_empty(result))
    warn(result.warnings)
    return saved


def _why_empty(result: Result) -> str:
    if not result.query:
        return "No rows."
    if result.where:
        return "No rows meet --where."
    if not result.connection.execute("select 1 from runs limit 1").fetchall():
        return "The store holds no runs yet. Run `warehouse ingest PATH` on your logs, or try `warehouse demo`."
    return empty_text(result.layout, result.query, result.parameters) or "No rows."


def _write(result: Result, format_name: str, output: Path | None) -> None:
    # `warehouse power --sd` reads no store, and a pipe or a device keeps nothing.
    is_recorded = bool(result.query or result.sql) and _is_file(output)
    if format_name in _MARKUP:
        with replacing(output, result.layout) if output else to_stdout() as file:
            saving = _Saving(result, format_name, output) if is_recorded else None
            _write_markup(result, format_name, file, saving)
    elif not (output and is_recorded):
        write_result(result, format_name, output)
    elif format_name == "parquet":
        saving = _Saving(result, format_name, output)
        with replacing(output, result.layout) as file:
            write_parquet(result, file, lambda: {stamp.KEY: record_text(made)} if (made := saving.record()) else {})
    else:
        _write_with_sidecar(_Saving(result, format_name, output), format_name, output.expanduser())


def _is_file(output: Path | None) -> bool:
    if output:
        return output.is_file() or not output.exists()
    try:
        return stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    except (OSError, ValueError):
        return False


def _write_markup(result: Result, format_name: str, file: BinaryIO, saving: _Saving | None) -> None:
    numbers: list[str] = []
    for text in _markup(result, format_name, saving):
        file.write(text.encode())
        if saving and result.n_rows <= MOST_ROWS:
            numbers += stamp.number_rows(text)
    if saving and (record := saving.record()):
        record["table"] = {"rows": len(numbers), "digest": stamp.rows_digest(numbers)}
        file.write(stamp.comment(record, format_name).encode())


def _markup(result: Result, format_name: str, saving: _Saving | None) -> Iterator[str]:
    if not (result.query and result.query.name in ("seed_avg", "compare")):
        yield from _MARKUP[format_name](result)
        return
    request = Request.behind(result)
    if result.query.name == "compare":
        tables = comparison_tables(result.to_dicts(), request)
    else:
        rows = with_best(result.layout, request, result.to_dicts())
        if saving:
            saving.fingerprint = Fingerprint([*result.columns, "is_best"], rows)
        tables = paper_tables(rows, request)
    yield markdown_tables(tables) if format_name == "md" else latex_tables(tables, saving.name if saving else "")


def _write_with_sidecar(saving: _Saving, format_name: str, output: Path) -> None:
    layout = saving.result.layout
    with replacing(output, layout) as file:
        render(saving.result, format_name, file)
    if record := saving.record():
        with replacing(stamp.sidecar(output), layout) as file:
            file.write(f"{record_text(record | {'sha256': stamp.file_digest(output)})}\n".encode())
    else:
        stamp.sidecar(output).unlink(missing_ok=True)
