"""Numbers with names in a line of text: `loss:0.5 time:136ms`, `loss=0.5, lr=1e-4` or `train loss: 0.5 | lr: 1e-4`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_NUMBER = r"[-+]?(?:\d{1,3}(?:,\d{3})++(?:\.\d++)?|(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?|(?i:nan|inf(?:inity)?))"
_UNIT = r"%|[mµun]?s|sec|min|h|[KMGT]i?B|[kKMB]|(?:it|tok|tokens|samples)/s|s/it"
_VALUE = (
    rf"(?:(?:np\.|numpy\.)?(?:float\d*|int\d*|tensor)\((?P<wrapped>{_NUMBER})(?:, [^()]{{0,200}})?\)"
    rf"|(?P<number>{_NUMBER})(?: ?(?P<unit>{_UNIT}))?)"
)
_WHOLE_VALUE = re.compile(_VALUE)
# One token at a time, so that no part of a line is scanned twice.
_TOKEN = re.compile(
    rf"(?P<key>[^\W\d][\w./@+-]{{0,300}}+) ?[:=] {{0,40}}+{_VALUE}(?=[\s,;|)\]]|\.?$)"
    r"|(?P<word>[A-Za-z]++)(?= )|[^\s,;|(\[]++|[,;|(\[]"
)
_MOST_WORDS = 2


class Pair(NamedTuple):
    key: str
    value: float
    unit: str = ""


def to_number(text: str) -> float | None:
    """The number that the whole text spells, less any unit."""
    try:
        return float(text)
    except ValueError:
        value = _WHOLE_VALUE.fullmatch(text)
        return _number_in(value) if value else None


def pairs(text: str) -> Iterator[Pair]:
    """Bare words just before a name are part of it, so that `train loss` and `val loss` stay apart."""
    words: list[str] = []
    for token in _TOKEN.finditer(text):
        if token["word"]:
            words.append(token["word"])
            continue
        if token["key"] and len(words) <= _MOST_WORDS:
            yield Pair("_".join([*words, token["key"]]), _number_in(token), token["unit"] or "")
        words = []


def _number_in(value: re.Match[str]) -> float:
    return float((value["wrapped"] or value["number"]).replace(",", ""))
