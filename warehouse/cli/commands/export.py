from typing import Annotated

import typer

from warehouse.cli.messages import say
from warehouse.cli.options import StoreOption, command_app
from warehouse.errors import UsageError
from warehouse.text import count

app = command_app()


# Typer would echo a stray argument, and it may hold a password.
@app.command(context_settings={"allow_extra_args": True})
def export(
    context: typer.Context,
    destination: Annotated[
        str, typer.Argument(metavar="DESTINATION", help="A folder, or postgresql://USER@HOST/DATABASE.")
    ],
    format_name: Annotated[
        str | None, typer.Option("--format", metavar="parquet|csv", help="For a folder. Default: parquet.")
    ] = None,
    table: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this table. Repeatable.")] = None,
    tokens: Annotated[bool, typer.Option("--tokens", help="Include logprob_tokens, which can be very large.")] = False,
    schema: Annotated[str | None, typer.Option(metavar="NAME", help="For PostgreSQL. Default: warehouse.")] = None,
    store: StoreOption = None,
) -> None:
    """Copy the tables to Parquet, CSV or PostgreSQL, for BI tools.

    It replaces only what an earlier export made. Keep a password in PGPASSWORD or ~/.pgpass.

    \b
    Example:
      warehouse export marts/
      warehouse export marts/ --format csv --table runs --table seed_avg
      warehouse export postgresql://grafana@localhost/lab
    """
    from warehouse.store import Store

    if context.args:
        raise UsageError("Give one destination, in quotes if it holds spaces. Choose tables with --table.")
    exported = Store(store).export(destination, format=format_name, tables=table or (), tokens=tokens, schema=schema)
    for name, n_rows in exported.rows.items():
        say(f"{n_rows:>13,}  {name}")
    say(f"Exported {count(len(exported.rows), 'table')} to {exported.place}.")
