from typing import Annotated

import typer

from warehouse.cli.messages import say
from warehouse.cli.options import StoreOption, command_app
from warehouse.cli.watcher import TerminalWatcher
from warehouse.store import Store

app = command_app()


@app.command()
def ingest(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files and folders: local, s3:// or hf://.")],
    project: Annotated[str | None, typer.Option(help="The project of all that is under these paths.")] = None,
    arm: Annotated[str | None, typer.Option(help="Their arm.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Their seed.")] = None,
    pattern: Annotated[
        str | None, typer.Option(help="How paths spell {project}, {arm}, {seed}, {task} and {step}.")
    ] = None,
    include: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Read only the files that match. May be repeated.")
    ] = None,
    no_build: Annotated[bool, typer.Option("--no-build", help="Land the files, and leave the build.")] = False,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Processes. Default: one a core, up to 8.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="tcp://HOST:PORT", help="Read on this Dask cluster, which must see the store.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show each file's format and names, and why. Change nothing.")
    ] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 if there is any warning.")] = False,
    store: StoreOption = None,
) -> None:
    """Read logs into the store, and build it.

    Unchanged files are skipped, so it is safe to run again at any time. Labels persist in warehouse.toml.

    \b
    Example:
      warehouse ingest ~/experiments
      warehouse ingest sweep/ --pattern '{arm}_{seed}' --dry-run
      warehouse ingest s3://lab/runs --include '*.jsonl'
    """
    with TerminalWatcher() as watcher:
        report = Store(store).ingest(
            paths,
            project=project,
            arm=arm,
            seed=seed,
            pattern=pattern,
            include=include or (),
            build=not no_build,
            workers=workers,
            scheduler=scheduler,
            dry_run=dry_run,
            watcher=watcher,
        )
    if dry_run:
        say("This was a dry run: the store is unchanged.")
    if report.failed or (strict and not report.is_clean):
        raise typer.Exit(1)
