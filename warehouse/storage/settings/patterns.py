"""Globs and name patterns, as regular expressions that both Python and DuckDB take."""

import re
from typing import NamedTuple

from warehouse.errors import UsageError

FIELDS = {"project": "[^/]+", "arm": "[^/]+", "seed": r"\d{1,18}", "task": "[^/]+?", "step": r"\d{1,15}"}
# A replacement can refer to nine groups, and two are taken.
_MOST_FIELDS = 7
_SEPARATOR = "\x1f"


def _escape(text: str) -> str:
    return re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", text)


def _translate(glob: str, any_character: str) -> str:
    def piece(match: re.Match[str]) -> str:
        text = match[0]
        wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": f"{any_character}*", "?": any_character}
        if text in wildcards:
            return wildcards[text]
        if len(text) == 1:
            return _escape(text)
        members = re.sub(r"[\\\[^]", r"\\\g<0>", text[1:-1])
        return f"[^{members[1:]}]" if members.startswith("!") and len(members) > 1 else f"[{members}]"

    return re.sub(r"\*\*/|\*\*|\[[^\]]+\]|.", piece, glob, flags=re.DOTALL)


def name_regex(glob: str) -> str:
    """Matches a whole metric name or config key."""
    return f"(?s)^{_translate(glob, '.')}$"


def path_regex(glob: str) -> str:
    """Matches a path, or anything under it. A relative glob matches from any folder down."""
    start = "^" if glob.startswith("/") or "://" in glob else "(?:^|/)"
    return f"(?s){start}{_translate(glob.removeprefix('./').rstrip('/'), '[^/]')}(?:/|$)"


class NamePattern(NamedTuple):
    """`regexp_replace(path, regex, template)` gives the folders above the match, the match, and each of `FIELDS`."""

    regex: str
    template: str


def compile_pattern(pattern: str) -> NamePattern:
    pieces = re.split(r"\{([^{}]*)\}", pattern.strip("/"))
    fields = pieces[1::2]
    if not fields or not set(fields) <= FIELDS.keys():
        raise UsageError(
            f"The pattern {pattern!r} must name one or more of {', '.join(f'{{{name}}}' for name in FIELDS)}, "
            "such as '{arm}_{seed}'."
        )
    if fields.count("seed") > 1 or fields.count("step") > 1 or len(fields) > _MOST_FIELDS:
        raise UsageError(
            f"The pattern {pattern!r} may have {{seed}} and {{step}} once each, and {_MOST_FIELDS} fields in all."
        )
    body = "".join(
        f"({FIELDS[piece]})" if index % 2 else _escape(piece).replace(r"\*", "[^/]*")
        for index, piece in enumerate(pieces)
    )
    # The parts of a field that is named twice are joined: '{arm}/seed{seed}/{arm}' gives `ppo/large`.
    groups = ["/".join(f"\\{index}" for index, field in enumerate(fields, 3) if field == name) for name in FIELDS]
    # The greedy start picks the deepest match. A file's extension need not be spelled out.
    regex = rf"(?s)^(.*/)?({body})(?:\.[A-Za-z]+)*(?:/.*)?$"
    return NamePattern(regex, _SEPARATOR.join(["\\1", "\\2", *groups]))
