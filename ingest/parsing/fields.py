"""Cuts a line of text into names with numbers: `loss:0.5 time:136ms`, `Epoch [1/5]`, `train loss 1.5, lr=1e-4`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from warehouse.ingest.parsing.numbers import NUMBER_IN_TEXT, from_text

_UNIT = r"(?:it|tok|tokens|samples)/s|s/it|[mµun]?s|sec|min|h|[KMGT]i?B|[kKMB]"
_NAME = r"[^\W\d][\w./@+-]{0,300}+"
_TOTAL = r"(?: ?/ {0,12}| of )(?P<total>\d{1,3}(?:,\d{3}){1,4}|\d{1,15})"
# A number must end its word. `00:12:33`, `3/a.pt` and `0,1` are not numbers.
_END = r"(?=[\s;|)\]±]|[,:](?!\d)|\.(?:\s|$)|$)"
# One token at a time, so that no part of a line is scanned twice.
_TOKEN = re.compile(
    rf"(?:(?P<key>{_NAME})(?: ?\((?P<note>[^\W\d]{{1,12}}|%)\))?"
    r"(?:(?P<mark> ?[:=] {0,40}+)| {1,40}+)[#\[]? *+)?"
    rf"(?!(?<=of )nan)(?P<number>{NUMBER_IN_TEXT})(?:{_TOTAL}| ?(?P<unit>{_UNIT}))?{_END}"
    r"|(?P<word>[A-Za-z]++|[Tt]op-?\d++)(?= )|[^\s,;|()\[\]]++|[,;|()\[\]]"
)
_LETTER = re.compile(r"[^\W\d_]")


class Field(NamedTuple):
    """A number with what names it, or some words with no number. `val loss: 0.5` has the words `val` and `loss`.

    Attributes:
        mark: The `:` or `=` after the name, with its spaces. It is empty if only spaces follow the name.
        total: The 20 of `7/20`.
        has_decimals: Whether it was printed as more than a whole number, as `1.0`, `nan` and `40%` are.
    """

    words: tuple[str, ...]
    value: float | None = None
    mark: str = ""
    unit: str = ""
    total: int | None = None
    has_decimals: bool = False

    @property
    def name(self) -> str:
        return "_".join(self.words)


def fields(text: str) -> Iterator[Field]:
    """Every number and every word of the text, in order. Punctuation only separates them."""
    words: list[str] = []
    for token in _TOKEN.finditer(text):
        key, note, mark, number, total, unit, word = token.groups()
        if word:
            words.append(word)
            continue
        value = from_text(number) if number else None
        if key and value is not None:
            has_decimals = not number.lstrip("-").replace(",", "").isdigit()
            name = (*words, key, note) if note else (*words, key)
            unit = "%" if number.endswith("%") else unit or ""
            yield Field(name, value, mark or "", unit, _whole(total), has_decimals)
        else:
            if words:
                yield Field(tuple(words))
            if value is not None:
                yield Field((), value, "", unit or "", _whole(total))
            elif _LETTER.search(token[0]):
                yield Field((token[0].rstrip(":.!"),))
        words = []
    if words:
        yield Field(tuple(words))


def _whole(digits: str | None) -> int | None:
    return int(digits.replace(",", "")) if digits else None
