from typing import Any

import typer
from typer.core import TyperCommand

from warehouse.cli.options import command_app

app = command_app()


class _Unparsed(TyperCommand):
    """Keeps the words as they were typed: each kind of figure takes the flags of its query."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta["words"] = list(args)
        return super().parse_args(ctx, [])


@app.command(cls=_Unparsed, options_metavar="[KIND] [FLAGS]")
def plot(context: typer.Context) -> None:
    """Draw each arm's mean, interval and seeds, in the terminal or to a PNG, SVG or PDF.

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
