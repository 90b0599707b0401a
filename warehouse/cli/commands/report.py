from pathlib import Path
from typing import Any

import click

from warehouse.cli.messages import printing_warnings, say
from warehouse.cli.options import PATH, store_option
from warehouse.cli.query_flags import given, options
from warehouse.outputs.report.options import PARAMETERS
from warehouse.store import Store
from warehouse.text import count, size

_MOST_NAMED = 3


@click.command(params=options(PARAMETERS))
@click.option(
    "--output", "-o", type=PATH, default="report.html", show_default=True, metavar="FILE", help="The page to write."
)
@store_option
@printing_warnings()
def report(output: Path, store: Path | None, **flags: Any) -> None:
    """Write one HTML page that works offline.

    It holds verdicts, curves, coverage, health, configs and tokens.

    \b
    Example:
      warehouse report -o report.html
      warehouse report --baseline grpo --metric eval_reward --window 3
    """
    written = Store(store).report(output, **given(PARAMETERS, flags))
    if guessed := [f"{arm} in {project}" for project, arm in written.guessed_baselines.items()]:
        others = " and others" if len(guessed) > _MOST_NAMED else ""
        say(f"The baseline is {', '.join(guessed[:_MOST_NAMED])}{others}. --baseline chooses another.")
    say(f"Wrote {output}: {count(len(written.projects), 'project')}, {size(written.n_bytes)}.")
