"""Values as Python prints them. The text is parsed into a syntax tree, and never run."""

import ast
import re
import warnings
from typing import Any

from warehouse.ingest import limits

# A syntax tree takes some hundreds of times the memory of its text.
LONGEST = limits.MIB // 4
_NAMES = {
    "nan": float("nan"),
    "inf": float("inf"),
    "infinity": float("inf"),
    "true": True,
    "false": False,
    "null": None,
}
_NUMBER_WRAPPER = re.compile(r"(?:float|u?int)\d*|bool_?|tensor|array")
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?""")


def loads(text: str) -> Any:
    """Parse one value, or raise `ValueError`. `np.float64(0.5)` is its number, and any other object is None."""
    if len(text) > LONGEST:
        raise ValueError("it is too long")
    try:
        with warnings.catch_warnings(action="ignore"):
            return _value(ast.parse(text, mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError("it is not a Python value") from None


def unprinted(text: str) -> Any:
    """The value that `str` turned into this text: `None`, `True`, a number, a list. Any other text stays text."""
    try:
        value = loads(text)
        return value if str(value) == text else text
    except ValueError:
        return text


def open_brackets(text: str) -> int:
    """How many more brackets the text opens than it closes, outside strings."""
    bare = _STRING.sub("", text)
    return sum(map(bare.count, "{[(")) - sum(map(bare.count, "}])"))


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=str() | int() | float() as value):
            return value
        case ast.Name(id=name):
            return _NAMES.get(name.lower())
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            number = _value(operand)
            return -number if isinstance(number, int | float) else None
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {str(_value(key)): _value(value) for key, value in zip(keys, values, strict=True)}
        case ast.Call(func=ast.Name(id="Namespace"), keywords=keywords):
            return {str(keyword.arg): _value(keyword.value) for keyword in keywords}
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[first, *_]):
            return _value(first) if _NUMBER_WRAPPER.fullmatch(name) else None
    return None
