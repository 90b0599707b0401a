from pathlib import Path
from typing import Annotated

import typer

from warehouse.cli.messages import error
from warehouse.cli.options import StoreOption, command_app
from warehouse.errors import WarehouseError
from warehouse.storage.layout import Layout
from warehouse.text import count, printable

app = command_app()
_MOST_LISTED = 20


@app.command()
def check(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files that were saved with -o.")],
    store: StoreOption = None,
) -> None:
    """Say whether a saved table, figure or report is still current.

    It exits with 0 if all are, and else with 1, saying what changed. It runs the recorded queries again, and never a
    command.

    \b
    Example:
      warehouse check paper/results.tex paper/reward.pdf
    """
    from warehouse.outputs.paper.check import check as check_file

    is_current = True
    for path in files:
        try:
            findings = check_file(Layout.find(store), path.expanduser())
        except WarehouseError as problem:
            error(str(problem))
            is_current = False
            continue
        for number, finding in enumerate(findings, 1):
            name = f"{path}, table {number}" if len(findings) > 1 else str(path)
            is_current &= not finding.changes
            print(
                printable(f"{name}: stale" if finding.changes else f"{name}: current ({count(finding.n_runs, 'run')})")
            )
            _list("What changed", finding.changes)
            _list("Runs", finding.runs)
            _list("In the store now, and not in this file", finding.additions)
            _list("It was made with", [finding.command] * bool(finding.changes))
    raise typer.Exit(0 if is_current else 1)


def _list(heading: str, lines: list[str]) -> None:
    if lines:
        more = [f"and {len(lines) - _MOST_LISTED:,} more"] * (len(lines) > _MOST_LISTED)
        print(printable("\n    ".join([f"  {heading}:", *lines[:_MOST_LISTED], *more])))
