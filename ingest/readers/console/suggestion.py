"""Works out a `[[lines]]` pattern for a log that the grammar does not read."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise

from warehouse.ingest.parsing.line_patterns import LinePattern
from warehouse.ingest.parsing.terminal import split_logger_prefix, without_escapes
from warehouse.ingest.readers.console import words
from warehouse.ingest.readers.tables import vocabulary

_NUMBER = re.compile(r"(?<![\w.])(-?[0-9]++(?:\.[0-9]++)?(?:e[-+]?[0-9]{1,3})?)(?![.0-9])")
_WORD = re.compile(r"[A-Za-z][\w@/]*")
_LINES_JUDGED, _LONGEST_LINE, _MOST_METRICS = 20_000, 400, 4

Shape = tuple[str, ...]  # the texts around a line's numbers


def suggested_pattern(lines: Iterable[str]) -> str | None:
    """For the commonest kind of line whose first count rises, or else the last that names a result.

    The pattern has been tried: it reads every line of that kind.
    """
    kinds: defaultdict[Shape, list[tuple[str, list[str]]]] = defaultdict(list)
    for line in islice(lines, _LINES_JUDGED):
        if "." in line and len(line) <= _LONGEST_LINE and "%|" not in line:
            parts = _NUMBER.split(split_logger_prefix(without_escapes(line))[1])
            kinds[tuple(" ".join(text.split()) for text in parts[::2])].append((line, parts[1::2]))
    commonest = sorted(kinds, key=lambda shape: len(kinds[shape]))[::-1]
    for has_step in (True, False):
        for shape in commonest:
            names = _names(shape, list(zip(*(numbers for _, numbers in kinds[shape]), strict=True)), has_step)
            if names and all(
                map(LinePattern(text := _pattern(shape, names)).match, (line for line, _ in kinds[shape]))
            ):
                return text
    return None


def _names(shape: Shape, columns: list[Sequence[str]], has_step: bool) -> dict[int, str]:
    """What to call the numbers that are wanted, by their places in the line. Empty if the line holds no results."""
    step = next((place for place, column in enumerate(columns) if _counts(column)), None) if has_step else None
    if has_step and step is None:
        return {}
    if step is not None and re.search(r"(?:seed|fold|trial)\W*$", shape[step], re.IGNORECASE):
        return {}  # each such line is another run's
    names: dict[int, str] = {}
    for place, column in enumerate(columns):
        before = _WORD.findall(" ".join(shape[: place + 1]))
        name = before[-1] if before else f"value{place}"
        is_wanted = len(set(column)) > 1 if has_step else words.is_result(name) and not vocabulary.is_setting(name)
        if is_wanted and "." in column[0] and name not in ("step", "seed") and len(names) < _MOST_METRICS:
            names[place] = f"{name}_{place}" if name in names.values() else name
    return names | {step: "step"} if names and step is not None else names


def _counts(column: Sequence[str]) -> bool:
    is_whole = len(column) > 2 and all(text.isdecimal() and len(text) < 16 for text in column)
    return is_whole and all(int(a) < int(b) for a, b in pairwise(column))


def _pattern(shape: Shape, names: dict[int, str]) -> str:
    """Each wanted number with the words that lead up to it, and a star for whatever lies between."""
    pieces = []
    for place in range(max(names) + 1):
        lead = shape[place].rpartition("*")[2].replace("{", "{{").replace("}", "}}")
        if place in names or any(map(str.isalpha, lead)):
            gap = " " if lead[-1:].isalnum() or lead.endswith(":") else ""
            pieces.append(f"{lead}{gap}{{{names[place]}}}" if place in names else lead)
    return " * ".join(pieces)
