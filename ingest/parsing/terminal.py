"""Text as it was sent to a terminal: colour codes, carriage returns, process and logger prefixes, and tqdm's bars."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_CURSOR_UP = "\x1b[A"
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]{0,32}[ -/]{0,4}[@-~]|\][^\x07\x1b]{0,2048}(?:\x07|\x1b\\))")
# Ray, torchrun, `srun --label`, and pdsh under DeepSpeed.
_PROCESS = re.compile(
    r"\((?:[^()]{1,120} )?pid=\d+(?:, ip=[^()]{1,60})?\)(?: |$)|\[(?:rank|default)\d+\]: ?| {0,4}\d{1,4}: "
    r"|\d{1,3}(?:\.\d{1,3}){3}: "
)
_RAY_REPEATS = re.compile(r" \[repeated \d+x across cluster\]")
_BAR = re.compile(
    r"(?P<label>[^|{]{0,200}?) {0,3}\d{1,3}%\|[^|]{0,1000}\| ?(?P<done>\d{1,12})/(?P<total>\d{1,12})"
    r"(?: \[(?P<elapsed>\d{1,6}(?::\d\d){1,2})?"
    r"(?:[^\],]*+, [^\],]*+, (?P<postfix>[^\]]{1,2000}+)\]|[^\]]{0,2000}\]?))?"
)
_LOGGER_PART = (
    r"\[[^\[\]]{0,200}\]"
    r"|(?:[A-Z][a-z]{2},? {1,2}|[IWE]?\d{1,8}[-/., T_]{1,2}){0,4}\d\d:\d\d:\d\d(?:[.,]\d{1,9})?"
    r"(?:Z|[+-]\d\d:?\d\d| [AP]M)?"
    r"|(?:DEBUG|INFO|WARNING|SUCCESS)(?::[\w.]{1,100}:)?"
    r"|(?:\d{1,20} )?[\w.-]{1,100}\.py(?::\d+\]?)?|[\w.]{1,100}:[\w<>]{1,100}:\d+(?= - )"
    r"|[\w.]{1,100}(?= - (?![Ss]eed)| {1,12}INFO)"
)
_LOGGER = re.compile(rf"(?:(?:{_LOGGER_PART})[ \t|:>-]{{0,12}}){{1,8}}")


class Bar(NamedTuple):
    """One drawing of a progress bar. A nested bar is drawn below another that is still running."""

    label: str
    done: int
    total: int
    elapsed_s: int
    is_nested: bool
    postfix: str


class Erasure:
    """The outermost bar was blanked, as `tqdm.write` does before it prints."""


class Text(NamedTuple):
    process: str
    text: str


def pieces(line: str) -> Iterator[Bar | Erasure | Text]:
    """What one line drew, in order. A line holds every redrawing of a bar, and whatever was printed between them."""
    process = ""
    drawings = line.split("\r")
    for place, drawing in enumerate(drawings):
        is_nested = drawing.endswith(_CURSOR_UP)
        drawing = without_escapes(drawing)
        if prefix := _PROCESS.match(drawing):
            process, drawing = prefix[0].strip(), drawing[prefix.end() :]
        if "%|" in drawing and (bar := _BAR.match(drawing)):
            # Where carriage returns were dropped, as in a pasted log, the drawings follow each other directly.
            while bar:
                yield _to_bar(bar, is_nested)
                end = bar.end()
                bar = _BAR.match(drawing, end)
            drawing = drawing[end:].strip()
        elif place and not is_nested and drawing.isspace():
            yield Erasure()
        if process and (repeats := _RAY_REPEATS.search(drawing)):
            drawing = drawing[: repeats.start()]
        if drawing := drawing.rstrip():
            yield Text(process, drawing)


def without_escapes(text: str) -> str:
    return _ESCAPE.sub("", text) if "\x1b" in text else text


def _to_bar(bar: re.Match[str], is_nested: bool) -> Bar:
    clock = reversed((bar["elapsed"] or "0").split(":"))
    elapsed_s = sum(int(part) * 60**place for place, part in enumerate(clock))
    return Bar(
        bar["label"].strip(" :"), int(bar["done"]), int(bar["total"]), elapsed_s, is_nested, bar["postfix"] or ""
    )


def split_logger_prefix(text: str) -> tuple[str, str]:
    """The time, level and module that a logger put before a message, and the message."""
    if text.lstrip().startswith("{"):
        return "", text.lstrip()
    prefix = _LOGGER.match(text)
    return (prefix[0], text[prefix.end() :]) if prefix else ("", text)
