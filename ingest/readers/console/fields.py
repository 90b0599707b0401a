"""Parts a line into its shape and its numbers, and a shape into fields: `loss:0.5`, `Epoch [1/5]`, `val loss 1.5`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from warehouse.ingest.parsing.numbers import NUMBER_IN_TEXT

_UNIT = r"(?:it|tok|tokens|samples)/s|s/it|[mµun]?s|sec|min|h|[KMGT]i?B|[kKMB]"
_END = r"(?=[\s;|)\]±]|\+/?-|[,:](?!\d)|\.(?:\s|$)|$)"
# A number is a whole word. `3/a.pt`, `pass@1` and `0,1` hold none.
_NUMBER = re.compile(
    r"(?<![^\s:=\[(#|,;/])(?=[-+−.\dnNiIft])(?<![^\d ]/)(?<!\d,)(?!(?<=of )nan)"
    rf"({NUMBER_IN_TEXT})(?={_END}| ?(?:{_UNIT}){_END}| ?/ {{0,12}}\d)"
)
_CLOCK = re.compile(r"(?<![^\s=\[(<:])\d++:\d\d(?::\d\d(?:\.\d++)?)?(?![\d.])")
# One token at a time, so that no part of a line is scanned twice.
_TOKEN = re.compile(
    r"(?:(?P<key>[^\W\d][\w./@+-]{0,300}+)(?: ?\((?P<note>[^\W\d]{1,12}|%)\))?"
    r"(?:(?P<mark> {0,40}+[:=] {0,40}+)|[ \t]{1,40}+)[#\[]? *+)?"
    rf"(?P<number>\0)(?:(?P<total>(?: ?/ {{0,12}}| of )\0)| ?(?P<unit>{_UNIT}){_END})?"
    r"|(?P<word>[A-Za-z]++|[Tt]op-?\d++)(?= )|[^\s,;|()\[\]\0]++|[,;|()\[\]]"
)
_LETTER = re.compile(r"[^\W\d_]")


class Field(NamedTuple):
    """A number with what names it, or some words with no number. `val loss: 0.5` has the words `val` and `loss`.

    Attributes:
        place: Which of the line's numbers it is. A total, the 20 of `7/20`, is the next one.
        mark: The `:` or `=` after the name, with its spaces. It is empty if only spaces follow the name.
        has_decimals: Whether it was printed as more than digits, as `1.0`, `nan` and `40%` are.
    """

    words: tuple[str, ...]
    place: int = -1
    mark: str = ""
    has_decimals: bool = False
    unit: str = ""
    has_total: bool = False

    @property
    def name(self) -> str:
        return "_".join(self.words)

    @property
    def is_number(self) -> bool:
        return self.place >= 0

    @property
    def is_tight(self) -> bool:
        """Written as programs do, `x=5` or `x: 5`, and not as sums are, `x = 5`."""
        return bool(self.mark) and not self.mark.startswith(" ")


def shape_of(text: str) -> tuple[str, list[str]]:
    """The text with a NUL in place of each number, and those numbers."""
    parts = _NUMBER.split(_CLOCK.sub("?", text) if ":" in text else text)
    return "\0".join(parts[::2]), parts[1::2]


def fields(shape: str, are_whole: tuple[bool, ...], place: int = 0) -> Iterator[Field]:
    """Every number and every word, in order. Punctuation only separates them."""
    words: list[str] = []
    for token in _TOKEN.finditer(shape):
        key, note, mark, number, total, unit, word = token.groups()
        if word:
            words.append(word)
            continue
        if words and not key:
            yield Field(tuple(words))
        if number:
            name = tuple(filter(None, (*words, key, note))) if key else ()
            yield Field(name, place, mark or "", not are_whole[place], unit or "", bool(total))
            place += 2 if total else 1
        elif _LETTER.search(token[0]):
            yield Field((token[0].rstrip(":.!"),))
        words = []
    if words:
        yield Field(tuple(words))
