"""Proposes `line` for a console log's lines that are in an unknown spelling."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise

from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.template import literal, template
from warehouse.ingest.parsing.terminal import split_logger_prefix, without_escapes

_NUMBER = re.compile(r"(?<![\w.])(-?[0-9]++(?:\.[0-9]++)?(?:e[-+]?[0-9]{1,3})?)(?![.0-9])")
_WORD = re.compile(r"[A-Za-z][\w@/]*")
_IN_A_BAR = re.compile(r", (\w++)=-?\d")
_LINES_JUDGED, _LONGEST_LINE, _MOST_METRICS = 20_000, 400, 4

Shape = tuple[str, ...]  # the texts around a line's numbers


def propose_line(lines: Iterable[str]) -> str | None:
    """For the commonest kind of line whose first count rises, else the last with a result, else a progress bar."""
    kinds: defaultdict[Shape, list[tuple[str, list[str]]]] = defaultdict(list)
    bar_scores: list[str] = []
    for line in islice(lines, _LINES_JUDGED):
        if "%|" in line:
            bar_scores = list(dict.fromkeys(filter(words.is_score, _IN_A_BAR.findall(line)))) or bar_scores
        elif "." in line and len(line) <= _LONGEST_LINE:
            parts = _NUMBER.split(split_logger_prefix(without_escapes(line))[1])
            kinds[tuple(" ".join(text.split()) for text in parts[::2])].append((line, parts[1::2]))
    for has_step in (True, False):
        for shape in sorted(kinds, key=lambda shape: len(kinds[shape]))[::-1]:
            names = _names(shape, list(zip(*(numbers for _, numbers in kinds[shape]), strict=True)), has_step)
            if names and all(template(text := _line(shape, names), "line").match(line) for line, _ in kinds[shape]):
                return text
    return "| {step}/" + "".join(f"*{name}={{{name}}}" for name in bar_scores) if bar_scores else None


def _names(shape: Shape, columns: list[Sequence[str]], has_step: bool) -> dict[int, str]:
    """What to call the numbers that are wanted, by their places in the line. Empty if the line holds no results."""
    step = next((place for place, column in enumerate(columns) if _counts(column)), None) if has_step else None
    if has_step and (step is None or re.search(r"(?:seed|fold|trial)\W*$", shape[step], re.IGNORECASE)):
        return {}
    names: dict[int, str] = {}
    for place, column in enumerate(columns):
        name = next(reversed(_WORD.findall(" ".join(shape[: place + 1]))), f"value{place}")
        is_wanted = len(set(column)) > 1 if has_step else words.is_score(name)
        if is_wanted and "." in column[0] and not words.is_known(name) and len(names) < _MOST_METRICS:
            names[place] = f"{name}_{place}" if name in names.values() else name
    return names | {step: "step"} if names and step is not None else names


def _counts(column: Sequence[str]) -> bool:
    is_whole = len(column) > 2 and all(text.isdecimal() and len(text) < 16 for text in column)
    return is_whole and all(int(a) < int(b) for a, b in pairwise(column))


def _line(shape: Shape, names: dict[int, str]) -> str:
    """Each wanted number with the words that lead up to it, and a star for whatever lies between."""
    pieces = []
    for place in range(max(names) + 1):
        lead = literal(shape[place])
        if place in names or any(map(str.isalpha, lead)):
            gap = " " if lead[-1:].isalnum() or lead.endswith(":") else ""
            pieces.append(f"{lead}{gap}{{{names[place]}}}" if place in names else lead)
    return " * ".join(pieces)
