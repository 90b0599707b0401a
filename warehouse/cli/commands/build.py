from pathlib import Path

import click

from warehouse.cli.options import store_option
from warehouse.cli.watcher import TerminalWatcher
from warehouse.store import Store


@click.command()
@click.option("--full", is_flag=True, help="Rebuild every run, not just those that changed.")
@store_option
def build(full: bool, store: Path | None) -> None:
    """Build the database from the lake and warehouse.toml.

    It needs no raw log. Run it after changing the settings or moving the store.

    \b
    Example:
      warehouse build
    """
    Store(store).build(full=full, watcher=TerminalWatcher())
