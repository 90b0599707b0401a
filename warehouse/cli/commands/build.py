from typing import Annotated

import typer

from warehouse.cli.options import StoreOption, command_app
from warehouse.cli.watcher import TerminalWatcher
from warehouse.store import Store

app = command_app()


@app.command()
def build(
    full: Annotated[bool, typer.Option("--full", help="Rebuild every run, not just those that changed.")] = False,
    store: StoreOption = None,
) -> None:
    """Build the database from the lake and warehouse.toml.

    It needs no raw log. Run it after changing the settings or moving the store.

    \b
    Example:
      warehouse build
    """
    Store(store).build(full=full, watcher=TerminalWatcher())
