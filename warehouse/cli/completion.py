"""--show-completion and --install-completion, for the shell that $SHELL names."""

import os
from collections.abc import Callable
from pathlib import Path

import click

from warehouse.cli.messages import say
from warehouse.errors import UsageError

# Each shell's start-up file, and the line there that loads click's completion.
_START_UP = {
    "bash": ("~/.bashrc", 'eval "$(_WAREHOUSE_COMPLETE=bash_source warehouse)"'),
    "zsh": ("~/.zshrc", 'eval "$(_WAREHOUSE_COMPLETE=zsh_source warehouse)"'),
    "fish": ("~/.config/fish/completions/warehouse.fish", "_WAREHOUSE_COMPLETE=fish_source warehouse | source"),
}


def _complete(context: click.Context, flag: click.Parameter, is_asked: bool) -> None:
    if not is_asked:
        return
    if (shell := Path(os.environ.get("SHELL", "")).name) not in _START_UP:
        raise UsageError(f"Completion is for {', '.join(_START_UP)}. Set $SHELL to one of them.")
    file, line = Path(_START_UP[shell][0]).expanduser(), _START_UP[shell][1]
    if flag.name == "show_completion":
        print(line)
    else:
        if not (file.exists() and line.encode() in file.read_bytes()):
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("a") as start_up:
                start_up.write(f"\n{line}\n")
        say(f"Completion is installed in {file}, and works in the next terminal that you open.")
    context.exit()


def completion_options(command: Callable[..., None]) -> Callable[..., None]:
    for flag, text in (
        ("--show-completion", "Print the line that turns on tab completion."),
        ("--install-completion", "Add that line to your shell's start-up file."),
    )[::-1]:
        command = click.option(flag, is_flag=True, expose_value=False, callback=_complete, help=text)(command)
    return command
