"""Progress, warnings and errors. They go to stderr, so that stdout holds results alone."""

import sys

from warehouse.text import printable


def say(text: str = "") -> None:
    print(printable(text), file=sys.stderr, flush=True)


def warning(text: str) -> None:
    say(f"warning: {text}")


def error(text: str) -> None:
    say(f"error: {text}")
