"""Reads and checks `warehouse.toml`, and saves labels into it. docs/settings.md describes every key."""

import codecs
import glob
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from warehouse.errors import WarehouseError
from warehouse.ingest.lake.disk import write_atomically
from warehouse.ingest.layouts import layout as layouts
from warehouse.ingest.layouts.layout import FIELD_ROLES, Layout
from warehouse.ingest.near import suggestion
from warehouse.storage.settings.patterns import label_rank, path_regex, pattern_layout

_TEXTS = [str]
# A dict is a table with those keys (`str` for any key), a list a list of its one item, a tuple a choice.
_SHAPE: dict[Any, Any] = {
    "patterns": _TEXTS,
    "label": [{"path": str, "run": str, "project": str, "arm": str, "seed": int, "pattern": str}],
    "layout": [
        {key: str if key in layouts.ONE_TEXT else _TEXTS for key in layouts.KEYS}
        | {"kind": layouts.KINDS, "decimal": (".", ","), "zip": [_TEXTS]}
    ],
    "metrics": {str: _TEXTS},
    "derived": {str: str},
    "display": {"projects": {str: str}, "arms": {str: str}, "metrics": {str: str}},
    "directions": {str: ("higher", "lower")},
    "units": {str: ("fraction", "percent")},
    "config": {"ignore": _TEXTS},
    "exclude": {"runs": _TEXTS, "attempts": _TEXTS, "paths": _TEXTS, "unmatched": _TEXTS},
}
TEMPLATE = """\
# This store's settings.
# Run `warehouse build` after a change.
#
# patterns = ["{arm}_{seed}"]
#
# [[label]]
# path = "old_sweep/*_baseline"
# arm = "grpo"
#
# [[layout]]
# path = "results/{arm}/seed{seed}/progress.csv"
# step = "update"
#
# [metrics]
# reward = ["my/episode_return"]
#
# [derived]
# tokens_per_s = "step_tokens / step_time_s"
#
# [directions]
# "my/regret*" = "lower"
#
# [units]
# "*accuracy" = "fraction"
#
# [display.arms]
# grpo = "GRPO"
#
# [config]
# ignore = ["cluster.*"]
#
# [exclude]
# runs = ["0123456789ab"]
"""


class Settings:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.text = path.read_text(encoding="utf-8-sig") if path.exists() else TEMPLATE
            self._parse()
        except (tomllib.TOMLDecodeError, UnicodeDecodeError, re.error, WarehouseError) as error:
            raise WarehouseError(f"{path}: {error}") from None

    def _parse(self) -> None:
        values = tomllib.loads(self.text)
        if values.keys() & {"columns", "lines"}:
            from warehouse.storage.settings.migration import migrated

            self.text = migrated(self.text)
            values = tomllib.loads(self.text)
        self.values: dict[str, Any] = _checked(values, _SHAPE, "")
        labels = self.values.get("label", [])
        if any(("path" in label) == ("run" in label) for label in labels):
            raise WarehouseError("each [[label]] needs either `path` or `run`")
        for pattern in self._patterns_with(labels):
            pattern_layout(pattern)
        for path in (*self.values.get("exclude", {}).get("paths", []), *(label.get("path", "") for label in labels)):
            re.compile(path_regex(path))
        for layout in self.values.get("layout", []):
            layouts.check(layout)
            if "encoding" in layout:
                layout["encoding"] = _encoding_name(layout["encoding"])
        self._labels = [(re.compile(path_regex(label["path"])), label) for label in labels if "path" in label]

    @property
    def patterns(self) -> list[tuple[str, str]]:
        """Each pattern with the paths that it is for. Of two that match, the later wins."""
        labels = sorted(self.values.get("label", []), key=label_rank)
        for_all = [(pattern, "**") for pattern in reversed(self.values.get("patterns", []))]
        return [
            *for_all,
            *((label["pattern"], label["path"]) for label in labels if label.keys() >= {"pattern", "path"}),
        ]

    def stated_for(self, path: str) -> Layout:
        """All that the settings say about how to read this file."""
        labels = [label for regex, label in self._labels if regex.search(path)]
        patterns = map(pattern_layout, self._patterns_with(labels))
        stated = layouts.stated_for([*patterns, *self.values.get("layout", [])], path)
        labelled = {role: str(label[role]) for label in labels for role in ("arm", "seed") if role in label}
        holes = stated.get("holes", {}) | labelled
        return stated | ({"holes": holes} if holes else {})

    def _patterns_with(self, labels: list[dict[str, Any]]) -> list[str]:
        return [*reversed(self.values.get("patterns", [])), *(each["pattern"] for each in labels if "pattern" in each)]

    def add_layouts(self, added: list[Layout]) -> None:
        self.text = "\n\n".join([self.text.rstrip("\n"), *("\n".join(layouts.as_toml(each)) for each in added)]) + "\n"
        self._parse()

    def read_only_by(self, file: Path, roots: list[str]) -> None:
        """Make a file's layouts the only ones under these paths, in place of those that were given for them before."""
        import tomlkit

        if not file.is_file():
            raise WarehouseError(f"There is no file {file}. `warehouse layout PATH` prints one to start from.")
        given = Settings(file).values
        if given.keys() != {"layout"}:
            raise WarehouseError(f"{file} must hold [[layout]] tables, and nothing else.")
        document: Any = tomlkit.parse(self.text)
        for place, table in reversed(list(enumerate(document.get("layout", [])))):
            if table.get("under") in roots:
                del document["layout"][place]
        closed = [*self.values.get("exclude", {}).get("unmatched", []), *map(glob.escape, roots)]
        document.setdefault("exclude", tomlkit.table())["unmatched"] = list(dict.fromkeys(closed))
        self.text = tomlkit.dumps(document)
        self.add_layouts([layout | {"under": root} for root in roots for layout in given["layout"]])

    def label(self, paths: Iterable[str], labels: dict[str, Any]) -> None:
        """Give these labels to everything under the paths, keeping the user's comments and spacing."""
        if "pattern" in labels:
            pattern_layout(labels["pattern"])
        known = {label.get("path"): label for label in self.values.get("label", [])}
        changed = [path for path in map(glob.escape, paths) if not labels.items() <= known.get(path, {}).items()]
        if not changed:
            return
        if odd := [text for text in (*changed, *map(str, labels.values())) if re.search("[\ud800-\udfff]", text)]:
            raise WarehouseError(f"{odd[0]!r} is not UTF-8, so it cannot be saved in {self.path.name}.")
        import tomlkit

        document: Any = tomlkit.parse(self.text)
        tables = document.setdefault("label", tomlkit.aot())
        for path in changed:
            if path in known:
                [table for table in tables if table.get("path") == path][-1].update(labels)
            else:
                tables.append({"path": path, **labels})
        self.text = tomlkit.dumps(document)
        self._parse()

    def save(self) -> None:
        if not self.path.exists() or self.path.read_text(encoding="utf-8-sig") != self.text:
            write_atomically(self.path, self.text)


def _encoding_name(name: str) -> str:
    """Python's own name for it, so that `UTF16` and `utf-16` are one setting."""
    try:
        "".encode(name)
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise WarehouseError(f'{name!r} is not an encoding. Give one such as "cp1252", "gbk" or "shift_jis".') from None


def _checked(value: Any, shape: Any, where: str) -> Any:
    if shape == [_TEXTS] and isinstance(value, list) and not any(isinstance(item, list) for item in value):
        value = [value]
    if isinstance(shape, list):
        return [_checked(item, shape[0], where) for item in (value if isinstance(value, list) else [value])]
    if isinstance(shape, dict):
        if not isinstance(value, dict):
            raise WarehouseError(f"`{where}` must be a table")
        return {
            key: _checked(item, _shape_of(key, shape, where), f"{where}.{key}".lstrip("."))
            for key, item in value.items()
        }
    is_blank = value == "" and where.removeprefix("layout.") not in FIELD_ROLES  # A column may have no name.
    if isinstance(shape, tuple):
        if value not in shape:
            raise WarehouseError(f"`{where}` must be {' or '.join(map(repr, shape))}, not {value!r}")
    elif type(value) is not shape or is_blank or (shape is int and abs(value) >= 2**63):
        raise WarehouseError(
            f"`{where}` must be {'a whole number' if shape is int else 'text in quotes'}, not {value!r}"
        )
    return value


def _shape_of(key: str, table: dict[Any, Any], where: str) -> Any:
    if key in table or str in table:
        return table.get(key, table.get(str))
    hint = suggestion(key, table, f"The settings there are: {', '.join(table)}.")
    raise WarehouseError(f"`{key}` is not a setting{f' of `{where}`' if where else ''}. {hint}")
