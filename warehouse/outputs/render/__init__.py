"""Writes a result in one of the output formats, to stdout or a file."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from warehouse.errors import UsageError
from warehouse.ingest.near import suggestion
from warehouse.outputs.render.data import csv_text, json_text, write_parquet
from warehouse.outputs.render.files import replacing
from warehouse.outputs.render.grid import grid_text
from warehouse.outputs.render.markup import latex_text, markdown_text
from warehouse.outputs.render.table import table_text
from warehouse.query.result import Result

FORMATS = ("table", "csv", "json", "md", "latex", "parquet")
_BY_EXTENSION = {f".{name}": name for name in FORMATS[1:]} | {".txt": "table", ".markdown": "md", ".tex": "latex"}
_TEXT: dict[str, Callable[[Result], Iterator[str]]] = {
    "csv": csv_text,
    "json": json_text,
    "md": markdown_text,
    "latex": latex_text,
}


def choose_format(asked: str | None, output: Path | None) -> str:
    """The format asked for, else the one that the file's extension implies, else a table."""
    if asked is None and output is not None:
        if output.suffix.lower() not in _BY_EXTENSION:
            raise UsageError(f"Give --format, or a file name that ends in one of: {', '.join(_BY_EXTENSION)}.")
        return _BY_EXTENSION[output.suffix.lower()]
    name = _BY_EXTENSION.get(f".{asked}", asked or "table")
    if name not in FORMATS:
        raise UsageError(f"There is no format {name!r}. {suggestion(name, FORMATS)}")
    if name == "parquet" and output is None and sys.stdout.isatty():
        raise UsageError("Parquet is not for a terminal. Add -o FILE.")
    return name


def render(result: Result, format_name: str, file: BinaryIO, width: int = 80) -> None:
    if format_name == "parquet":
        write_parquet(result, file)
        return
    if format_name != "table":
        texts = _TEXT[format_name](result)
    elif result.query and result.query.grid:
        texts = grid_text(result, result.query.grid, width)
    else:
        texts = table_text(result, width)
    for text in texts:
        file.write(text.encode())


def write_result(result: Result, format_name: str, output: Path | None = None) -> None:
    if output is not None:
        with replacing(output, result.layout) as file:
            render(result, format_name, file)
        return
    with to_stdout() as file:
        render(result, format_name, file, shutil.get_terminal_size().columns)


@contextmanager
def to_stdout() -> Iterator[BinaryIO]:
    try:
        yield sys.stdout.buffer
        sys.stdout.flush()
    except BrokenPipeError:
        # `| head` has read enough. Python would complain at exit about what is still buffered.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
