import sys
from pathlib import Path

import click

from warehouse.cli.messages import printing_warnings
from warehouse.cli.options import format_option, output_option, show_sql_option, store_option
from warehouse.cli.results import show
from warehouse.query.run import translated
from warehouse.store import Store
from warehouse.text import printable


# SQL that opens with a `--` comment looks like an unknown flag.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("statement", metavar="SQL", help="The SQL to run, or - to read it from stdin.")
@click.option("--dialect", metavar="NAME", help="Translate from this dialect, such as postgres or bigquery.")
@show_sql_option
@format_option
@output_option
@store_option
@printing_warnings()
def sql(
    statement: str,
    dialect: str | None,
    show_sql: bool,
    format_name: str | None,
    output: Path | None,
    store: Path | None,
) -> None:
    """Run SQL that reads the store.

    \b
    Example:
      warehouse sql "select arm, count(*) as n_runs from runs group by arm"
      warehouse sql "select top 3 * from runs" --dialect tsql -o runs.csv
    """
    if statement == "-":
        statement = sys.stdin.buffer.read().decode("utf-8-sig", errors="surrogateescape")
    if show_sql:
        print(printable(translated(statement, dialect)))
    else:
        show(Store(store).stream_sql(statement, dialect=dialect), format_name, output)
