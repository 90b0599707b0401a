"""Text with holes, such as `{arm}[-seed{seed}]/*.json`. Paths, keys, column names and console lines all use it.

`{role}` is a hole, `*` any text within one name, `**` any number of names, `?` one character, and `[...]` may be left
out. `[*]`, `[?]`, `[[]`, `[]]`, `{{` and `}}` are those characters themselves.
"""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from warehouse.ingest.errors import UsageError
from warehouse.ingest.parsing.numbers import NUMBER_IN_TEXT

Place = Literal["path", "key", "column", "line"]
ROLES = ("project", "arm", "seed", "run", "task", "step", "metric", "value", "question", "repeat", "config", "ignore")
TEXT_ROLES = frozenset(ROLES) - {"seed", "step", "value"}
SEPARATORS = "-_.,| "
EXTENSION = r"(?i:\.(?:jsonl?|ndjson|[ct]sv|txt|dat|log|out|err|md|parquet|xlsx|ya?ml|db|sqlite3?|gz|zstd?))+"

_TOKEN = re.compile(r"\[[*?\[\]]\]|\{\{|\}\}|\{[^{}\s]+\}|\*\*/|\*\*|.", re.DOTALL)
# A key that is just `{seed}` or `{step}` may have one of these in front of its number.
_WORDS_BEFORE = {"seed": "seed|run|trial|rep|fold|s", "step": "checkpoint|ckpt|(?:global_)?step|epoch|iter(?:ation)?"}
_COUNT = r"\d{1,18}"
# A line's pattern must not begin inside a word or a number, and so take the `25` of `0.25`.
_WORD_START, _NUMBER_START = r"(?<![^\W\d])", r"(?<![\w.-])"


class Match(NamedTuple):
    """`start` and `end` are where the template matched in the text."""

    holes: dict[str, str]
    start: int
    end: int


class Template:
    def __init__(self, text: str, place: Place) -> None:
        self.text, self.place = text, place
        self.holes: list[str] = []
        self._tokens = _TOKEN.findall(text.removeprefix("./").rstrip("/") if place == "path" else text)
        if self._tokens.count("[") != self._tokens.count("]") or "{" in self._tokens or "}" in self._tokens:
            raise UsageError(f"{text!r} has a bracket or a brace with no partner; `[[]` and `{{{{` match one")
        try:
            self._regex = re.compile(self._anchored("".join(map(self._piece, range(len(self._tokens))))), re.DOTALL)
        except re.error:
            raise UsageError(f"{text!r} closes a bracket before it opens one") from None

    def match(self, text: str) -> Match | None:
        """A hole that comes twice is joined with a slash, unless its second part starts with a separator."""
        if not (found := self._regex.match(text)):
            return None
        holes: dict[str, str] = {}
        for name, value in zip(self.holes, found.groups()[1:], strict=True):
            if value is not None:
                holes[name] = hole_joined(name, holes.get(name), value)
        return Match(holes, *found.span(1))

    def _anchored(self, body: str) -> str:
        if self.place == "line":
            return f"((?>.*?{body}))"
        if self.place != "path":
            return rf"({body})\Z"
        # A relative path matches at the deepest place where it can. A file's extension need not be spelled out.
        above = "" if is_absolute(self.text) else "(?:.*/)?"
        extension = EXTENSION if self._is_text_hole(len(self._tokens) - 1) else r"(?:\.[A-Za-z]+)+"
        return rf"{above}({body})(?:{extension}|/.*)?\Z"

    def _piece(self, place: int) -> str:
        token = self._tokens[place]
        if token in ("[", "]"):
            # The brackets themselves may be there too, since lines and names often hold them.
            return r"(?:\[?" if token == "[" else r"\]?)?"
        if token.startswith("{") and token != "{{":
            return self._hole(place)
        if self.place == "line":
            return self._line_piece(place)
        one = "." if self.place == "key" else "[^/]"
        wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": f"{one}*?", "?": one}
        return wildcards.get(token) or _itself(token)

    def _line_piece(self, place: int) -> str:
        token, before = self._tokens[place], self._tokens[:place]
        if token.startswith("*"):
            # What a star has passed is not searched again, so a long line costs no more than its length.
            gap = ".*?" if before.count("[") > before.count("]") else ")(?>.*?"
            return gap + token.lstrip("*")
        if token.isspace():
            is_beside_star = any(each.startswith("*") for each in self._tokens[max(place - 1, 0) : place + 2])
            return r"\s*+" if is_beside_star or not before or before[-1].isspace() else r"\s++"
        special = {"?": ".", "%": "(?:%|(?<=%))"}  # a number takes its percent sign with it
        start = _WORD_START if token.isalpha() and self._is_after_gap(place) else ""
        return start + (special.get(token) or _itself(token))

    def _hole(self, place: int) -> str:
        name = self._tokens[place][1:-1]
        if name not in ROLES and self.place != "line":
            raise UsageError(f"{self.text!r} has {{{name}}}, which is no role. The roles are {', '.join(ROLES)}")
        self.holes.append(name)
        if self._is_text_hole(place):
            if self.place == "line":
                return r"(\S{1,200}|.{1,200}?)"
            one = "." if self.place == "key" or (self.place, name) == ("column", "metric") else "[^/]"
            # It leaves room for an optional part after it, and for a file's extension.
            is_modest = name == "task" or self._tokens[place + 1 : place + 2] in (["["], ["]"], [])
            return f"({one}+?)" if is_modest else f"({one}+)"
        if self.place == "line":
            number = _COUNT if name == "seed" else f"(?>{NUMBER_IN_TEXT})"
            start = _NUMBER_START if self._is_after_gap(place) else ""
            return rf"{start}[ \t]{{0,40}}+({number})"
        if self.place == "key" and len(self._tokens) == 1:
            return rf"(?i:(?:{_WORDS_BEFORE.get(name, '')})[-_= ]?)?(\d{{1,18}}(?:\.\d+)?k?)"
        return f"({_COUNT})"

    def _is_text_hole(self, place: int) -> bool:
        return bool(self._tokens) and self._tokens[place][1:-1] in TEXT_ROLES

    def _is_after_gap(self, place: int) -> bool:
        return "".join(self._tokens[:place]).rstrip()[-1:] in ("", "*")


def _itself(token: str) -> str:
    """Matches the character that `a`, `{{` or `[*]` stands for."""
    return re.escape(token[len(token) // 2])


@lru_cache(maxsize=4096)
def template(text: str, place: Place) -> Template:
    return Template(text, place)


def joined(first: str | None, second: str) -> str:
    if not first or first == second:
        return second
    return first + second if second[:1] in f"{SEPARATORS}/" else f"{first}/{second}"


def hole_joined(role: str, first: str | None, second: str) -> str:
    return paired_seed(first, second) if role == "seed" and first else joined(first, second)


def paired_seed(first: str, second: str) -> str:
    """One seed for each pair, such as 3001 for data split 3 and seed 1. It is the same in every arm."""
    if not (first.isdecimal() and second.isdecimal()):
        return f"{first}/{second}"
    return str(int(f"{first}{int(second):03}"[-18:]))


@lru_cache(maxsize=4096)
def literal(text: str) -> str:
    """The template that matches just this text."""
    return re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[*?\[\]]", r"[\g<0>]", text))


def is_absolute(path: str) -> bool:
    return path.startswith("/") or "://" in path


def alternatives(text: str) -> list[str]:
    """The template with and without each of its optional parts."""
    tokens = _TOKEN.findall(text)
    if "]" not in tokens:
        return [text]
    end = tokens.index("]")
    start = max(place for place in range(end) if tokens[place] == "[")
    before, inner, after = ("".join(part) for part in (tokens[:start], tokens[start + 1 : end], tokens[end + 1 :]))
    return [*alternatives(before + inner + after), *alternatives(before + after)]
