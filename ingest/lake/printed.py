"""The fields of an object that a trainer printed into its config, such as `namespace(seed=1, lr=1e-06)`.

The text is only cut at its commas and brackets. Nothing in it is run.
"""

import re
from collections.abc import Iterator
from typing import Any

from warehouse.ingest import limits

_OBJECT = re.compile(r"(?P<name>[A-Za-z_][\w.]{0,200})\((?P<body>\s*\w+=.*)\)\s*", re.DOTALL)
_DICT = re.compile(r"\{(?P<body>'[^']*': .*)\}", re.DOTALL)
_FIELD = re.compile(r"(?:(?P<name>\w+)=|'(?P<key>[^']*)': )(?P<value>.*)", re.DOTALL)
# A printed dict is one value, unless it holds an object or a set, whose text differs from run to run.
_OBJECT_OR_SET = re.compile(r"\w\(\n?\w+=|\{'[^']*',")
# An apostrophe inside a word opens no quotation.
_TOKEN = re.compile(r"""(?<!\w)(?:'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+")|[][(){},]""")
_QUOTED = re.compile(r"""'([^'\\]*)'|"([^"\\]*)\"""")
_LONGEST = limits.MIB


def fields(text: str) -> dict[str, Any] | None:
    """The nested fields, each as text or None. Text that is no printed object gives None."""
    if not text.endswith((")", "}", ")\n")) or len(text) > _LONGEST or not _OBJECT_OR_SET.search(text):
        return None
    parsed = _value(text, 0)
    return parsed if isinstance(parsed, dict) else None


def _value(text: str, depth: int) -> Any:
    printed = _OBJECT.fullmatch(text) or _DICT.fullmatch(text)
    if printed and depth < limits.NESTING_DEPTH // 2:
        found = [_FIELD.fullmatch(item) for item in _items(printed["body"])]
        if all(found):
            values = {field["name"] or field["key"]: _value(field["value"], depth + 1) for field in found if field}
            # `Adam(lr=0.1)` and `SGD(lr=0.1)` differ in nothing else.
            name = printed.groupdict().get("name") or "namespace"
            return values if name.lower() == "namespace" else {"_class": name, **values}
    if quoted := _QUOTED.fullmatch(text):
        return quoted[1] or quoted[2] or ""
    return None if text == "None" else text


def _items(body: str) -> Iterator[str]:
    """The texts between the commas that lie outside brackets and quotes."""
    # Hugging Face prints a field on each line, with no quotes, so a comma inside a line is part of the value.
    separator = ",\n" if body.startswith("\n") and body.endswith(",\n") else ","
    start = depth = 0
    for token in _TOKEN.finditer(body):
        if token[0] in "([{":
            depth += 1
        elif token[0] in ")]}":
            depth -= 1
        elif depth == 0 and body.startswith(separator, token.start()):
            yield body[start : token.start()].strip()
            start = token.end()
    if last := body[start:].strip():
        yield last
