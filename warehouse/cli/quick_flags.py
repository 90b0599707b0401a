"""Spares a command the import of pydantic, which takes half as long as starting DuckDB.

Typer validates every flag with pydantic, even one that is absent or is plain text. These need no validation. Should
Typer stop calling `get_runtime_param`, commands are slower and still right.
"""

from pathlib import Path
from typing import Any

import typer


class _Coercion:
    def __init__(self, parameter: Any) -> None:
        self._typers_own = parameter.get_runtime_param

    def __call__(self) -> "_Coercion":
        return self

    def coerce(self, value: Any, param: Any, ctx: Any) -> Any:
        annotation = param.type_descriptor.annotation
        if value is None:
            return () if param.multiple or param.nargs == -1 else None
        if annotation in (str, bool) and type(value) is annotation:
            return value
        if annotation == list[str] and isinstance(value, list | tuple):
            return list(value)
        if annotation is Path and {"--store", "--output"} & set(param.opts):
            return Path(value)
        return self._typers_own().coerce(value, param=param, ctx=ctx)


def with_quick_flags(command: Any) -> Any:
    for parameter in command.get_params(typer.Context(command)):
        if hasattr(parameter, "get_runtime_param"):
            parameter.get_runtime_param = _Coercion(parameter)
    return command
