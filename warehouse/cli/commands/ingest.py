from typing import Annotated

import typer

from warehouse import workflow
from warehouse.cli.options import StoreOption, command_app
from warehouse.cli.watcher import TerminalWatcher
from warehouse.layout import Layout

app = command_app()


@app.command()
def ingest(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files and folders to read.")],
    project: Annotated[str | None, typer.Option(help="The project of all that is under these paths.")] = None,
    arm: Annotated[str | None, typer.Option(help="Their arm.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Their seed.")] = None,
    pattern: Annotated[
        str | None, typer.Option(help="How paths spell {project}, {arm}, {seed}, {task} and {step}.")
    ] = None,
    no_build: Annotated[bool, typer.Option("--no-build", help="Land the files, and leave the build.")] = False,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Processes. Default: one a core, up to 8.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 if there is any warning.")] = False,
    store: StoreOption = None,
) -> None:
    """Read logs into the store, and build it.

    Unchanged files are skipped, so it is safe to run again at any time. Labels persist in warehouse.toml.

    \b
    Example:
      warehouse ingest ~/experiments
      warehouse ingest sweep/ --pattern '{arm}_{seed}'
    """
    with TerminalWatcher() as watcher:
        report = workflow.ingest(
            Layout.find(store),
            paths,
            project=project,
            arm=arm,
            seed=seed,
            pattern=pattern,
            build=not no_build,
            workers=workers,
            watcher=watcher,
        )
    if report.failed or (strict and not report.is_clean):
        raise typer.Exit(1)
