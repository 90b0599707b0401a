"""Applies your layouts and patterns to a log's path and name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from warehouse.ingest.groups import grouped
from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.layout import Layout, added_holes, stated_for
from warehouse.ingest.layouts.name import SLASH_IN_NAME
from warehouse.ingest.layouts.naming.logs import LandedLog
from warehouse.ingest.layouts.template import is_absolute, template
from warehouse.ingest.spellings import CHECKPOINT_FOLDER, WANDB_FOLDER

_TOOLS_FOLDER = re.compile(rf"/(?:{WANDB_FOLDER.pattern}|{CHECKPOINT_FOLDER.pattern})(?:/.*)?$")
_KEYS_OF_ROLES = {"config": "setting", "model": "base_model", "algorithm": "algorithm"}


class Rule(NamedTuple):
    """A `[[layout]]`, or a pattern with the paths that it is for. A pattern is tried on a run's own name first."""

    layout: Layout
    pattern_paths: re.Pattern[str] | None = None


@dataclass
class Stated:
    """What the rules say of one log.

    Attributes:
        contents: What they say of its file's contents.
        matched: The places of the rules that match it.
        holes, rule: What their holes give, and the one that names the run.
        folder: The part of its path that the rule matched.
        first: The depth of the first name there that a hole or a star takes.
    """

    contents: Layout
    matched: list[int] = field(default_factory=list)
    holes: dict[str, str] = field(default_factory=dict)
    rule: Rule | None = None
    folder: str | None = None
    first: int | None = None

    def gives(self, role: str) -> bool:
        """Whether a role is stated for something inside the file."""
        if not self.contents:
            return False
        templates = str([self.contents.get(key) for key in ("rows", "zip", "columns", "line")])
        return role in self.contents or f"{{{role}}}" in templates or role in self.contents.get("sql", "")

    def run_of(self, log: LandedLog) -> str | None:
        """What is stated to tell its run from the others of its arm."""
        return self.holes.get("run") or (log.name if self.gives("run") and self.gives("arm") else None)

    def claims(self, log: LandedLog, conditions: list[str]) -> dict[str, object]:
        """What the models must not guess again: which config keys part arms, and what tells runs apart."""
        implied = [key for role, key in _KEYS_OF_ROLES.items() if self.gives(role)]
        names_arms = any(self.gives(role) or role in self.contents.get("holes", {}) for role in ("arm", "config"))
        has_pairs = len(self.contents.get("seed", [])) > 1 or any(
            text.count("{seed}") > 1 for text in (self.rule.layout.get("path", []) if self.rule else [])
        )
        return {
            "stated_config": list(map(_plain_key, [*self.contents.get("config", []), *implied])),
            "ignored_config": list(map(_plain_key, [*self.contents.get("ignore", []), *conditions])),
            # A trainer's own config is no part of what a layout describes.
            "has_stated_arm": names_arms and log.is_home_made and log.format != "console" and bool(log.reading),
            "has_stated_run": "run" in self.holes or self.gives("run") or has_pairs,
        }


def _plain_key(field_name: str) -> str:
    """As `int_config` compares it with a config key."""
    return re.sub("[-_ ./]", "", (words.config_key(field_name) or field_name).lower())


def stated_of_all(logs: list[LandedLog], rules: list[Rule]) -> dict[LandedLog, Stated]:
    """A config that no rule names goes with the logs beside it, if the rules name just one run there."""
    stated = {log: _stated_of(log, rules) for log in logs}
    for same in grouped(logs if rules else (), lambda log: log.real_path.rpartition("/")[0]).values():
        named = [stated[log] for log in same if "arm" in stated[log].holes]
        if len({tuple(map(each.holes.get, ("project", "arm", "seed", "run"))) for each in named}) == 1:
            for log in (log for log in same if log.kind == "config" and not stated[log].holes):
                stated[log] = replace(named[0], contents=stated[log].contents)
    return stated


def _stated_of(log: LandedLog, rules: list[Rule]) -> Stated:
    stated = Stated(stated_for((rule.layout for rule in rules if not rule.pattern_paths), log.real_path))
    for number, rule in enumerate(rules):
        matches = ((text, subject, template(text, "path").match(subject)) for text, subject in _trials(log, rule))
        text, subject, match = next((each for each in matches if each[2]), ("", "", None))
        stated.matched += [number] if match else []
        if match and "{arm}" in text and not rule.pattern_paths:
            match.holes.setdefault("arm", "default")  # its hole is in a part that was left out
        if match and match.holes:
            n_spelled_out = re.split(r"[{*?\[]", text.removeprefix("./"))[0].count("/")
            stated.holes = match.holes if rule.pattern_paths else added_holes(stated.holes, match.holes)
            if "arm" in stated.holes and "arm" not in match.holes:
                continue
            stated.rule, stated.folder, stated.first = rule, None, None
            if log.real_path.startswith(subject):
                stated.folder, stated.first = subject[: match.end], subject[: match.start].count("/") + n_spelled_out
    return stated


def _trials(log: LandedLog, rule: Rule) -> Iterator[tuple[str, str]]:
    """Each template, with a text to try it on."""
    under = rule.layout.get("under", "").rstrip("/")
    is_under = not under or f"{log.real_path}/".startswith(f"{under}/")
    if not is_under or (rule.pattern_paths and not rule.pattern_paths.search(log.real_path)):
        return
    if log.name:
        yield from ((text, log.name.rstrip("/").replace(SLASH_IN_NAME, "/")) for text in rule.layout.get("name", []))
    for text in rule.layout.get("path", []):
        # A checkpoint's folder must not pass for an arm and a seed, unless the template reaches into it.
        if "{step}" not in text:
            yield text, _TOOLS_FOLDER.sub("", log.real_path)
        if "{step}" in text or not rule.pattern_paths:
            yield text, log.real_path
        if log.evaluated_model and not is_absolute(text):
            yield text, log.evaluated_model
