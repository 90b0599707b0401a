import typer

from warehouse.cli.commands.query import Unparsed
from warehouse.cli.options import command_app

app = command_app()


@app.command(cls=Unparsed, options_metavar="[KIND] [FLAGS]")
def plot(context: typer.Context) -> None:
    """Draw each arm's mean, interval and seeds.

    It draws in the terminal, or to a PNG, SVG or PDF.

    KIND names the query to draw, and each has its own --help: seed_avg (the default: curves), compare (a forest
    plot), sweep (a heat map) or logprob_gap.

    \b
    Example:
      warehouse plot --metric reward
      warehouse plot --metric reward --metric entropy --smooth 0.9 -o curves.pdf
      warehouse plot compare --metric reward --baseline grpo -o forest.pdf
      warehouse plot sweep --x kl_coef --y clip_high --metric reward -o sweep.png
      warehouse plot logprob_gap -o gap.svg
    """
    from warehouse.cli.plot_flags import plot_command, take_kind

    words: list[str] = context.meta["words"]
    kind = take_kind(words)
    command = plot_command(kind or "seed_avg", None if kind else context.command.help)
    with command.make_context(f"warehouse plot {kind or '[KIND]'}", words) as inner:
        command.invoke(inner)
