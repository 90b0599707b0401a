"""Flags and set-up that commands share."""

from pathlib import Path
from typing import Annotated

import typer

StoreOption = Annotated[
    Path | None,
    typer.Option("--store", metavar="DIR", help="The store. Default: $WAREHOUSE_STORE, else ./warehouse-data."),
]


def command_app() -> typer.Typer:
    return typer.Typer(add_completion=False, rich_markup_mode=None)
