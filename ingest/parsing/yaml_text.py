"""YAML as plain data. No object is ever built from a tag, and aliases cannot make a small file huge."""

import re
from functools import cache
from typing import Any

from warehouse.ingest import limits

LONGEST = 8 * limits.MIB
# YAML 1.1, which PyYAML follows, takes `1e-6` for text and `12:30` for 750. The tools that write configs do neither.
_NUMBERS = {
    "int": r"[-+]?(?:0|[1-9][0-9_]{0,100})$",
    "float": r"(?:[-+]?(?:(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?|[0-9]+[eE][-+]?[0-9]{1,3}|\.(?i:inf))"
    r"|\.(?i:nan))$",
}
_KEPT_RESOLVERS = ("bool", "null", "merge")
_NODE_COST = 8


def loads(text: str, *, as_text: bool = False) -> Any:
    """Parse one document, or raise `ValueError`. With `as_text`, every scalar stays a string."""
    import yaml

    if len(text) > LONGEST:
        raise ValueError(f"it is over {LONGEST // limits.MIB} MiB")
    try:
        _check_size(text)
        return yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader) if as_text else _loader())
    except yaml.YAMLError as error:
        # PyYAML's own message quotes the line, which may hold a secret.
        mark = getattr(error, "problem_mark", None)
        raise ValueError(f"it is not valid YAML{f' at line {mark.line + 1}' if mark else ''}") from None
    except (KeyError, IndexError, AttributeError, OverflowError):
        raise ValueError("a value in it does not suit its tag") from None


def _check_size(text: str) -> None:
    """Measure what the document would grow to from its events, which the parser gives without recursing."""
    import yaml

    size = 0
    anchored: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _loader()):
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchored:
                raise ValueError("an alias in it refers to itself or to nothing")
            size += anchored[event.anchor]
        elif isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor] = _NODE_COST + len(event.value)
            size += anchored[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            size += _NODE_COST
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            anchored[anchor] = size - before
        if len(opened) > limits.NESTING_DEPTH:
            raise ValueError(f"it is nested over {limits.NESTING_DEPTH} levels deep")
        if size > LONGEST:
            raise ValueError(f"with its aliases written out it is over {LONGEST // limits.MIB} MiB")


@cache
def _loader() -> Any:
    import yaml

    def untagged(loader: Any, _tag: str, node: Any) -> Any:
        if isinstance(node, yaml.MappingNode):
            return loader.construct_mapping(node, deep=True)
        if isinstance(node, yaml.SequenceNode):
            return loader.construct_sequence(node, deep=True)
        return loader.construct_scalar(node)

    loader: Any = type("PlainLoader", (getattr(yaml, "CSafeLoader", yaml.SafeLoader),), {})
    loader.yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith(_KEPT_RESOLVERS)]
        for first, resolvers in loader.yaml_implicit_resolvers.items()
    }
    for kind, pattern in _NUMBERS.items():
        loader.add_implicit_resolver(f"tag:yaml.org,2002:{kind}", re.compile(pattern), list("-+.0123456789"))
    loader.add_multi_constructor("", untagged)
    return loader
