from pathlib import Path
from typing import Any

import click

from warehouse.cli.messages import printing_warnings, say
from warehouse.cli.options import store_option
from warehouse.errors import UsageError
from warehouse.store import Store
from warehouse.text import count


# Click would echo a stray argument, and it may hold a password.
@click.command(context_settings={"allow_extra_args": True})
@click.argument("destination", help="A folder, or postgresql://USER@HOST/DATABASE.")
@click.option("--format", metavar="parquet|csv", help="For a folder. Default: parquet.")
@click.option("--table", "tables", multiple=True, metavar="NAME", help="Only this table. Repeatable.")
@click.option("--tokens", is_flag=True, help="Include logprob_tokens, which can be very large.")
@click.option("--schema", metavar="NAME", help="For PostgreSQL. Default: warehouse.")
@store_option
@printing_warnings()
def export(destination: str, store: Path | None, **flags: Any) -> None:
    """Copy the tables to Parquet, CSV or PostgreSQL, for BI tools.

    It replaces only what an earlier export made. Keep a password in PGPASSWORD or ~/.pgpass.
    The text of generations is left out, unless you give --table samples.

    \b
    Example:
      warehouse export marts/
      warehouse export marts/ --format csv --table runs --table seed_avg
      warehouse export postgresql://grafana@localhost/lab
    """
    if click.get_current_context().args:
        raise UsageError("Give one destination, in quotes if it holds spaces. Choose tables with --table.")
    exported = Store(store).export(destination, **flags)
    for name, n_rows in exported.rows.items():
        say(f"{n_rows:>13,}  {name}")
    say(f"Exported {count(len(exported.rows), 'table')} to {exported.place}.")
