from pathlib import Path
from typing import Any

import click

from warehouse.cli.messages import printing_warnings
from warehouse.cli.options import format_option, output_option, store_option
from warehouse.cli.results import show
from warehouse.store import Store


@click.command()
@click.option("--delta", type=float, required=True, metavar="D", help="The smallest difference worth detecting.")
@click.option("--sd", type=float, metavar="S", help="The standard deviation between seeds. Needs no store.")
@click.option("--metric", metavar="M", help="Estimate the standard deviation from this metric in the store.")
@click.option("--alpha", default=0.05, show_default=True, metavar="A", help="The two-sided significance level.")
@click.option("--power", default=0.8, show_default=True, metavar="P", help="The chance of detecting the difference.")
@click.option("--paired", is_flag=True, help="Plan for `compare --paired`. --sd is then that of the differences.")
@click.option("--project", metavar="NAME", help="With --metric: only this project.")
@click.option("--arm", multiple=True, metavar="NAME", help="With --metric: only these arms.")
@click.option("--runs", multiple=True, metavar="CONDITION", help="With --metric: only the runs that meet this.")
@click.option("--step", metavar="common|last|N", help="With --metric: where to read each seed.")
@click.option("--window", type=int, metavar="K", help="With --metric: average each seed's last K logged values.")
@format_option
@output_option
@store_option
@printing_warnings()
def power(format_name: str | None, output: Path | None, store: Path | None, **flags: Any) -> None:
    """Find how many seeds an arm needs to detect a difference.

    \b
    Example:
      warehouse power --delta 0.02 --sd 0.02
      warehouse power --delta 0.02 --metric reward
    """
    given = {name: value for name, value in flags.items() if value not in (None, ())}
    show(Store(store).stream_power(**given), format_name, output)
