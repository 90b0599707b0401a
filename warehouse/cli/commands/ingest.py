from contextlib import nullcontext
from typing import Annotated

import typer

from warehouse import workflow
from warehouse.cli.messages import say
from warehouse.cli.options import StoreOption, command_app
from warehouse.cli.watcher import TerminalWatcher
from warehouse.dry_run import scratch_store
from warehouse.layout import Layout
from warehouse.roots import resolve_roots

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
    layout = Layout.find(store)
    with scratch_store(layout) if dry_run else nullcontext(layout) as target, TerminalWatcher() as watcher:
        report = workflow.ingest(
            target,
            paths,
            project=project,
            arm=arm,
            seed=seed,
            pattern=pattern,
            include=include or (),
            build=dry_run or not no_build,
            is_preview=dry_run,
            workers=workers,
            scheduler=scheduler,
            watcher=watcher,
        )
        if dry_run:
            _show_names(target, resolve_roots(paths))
    if report.failed or (strict and not report.is_clean):
        raise typer.Exit(1)


def _show_names(scratch: Layout, roots: list[str]) -> None:
    from warehouse.cli.results import show
    from warehouse.store import Store

    if scratch.database.exists():
        show(Store(scratch.root).stream_query("sources", {"under": roots}), "table", None)
    say("This was a dry run: the store is unchanged.")
