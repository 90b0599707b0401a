"""--show-completion and --install-completion, for the shell that $SHELL names."""

import os
import shlex
import sys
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


def answer_scripts_of_1_0(app: click.Command) -> None:
    """If a completion script that version 1.0 installed is asking, answer it in its own terms, and exit."""
    asked = os.environ.get("_WAREHOUSE_COMPLETE", "")
    if not asked.startswith("complete_"):
        return
    from click.shell_completion import BashComplete, split_arg_string

    completer = BashComplete(app, {}, "warehouse", "_WAREHOUSE_COMPLETE")
    if asked == "complete_bash":
        words, begun = completer.get_completion_args()
    else:
        line = os.environ.get("_TYPER_COMPLETE_ARGS", "")
        words = split_arg_string(line)[1:]
        begun = words.pop() if words and not line.endswith(" ") else ""
    found = [item.value for item in completer.get_completions(words, begun) if item.type == "plain"]
    if asked == "complete_zsh":
        print(shlex.join(["compadd", "--", *found]) if found else "_files")
    elif os.environ.get("_TYPER_COMPLETE_FISH_ACTION") == "is-args":
        sys.exit(0 if found else 1)
    else:
        print("\n".join(found))
    sys.exit(0)
