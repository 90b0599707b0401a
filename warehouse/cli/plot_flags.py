"""Makes the command for each kind of figure, with the flags of the query that it draws."""

import inspect
import math
import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from warehouse.cli.messages import say, warning
from warehouse.cli.options import StoreOption, command_app
from warehouse.cli.query_flags import WhereOption, flag_argument
from warehouse.errors import UsageError, import_extra
from warehouse.outputs.plot.gather import KINDS, gather
from warehouse.outputs.plot.panels import Chart, Curves
from warehouse.outputs.provenance import stamp
from warehouse.outputs.provenance.record import Recorder
from warehouse.outputs.provenance.request import command, flags
from warehouse.outputs.render import to_stdout
from warehouse.outputs.render.files import replacing
from warehouse.query.catalog import PACKAGED
from warehouse.query.header import read_query
from warehouse.query.near import suggestion
from warehouse.query.parameters import Parameter, all_of
from warehouse.storage.layout import Layout

_FORMATS = ("png", "svg", "pdf")
_MOST_NOTES = 8
_HELP = {
    "seed_avg": ("Draw each arm's mean, interval and seeds.", "--metric reward -o curves.pdf"),
    "compare": ("Draw each arm's difference from a baseline.", "--metric reward --baseline grpo -o forest.pdf"),
    "sweep": ("Draw the seed average over one or two config keys.", "--x kl_coef --y clip_high --metric reward"),
    "logprob_gap": ("Draw how far the trainer's logprobs are from the sampler's.", "--by position --stat k3"),
}
_STAT = Parameter(
    "stat",
    "mean_abs_diff|max_abs_diff|k1|k3|chi2|ess|ppl_ratio|clip_fraction",
    is_list=True,
    help="The figure to draw. Default: mean_abs_diff and k3.",
)
Pair = tuple[float, float] | None


def take_kind(words: list[str]) -> str | None:
    """Removes the kind, which only --store can come before."""
    at = 2 if words[:1] == ["--store"] else 1 if words and words[0].startswith("--store=") else 0
    if at >= len(words) or words[at].startswith("-"):
        return None
    if words[at] not in KINDS:
        raise UsageError(
            f"There is no kind of figure {words[at]!r}. {suggestion(words[at], KINDS)} A metric goes after --metric."
        )
    return words.pop(at)


def _parameters(kind: str) -> list[Parameter]:
    parameters = {each.name: each for each in read_query(PACKAGED / f"{kind}.sql").parameters}
    if kind == "seed_avg":
        step_help = "All steps give curves. Any other reading, as in `query seed_avg`, gives a dot for each arm."
        parameters["step"] = replace(parameters["step"], default="all", help=step_help)
    return [*parameters.values(), *[_STAT] * (kind == "logprob_gap")]


def plot_command(kind: str, help_text: str | None) -> Any:
    parameters = _parameters(kind)

    def draw(
        where: WhereOption = None,
        output: Annotated[
            Path | None, typer.Option("--output", "-o", metavar="FILE", help="A .png, .svg or .pdf to write.")
        ] = None,
        ylim: Annotated[Pair, typer.Option(metavar="LOW HIGH", help="The range of the curves' y axis.")] = None,
        log_y: Annotated[bool, typer.Option("--log-y", help="Give curves a logarithmic y axis.")] = False,
        size: Annotated[Pair, typer.Option(metavar="WIDTH HEIGHT", help="The figure's size in inches.")] = None,
        dpi: Annotated[int, typer.Option(metavar="N", min=30, max=1200, help="Dots an inch, for a PNG.")] = 200,
        no_title: Annotated[bool, typer.Option("--no-title", help="Leave the project's name off a file.")] = False,
        store: StoreOption = None,
        **given: Any,
    ) -> None:
        typed = {each: given[f"flag_{each.name}"] for each in parameters}
        values = {each.name: each.convert(value) for each, value in typed.items() if value not in (None, [])}
        _check_looks(output, ylim, log_y, size)
        recorder = Recorder(Layout.find(store))
        chart = replace(
            gather(recorder, kind, values, all_of(where)), y_limits=ylim, is_log=log_y, has_titles=not no_title
        )
        if (ylim or log_y) and not any(isinstance(panel, Curves) for panel in chart.panels):
            warning("--ylim and --log-y apply to curves, and this figure has none.")
        if output:
            looks = [*["--log-y"] * log_y, *["--no-title"] * no_title, *_pair("--ylim", ylim), *_pair("--size", size)]
            looks += ["--dpi", str(dpi)] * (dpi != 200)
            typed_again = command("plot", kind, *flags(values | {"where": where}), *looks, "-o", output.name)
            _save(chart, recorder, typed_again, output, size, dpi)
        else:
            _print(chart)
        for text in recorder.warnings[:_MOST_NOTES]:
            say(f"note: {text}")
        if len(recorder.warnings) > _MOST_NOTES:
            say(f"note: {len(recorder.warnings) - _MOST_NOTES:,} more; `warehouse query {kind}` gives them all.")

    own = [each.replace(kind=each.KEYWORD_ONLY) for each in list(inspect.signature(draw).parameters.values())[:-1]]
    arguments = [*map(flag_argument, parameters), *own]
    draw.__signature__ = inspect.Signature(arguments)  # type: ignore[attr-defined]
    draw.__annotations__ = {argument.name: argument.annotation for argument in arguments}
    summary, example = _HELP[kind]
    app = command_app()
    app.command(kind, help=help_text or f"{summary}\n\n\b\nExample:\n  warehouse plot {kind} {example}")(draw)
    return typer.main.get_command(app)


def _pair(flag: str, values: Pair) -> list[str]:
    return [flag, *(f"{value:g}" for value in values)] if values else []


def _check_looks(output: Path | None, ylim: Pair, log_y: bool, size: Pair) -> None:
    if ylim and not (0 if log_y else -math.inf) < ylim[0] < ylim[1] < math.inf:
        raise UsageError(f"--ylim takes a lower and then a higher number{', both over 0' * log_y}.")
    if size and not all(1 <= inches <= 40 for inches in size):
        raise UsageError("--size takes a width and a height of 1 to 40 inches, such as: --size 5.5 3")
    if output:
        if output.suffix.lower()[1:] not in _FORMATS:
            raise UsageError("Give -o a file name that ends in .png, .svg or .pdf. For HTML, see `warehouse report`.")
        import_extra("matplotlib", "plot")


def _save(chart: Chart, recorder: Recorder, typed: str, output: Path, size: Pair, dpi: int) -> None:
    from warehouse.outputs.plot.files import write_chart

    record = stamp.tagged(recorder.record(typed))
    with replacing(output, recorder.layout) as file:
        problems = write_chart(chart, file, output.suffix.lower()[1:], record, size, dpi)
    for text in problems:
        warning(text)
    say(f"Wrote {output}.")


def _print(chart: Chart) -> None:
    from warehouse.outputs.plot.terminal import chart_text

    has_colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    with to_stdout() as file:
        file.write(chart_text(chart, min(shutil.get_terminal_size().columns, 140), has_colour).encode())
