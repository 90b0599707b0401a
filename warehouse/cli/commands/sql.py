import sys
from typing import Annotated

import typer

from warehouse.cli.options import StoreOption, command_app
from warehouse.cli.results import FormatOption, OutputOption, ShowSqlOption, show
from warehouse.outputs.render import choose_format
from warehouse.query.run import translated
from warehouse.store import Store
from warehouse.text import printable

app = command_app()


# SQL that opens with a `--` comment looks like an unknown flag.
@app.command(context_settings={"ignore_unknown_options": True})
def sql(
    statement: Annotated[str, typer.Argument(metavar="SQL", help="The SQL to run, or - to read it from stdin.")],
    dialect: Annotated[
        str | None, typer.Option(metavar="NAME", help="Translate from this dialect, such as postgres or bigquery.")
    ] = None,
    show_sql: ShowSqlOption = False,
    format_name: FormatOption = None,
    output: OutputOption = None,
    store: StoreOption = None,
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
        format_name = choose_format(format_name, output)
        show(Store(store).stream_sql(statement, dialect=dialect), format_name, output)
