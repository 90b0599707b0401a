import math
from typing import Annotated, Any

import typer

from warehouse.cli.options import StoreOption, command_app
from warehouse.cli.results import FormatOption, OutputOption, show
from warehouse.errors import UsageError
from warehouse.outputs.render import choose_format
from warehouse.query.formulas import seeds_for_sd
from warehouse.store import Store

app = command_app()


@app.command()
def power(
    delta: Annotated[float, typer.Option(metavar="D", help="The smallest difference worth detecting.")],
    sd: Annotated[
        float | None, typer.Option(metavar="S", help="The standard deviation between seeds. Needs no store.")
    ] = None,
    metric: Annotated[
        str | None, typer.Option(metavar="M", help="Estimate the standard deviation from this metric in the store.")
    ] = None,
    alpha: Annotated[float, typer.Option(metavar="A", help="The two-sided significance level.")] = 0.05,
    power: Annotated[float, typer.Option(metavar="P", help="The chance of detecting the difference.")] = 0.8,
    paired: Annotated[
        bool, typer.Option("--paired", help="Plan for `compare --paired`. --sd is then that of the differences.")
    ] = False,
    project: Annotated[str | None, typer.Option(metavar="NAME", help="With --metric: only this project.")] = None,
    arm: Annotated[list[str] | None, typer.Option(metavar="NAME", help="With --metric: only these arms.")] = None,
    step: Annotated[
        str | None, typer.Option(metavar="common|last|N", help="With --metric: where to read each seed.")
    ] = None,
    window: Annotated[
        int | None, typer.Option(metavar="K", help="With --metric: average each seed's last K logged values.")
    ] = None,
    format_name: FormatOption = None,
    output: OutputOption = None,
    store: StoreOption = None,
) -> None:
    """Find how many seeds an arm needs to detect a difference.

    \b
    Example:
      warehouse power --delta 0.02 --sd 0.02
      warehouse power --delta 0.02 --metric reward
    """
    format_name = choose_format(format_name, output)
    selection: dict[str, Any] = {"metric": metric, "project": project, "arm": arm, "step": step, "window": window}
    given = [f"--{name}" for name, value in selection.items() if value is not None]
    if not math.isfinite(delta):
        raise UsageError("--delta takes a finite number.")
    if sd is not None:
        if given:
            raise UsageError(f"--sd takes the place of the store's runs, so it cannot go with {given[0]}.")
        result = seeds_for_sd(Store(store).layout, delta, sd, alpha=alpha, power=power, paired=paired)
    elif metric is None:
        raise UsageError("Give --sd, or --metric to estimate it from the store.")
    elif paired:
        raise UsageError("--paired needs --sd: the standard deviation of the differences between paired seeds.")
    else:
        result = Store(store).stream_query("power", selection | {"delta": delta, "alpha": alpha, "power": power})
    show(result, format_name, output)
