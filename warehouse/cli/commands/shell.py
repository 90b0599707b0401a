from typing import Annotated

import typer

from warehouse.cli.messages import say
from warehouse.cli.options import StoreOption, command_app
from warehouse.storage.layout import Layout

app = command_app()


@app.command(context_settings={"ignore_unknown_options": True})
def shell(
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[-- ARGUMENTS]", help="Passed on to the DuckDB shell.")
    ] = None,
    store: StoreOption = None,
) -> None:
    """Open the DuckDB shell on the store.

    The marts are read-only, and stay as they were when the shell opened. Tables, views and macros that you make are
    saved when you leave, and outlive every rebuild.

    \b
    Example:
      warehouse shell
      warehouse shell -- -csv -c "from runs"
      warehouse shell < analysis.sql
    """
    from warehouse.outputs.shell import run_shell

    raise typer.Exit(run_shell(Layout.find(store), arguments or [], say))
