"""The command line: a thin layer that parses flags, calls the library and prints."""

import importlib
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import warehouse
from warehouse.cli.messages import error
from warehouse.cli.options import StoreOption
from warehouse.cli.quick_flags import with_quick_flags
from warehouse.cli.stopping import stopping_cleanly
from warehouse.errors import UsageError, WarehouseError

_COMMANDS = sorted(path.stem for path in Path(__file__).with_name("commands").glob("[a-z]*.py"))


class _LazyCommands(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        with_quick_flags(self)
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: Any) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in _COMMANDS:
            # Typer suggests near matches from `commands`.
            self.commands.update({name: self.get_command(ctx, name) for name in _COMMANDS})
            return None
        command = typer.main.get_command(importlib.import_module(f"{__name__}.commands.{cmd_name}").app)
        command.name = cmd_name
        return with_quick_flags(command)


app = typer.Typer(cls=_LazyCommands, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"warehouse {warehouse.__version__}")
        raise typer.Exit


@app.callback()
def root(
    store: StoreOption = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Seed-averaged answers from the logs that LLM post-training left behind.

    \b
    Example:
      warehouse ingest ~/experiments
      warehouse query seed_avg
    """
    if store:
        os.environ["WAREHOUSE_STORE"] = str(store)


def main() -> None:
    try:
        with stopping_cleanly():
            app(prog_name="warehouse")
    except WarehouseError as problem:
        error(str(problem))
        sys.exit(2 if isinstance(problem, UsageError) else 1)
    except OSError as problem:
        error(f"{problem.filename}: {problem.strerror}" if problem.filename else problem.strerror or str(problem))
        sys.exit(1)
