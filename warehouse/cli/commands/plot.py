import os
import shutil
import sys
from pathlib import Path
from typing import Any

import click

from warehouse.cli.messages import printing_warnings, say
from warehouse.cli.options import PATH, Unparsed, run, store_option, where_option
from warehouse.cli.query_flags import given, options
from warehouse.outputs.plot import find_kind
from warehouse.outputs.render import to_stdout
from warehouse.store import Store

_WIDEST = 140


@click.command(cls=Unparsed, options_metavar="[KIND] [FLAGS]")
def plot() -> None:
    """Draw each arm's mean, interval and seeds.

    It draws in the terminal, or to a PNG, SVG or PDF.

    KIND names the query to draw, and each has its own --help: seed_avg (the default: curves), compare (a forest
    plot), sweep (a heat map), pass_at_k or logprob_gap.

    \b
    Example:
      warehouse plot --metric reward
      warehouse plot --metric reward --metric entropy --smooth 0.9 -o curves.pdf
      warehouse plot compare --metric reward --baseline grpo -o forest.pdf
      warehouse plot sweep --x kl_coef --y clip_high --metric reward -o sweep.png
      warehouse plot logprob_gap -o gap.svg
    """
    words: list[str] = click.get_current_context().meta["words"]
    # Only --store can come before the kind.
    at = 2 if words[:1] == ["--store"] else 1 if words and words[0].startswith("--store=") else 0
    if at < len(words) and not words[at].startswith("-"):
        name = words.pop(at)
        kind = find_kind(name)
        help_text = f"{kind.summary}\n\n\b\nExample:\n  warehouse plot {name} {kind.example}"
        run(_command(name, help_text), f"warehouse plot {name}", words)
    else:
        run(_command("seed_avg", plot.help), "warehouse plot [KIND]", words)


def _command(kind: str, help_text: str | None) -> click.Command:
    parameters = find_kind(kind).parameters

    @click.command(help=help_text, params=options(parameters))
    @where_option
    @click.option("--output", "-o", type=PATH, metavar="FILE", help="A .png, .svg or .pdf to write.")
    @click.option("--ylim", type=(float, float), metavar="LOW HIGH", help="The range of the curves' y axis.")
    @click.option("--size", type=(float, float), metavar="WIDTH HEIGHT", help="The figure's size in inches.")
    @store_option
    @printing_warnings()
    def draw(output: Path | None, store: Path | None, **flags: Any) -> None:
        values = given(parameters, flags) | {name: flags[name] for name in ("where", "ylim", "size")}
        if output:
            Store(store).plot(kind, output=output, **values)
            say(f"Wrote {output}.")
            return
        has_colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        width = min(shutil.get_terminal_size().columns, _WIDEST)
        with to_stdout() as file:
            file.write(Store(store).plot_text(kind, width=width, colour=has_colour, **values).encode())

    return draw
