import sys
from pathlib import Path

import click

from warehouse.cli.options import store_option
from warehouse.cli.watcher import TerminalWatcher
from warehouse.store import Store


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, metavar="[-- ARGUMENTS]", help="Passed on to the DuckDB shell.")
@store_option
def shell(arguments: tuple[str, ...], store: Path | None) -> None:
    """Open the DuckDB shell on the store.

    The marts are read-only, and stay as they were when the shell opened. Tables, views and macros that you make are
    saved when you leave, and outlive every rebuild.

    \b
    Example:
      warehouse shell
      warehouse shell -- -csv -c "from runs"
      warehouse shell < analysis.sql
    """
    sys.exit(Store(store).shell(*arguments, watcher=TerminalWatcher()))
