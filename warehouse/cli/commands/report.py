from pathlib import Path
from typing import Annotated

import typer

from warehouse.cli.messages import say, warning
from warehouse.cli.options import StoreOption, command_app
from warehouse.errors import UsageError
from warehouse.storage.layout import Layout
from warehouse.text import count, size

app = command_app()


@app.command()
def report(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The page to write.")] = Path(
        "report.html"
    ),
    project: Annotated[str | None, typer.Option(metavar="P", help="Only this project.")] = None,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="ARM", help="The arm to compare the others with. Default: a guess that the page states."),
    ] = None,
    metric: Annotated[
        list[str] | None,
        typer.Option(metavar="M", help="A metric or glob to give verdicts on. Default: the headlines. [repeatable]"),
    ] = None,
    direction: Annotated[
        str | None, typer.Option(metavar="higher|lower", help="Which way is better, for the verdicts.")
    ] = None,
    step: Annotated[
        str | None, typer.Option(metavar="common|last|N", help="Where verdicts read the seeds. Default: common.")
    ] = None,
    window: Annotated[
        int | None, typer.Option(metavar="K", help="For verdicts, average each seed's last K logged values.")
    ] = None,
    smooth: Annotated[
        float | None, typer.Option(metavar="X", help="Smooth the curves with this weight, such as 0.9.")
    ] = None,
    tokenizer: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A tokenizer.json, its folder or a model's name: shows rollouts as text."),
    ] = None,
    store: StoreOption = None,
) -> None:
    """Write one HTML page that works offline.

    It holds verdicts, curves, coverage, health, configs and tokens.

    \b
    Example:
      warehouse report -o report.html
      warehouse report --baseline grpo --metric eval_reward --window 3
    """
    from warehouse.outputs.provenance.record import Recorder
    from warehouse.outputs.provenance.request import command, flags
    from warehouse.outputs.render.files import replacing
    from warehouse.outputs.report.gather import Options, gather
    from warehouse.outputs.report.page import page, plotly_script
    from warehouse.query.parameters import Parameter

    if output.suffix.lower() not in (".html", ".htm"):
        raise UsageError("Give -o a file name that ends in .html.")
    step = step and Parameter("step", "common|last|integer").convert(step)
    direction = direction and Parameter("direction", "higher|lower").convert(direction)
    plotly = plotly_script()
    recorder = Recorder(Layout.find(store))
    options = Options(project, baseline, metric or (), direction, step, window, smooth, tokenizer)
    # The tokenizer is left out, since it is often a private path.
    given = {"project": project, "baseline": baseline, "metric": metric, "direction": direction, "step": step}
    typed = command("report", *flags(given | {"window": window, "smooth": smooth}), "-o", output.name)
    with replacing(output, recorder.layout) as file:
        projects = gather(recorder, options)
        n_bytes = file.write(page(projects, options, recorder.record(typed), plotly).encode())
    for text in recorder.warnings:
        warning(text)
    if guessed := [each for each in projects if each.why_baseline]:
        names = ", ".join(f"{each.baseline} in {each.name}" for each in guessed[:3]) + " and others" * (
            len(guessed) > 3
        )
        say(f"The baseline is {names}. --baseline chooses another.")
    say(f"Wrote {output}: {count(len(projects), 'project')}, {size(n_bytes)}.")
