"""Remedies that hold a setting, written so that it can be pasted into warehouse.toml as it stands."""

import glob
import json
import re
from typing import Any

_PATH_LINE = re.compile(r"^path = .*$", re.MULTILINE)


def setting(purpose: str, path: str, section: str = "columns", **values: Any) -> str:
    """`purpose` starts the sentence, as `To read it` does. The setting follows on lines of its own."""
    entries = (_entry(name, value) for name, value in {"path": glob.escape(path), **values}.items())
    return "\n".join([f"{purpose}, add this to warehouse.toml and ingest again:", f"[[{section}]]", *entries])


def for_files(remedy: str, pattern: str) -> str:
    """The same remedy, for the files that match a glob."""
    return _PATH_LINE.sub(lambda _: _entry("path", pattern), remedy)


def _entry(name: str, value: Any) -> str:
    return f"{name} = {json.dumps(value, ensure_ascii=False)}"
