"""Numbers as people and spreadsheets write them: `0,5`, `1 234.5`, `56.7%`, `n/a`."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

_PLAIN = re.compile(r"[+-]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[+-]?\d{1,4})?|nan|inf|infinity)", re.ASCII | re.IGNORECASE)
_MAY_BE_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}", re.ASCII)
_WRAPPED = re.compile(r"(?:np\.(?:float|int)\d+|tensor)\(([^,()]+)(?:, [^()]*)?\)|\*\*(.+)\*\*|'(.+)")
_MISSING = {"", "na", "n/a", "n.a.", "#n/a", "<na>", "null", "none", "nil", "nat", "-", "--", "–", "—", "?", "tbd"}
_LONGEST = 400


def _written_with(mark: str, separator: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{separator} '\u2019_]\d{{3}})+"
    return re.compile(rf"[+-]?(?:(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d{{1,4}})?", re.ASCII)


_PATTERNS = {".": _written_with(".", ","), ",": _written_with(",", ".")}


class Readings(NamedTuple):
    """What a text means if the decimal mark is a point, and if it is a comma. None where it is then no number."""

    point: float | None
    comma: float | None


def is_missing(text: str) -> bool:
    return text.lower() in _MISSING


def is_number(text: str) -> bool:
    return bool(_PLAIN.fullmatch(text)) or readings(text) != (None, None)


def whole_number(text: str) -> int | None:
    """A count, in which `1,337` and `1.337` can only be grouped digits. `1.000` is 1, as a float prints it."""
    whole = [value for value in readings(text) if value is not None and value.is_integer() and abs(value) < 2**53]
    return int(whole[0]) if whole else None


def readings(text: str) -> Readings:
    if _PLAIN.fullmatch(text) and not _MAY_BE_GROUPED.fullmatch(text):
        value = float(text)
        return Readings(value, None if "." in text else value)
    if len(text) > _LONGEST or (text[:1].isalpha() and not text.lower().startswith(("np.", "tensor(", "nan", "inf"))):
        return Readings(None, None)
    text = unicodedata.normalize("NFKC", text).strip().lower().replace("−", "-").replace("∞", "inf")
    if wrapped := _WRAPPED.fullmatch(text):
        text = wrapped[wrapped.lastindex or 1]
    if text.lstrip("+-") in ("nan", "inf", "infinity") and _PLAIN.fullmatch(text):
        return Readings(float(text), float(text))
    is_percent = text.endswith("%")
    text = text.removesuffix("%").rstrip()
    return Readings(_read(text, ".", is_percent), _read(text, ",", is_percent))


def _read(text: str, mark: str, is_percent: bool) -> float | None:
    if not _PATTERNS[mark].fullmatch(text):
        return None
    digits = re.sub(rf"[^\de+{mark}-]", "", text).replace(",", ".")
    # In decimal, so that 56.7% is exactly the double that 0.567 is.
    return float(Decimal(digits).scaleb(-2)) if is_percent else float(digits)
