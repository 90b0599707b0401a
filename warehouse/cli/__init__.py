"""The command line: a thin layer that parses flags, calls the library and prints."""

import atexit
import gc
import importlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Exit, Option, Typer

import warehouse
from warehouse.cli.apps import name_position, new_app
from warehouse.cli.messages import error, printing_warnings
from warehouse.cli.options import StoreOption
from warehouse.cli.stopping import stopping_cleanly
from warehouse.errors import UsageError, WarehouseError
from warehouse.ingest.errors import LeanImports

COMMANDS = sorted(path.stem for path in Path(__file__).with_name("commands").glob("[a-z]*.py"))


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"warehouse {warehouse.__version__}")
        raise Exit


def _before_any_command(
    store: StoreOption = None,
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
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


def app_with(commands: Iterable[str]) -> Typer:
    app = new_app(add_completion=True)
    app.callback(no_args_is_help=True)(_before_any_command)
    for name in commands:
        module = importlib.import_module(f"{__name__}.commands.{name}")
        app.command(**getattr(module, "SETTINGS", {}))(getattr(module, name))
    return app


def _commands_needed(words: list[str]) -> list[str]:
    """The one that is run, for a quick start. Help, completion and a misspelt name need them all."""
    at = name_position(words, ["--store"])
    return [words[at]] if at is not None and words[at] in COMMANDS else COMMANDS


def main() -> None:
    # Nothing here multiplies large matrices, and the threads that NumPy would start for it spin while they wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A start makes many objects that live to the end, and the collector would look through them again and again,
    # and once more at the exit.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    sys.meta_path.insert(0, LeanImports())
    try:
        with stopping_cleanly(), printing_warnings():
            app_with(_commands_needed(sys.argv[1:]))(prog_name="warehouse")
    except WarehouseError as problem:
        error(str(problem))
        sys.exit(2 if isinstance(problem, UsageError) else 1)
    except OSError as problem:
        error(f"{problem.filename}: {problem.strerror}" if problem.filename else problem.strerror or str(problem))
        sys.exit(1)
