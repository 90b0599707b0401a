import shlex
from pathlib import Path
from typing import Annotated

import typer

from warehouse.cli.messages import say
from warehouse.cli.options import command_app

app = command_app()
_SUGGESTIONS = [
    "query compare --metric reward --baseline grpo",
    "query health",
    "query resumes",
    "query logprob_gap",
    "plot --metric reward",
    "shell",
]


@app.command()
def demo(
    context: typer.Context,
    store: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new folder for the demo's store. Default: ./warehouse-demo.")
    ] = None,
) -> None:
    """Take a small simulated study from raw logs to seed averages.

    It has four arms of four seeds in four log formats, with a resume, a diverged seed, checkpoints, evaluations and
    token shards. It gets a store of its own, whatever $WAREHOUSE_STORE says.

    \b
    Example:
      warehouse demo
    """
    from warehouse import demo as study
    from warehouse.cli import app as root
    from warehouse.cli.watcher import TerminalWatcher
    from warehouse.store import Store

    store = store or context.find_root().params.get("store") or Path("warehouse-demo")
    opened = Store(store)
    logs = study.prepare(opened.layout)
    say(f"Wrote a simulated study to {logs}")
    with TerminalWatcher() as watcher:
        opened.ingest(logs, watcher=watcher)
    say("\n$ warehouse query seed_avg --metric reward    # simulated data")
    root(["query", "seed_avg", "--metric", "reward", "--store", str(store)], standalone_mode=False)
    say(f"\nTry next:\n  export WAREHOUSE_STORE={shlex.quote(str(opened.path))}")
    for suggestion in _SUGGESTIONS:
        say(f"  warehouse {suggestion}")
    say("For your own runs: unset WAREHOUSE_STORE; warehouse ingest PATH")
