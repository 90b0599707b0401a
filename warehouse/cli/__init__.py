"""The command line: a thin layer that parses flags, calls the library and prints."""

import atexit
import gc
import importlib
import os
import sys
from pathlib import Path
from typing import Any

import click

import warehouse
from warehouse.cli.completion import answer_scripts_of_1_0, completion_options
from warehouse.cli.messages import error
from warehouse.cli.options import store_option
from warehouse.cli.stopping import stopping_cleanly
from warehouse.errors import UsageError, WarehouseError

_COMMANDS = sorted(path.stem for path in Path(__file__).with_name("commands").glob("[a-z]*.py"))


class _LazyCommands(click.Group):
    """Each module of `commands/` holds the command of its own name. Only the one that is run gets imported."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            # Click suggests near matches from `commands`.
            self.commands = {name: click.Command(name) for name in _COMMANDS}
            return None
        return getattr(importlib.import_module(f"{__name__}.commands.{cmd_name}"), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        with stopping_cleanly():
            return super().invoke(ctx)


@click.group("warehouse", cls=_LazyCommands)
@store_option
@click.version_option(warehouse.__version__, message="warehouse %(version)s", help="Print the version.")
@completion_options
def app(store: Path | None) -> None:
    """Seed-averaged answers from the logs that LLM post-training left behind.

    \b
    Example:
      warehouse ingest ~/experiments
      warehouse query seed_avg
    """
    if store:
        os.environ["WAREHOUSE_STORE"] = str(store)


def main() -> None:
    # Nothing here multiplies large matrices, and the threads that NumPy would start for it spin while they wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A start makes many objects that live to the end, and the collector would look through them again and again,
    # and once more at the exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        answer_scripts_of_1_0(app)
        app(prog_name="warehouse")
    except WarehouseError as problem:
        error(str(problem))
        sys.exit(2 if isinstance(problem, UsageError) else 1)
    except OSError as problem:
        error(f"{problem.filename}: {problem.strerror}" if problem.filename else problem.strerror or str(problem))
        sys.exit(1)
