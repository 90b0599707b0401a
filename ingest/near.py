"""What a mistyped name may have meant."""

from collections.abc import Iterable

_MOST_SUGGESTED = 4
_MOST_LISTED = 12


def near_matches(typed: str, names: Iterable[str]) -> list[str]:
    """Names that hold what was typed, as `actor.optim.lr` holds `lr`, and names that are spelled much like it."""
    from difflib import SequenceMatcher

    wanted = typed.lower().strip("*")
    matcher = SequenceMatcher(b=wanted, autojunk=False)

    def likeness(text: str) -> float:
        matcher.set_seq1(text)
        return matcher.ratio() if matcher.real_quick_ratio() >= 0.6 and matcher.quick_ratio() >= 0.6 else 0

    def score(name: str) -> float:
        last_part = name.replace(".", "/").rpartition("/")[2]
        holds = 0.8 + 0.2 * len(wanted) / len(name) if wanted and wanted in name else 0
        return max(likeness(name), 0.95 * likeness(last_part), holds)

    ranked = sorted((-score(name.lower()), name) for name in set(names))[:_MOST_SUGGESTED]
    return [name for negated, name in ranked if -negated >= max(0.6, -ranked[0][0] - 0.15)]


def suggestion(typed: str, names: Iterable[str], otherwise: str = "") -> str:
    """A sentence to end an error with: the near matches, else all the names if they are few, else `otherwise`."""
    names = sorted(set(names))
    if near := near_matches(typed, names):
        return f"Did you mean {' or '.join(near)}?"
    return f"Choose from: {', '.join(names)}." if 0 < len(names) <= _MOST_LISTED else otherwise
