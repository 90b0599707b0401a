"""The flags and the printing that `query` and `sql` share."""

from pathlib import Path
from typing import Annotated

import typer

from warehouse.cli.messages import say, warning
from warehouse.outputs.render import FORMATS, write_result
from warehouse.query.result import Result
from warehouse.query.run import empty_text
from warehouse.text import count, printable

FormatOption = Annotated[
    str | None,
    typer.Option(
        "--format", metavar="FORMAT", help=f"One of {', '.join(FORMATS)}. Default: as -o implies, else table."
    ),
]
OutputOption = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file, and not to stdout.")
]
ShowSqlOption = Annotated[bool, typer.Option("--show-sql", help="Print the SQL, ready for the shell, and run nothing.")]


def show(result: Result, format_name: str, output: Path | None) -> None:
    with result:
        if output or format_name in ("latex", "md"):
            from warehouse.outputs.paper.save import save_result

            save_result(result, format_name, output)
        else:
            write_result(result, format_name)
        if not result.n_rows:
            say(_why_empty(result))
    for text in result.warnings:
        warning(text)
    if output:
        say(f"Wrote {count(result.n_rows, 'row')} to {output}.")


def _why_empty(result: Result) -> str:
    if not result.query:
        return "No rows."
    if result.where:
        return "No rows meet --where."
    if not result.connection.execute("select 1 from runs limit 1").fetchall():
        return "The store holds no runs yet. Run `warehouse ingest PATH` on your logs, or try `warehouse demo`."
    return printable(empty_text(result.layout, result.query, result.parameters)) or "No rows."
