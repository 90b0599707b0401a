"""The columns that say which run a row belongs to, and the rows that belong to none."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from warehouse.ingest.log import Log
from warehouse.ingest.parsing.frame import Ints
from warehouse.ingest.parsing.numbers import is_missing, whole_number
from warehouse.ingest.readers.tables import grouping
from warehouse.ingest.readers.tables.document_rows import KEY
from warehouse.ingest.readers.tables.roles import Roles
from warehouse.ingest.readers.tables.table import Labels, Table, relabelled
from warehouse.ingest.spellings import REPEAT, SEED

_WORDED_SEED = re.compile(rf"(-?[0-9]{{1,18}})|{SEED.pattern}|{REPEAT.pattern}", SEED.flags)
_SEED_IN_NAME = re.compile(rf"[_ =-]?(?:{_WORDED_SEED.pattern})$", SEED.flags)
_CONFIG_FILE = re.compile(r"/.*\.(?:py|ya?ml|json|toml)")
_TOTALS = {"total", "totals", "grand total", "subtotal"}
_SUMMARIES = {*_TOTALS, "sum", "mean", "avg", "average", "median", "std", "stdev", "sd", "sem", "all", "overall"}
_SUMMARY_REMEDY = "Nothing is lost if it was worked out from the other rows."


@dataclass
class Identity:
    """Attributes:
    names: Labels by role: project, arm, algorithm, run, seed, model.
    config: Labels by config key.
    is_by_name: Whether the run's name tells logs apart. Where an arm and a seed are given, they do.
    """

    size: int
    names: dict[str, Labels] = field(default_factory=dict)
    config: dict[str, Labels] = field(default_factory=dict)
    is_by_name: bool = True

    def parts(self) -> dict[str, Labels]:
        names = {role: labels for role, labels in self.names.items() if role != "run" or self.is_by_name}
        return {**names, **{f"config.{key}": labels for key, labels in self.config.items()}}

    def groups(self) -> Ints:
        return grouping.combined(np.zeros(self.size, np.int64), *(labels.codes for labels in self.parts().values()))

    def read_seeds_in_arms(self) -> None:
        """Cells such as `grpo_seed1` name runs, whatever their column is called."""
        arms = self.names.get("arm")
        if arms is None or self.names.keys() & {"seed", "run"} or not any(map(SEED.search, arms.texts)):
            return
        self.names = {role: labels for role, labels in self.names.items() if labels is not arms} | {"run": arms}

    def describe(self, log: Log, row: int, line: int) -> None:
        """Name a log after one of its rows."""
        stated = {role: labels.at(row) for role, labels in self.names.items()}
        parts = {role: text for role, labels in self.parts().items() if (text := labels.at(row)) is not None}
        # Hashed, since a config column may hold a secret.
        log.key = xxhash.xxh3_64_hexdigest(json.dumps(parts, sort_keys=True).encode()) if parts else ""
        log.line = line
        log.project, log.arm, log.algorithm = stated.get("project"), stated.get("arm"), stated.get("algorithm")
        log.name, log.base_model = stated.get("run"), stated.get("model")
        config: dict[str, Any] = {key: text for key, labels in self.config.items() if (text := labels.at(row))}
        if (seed := stated.get("seed")) is not None:
            log.seed = whole_seed(seed)
            if log.seed is None:
                config["seed"] = seed
        log.add_config(config, line)


def whole_seed(text: str) -> int | None:
    """42, from `42`, `42.0`, `seed42` or `1,337`."""
    if worded := _WORDED_SEED.fullmatch(text):
        return int(worded[1] or worded[2] or worded[3])
    return whole_number(text)


def read_identity(table: Table, roles: Roles, has_steps: bool) -> Identity:
    identity = Identity(len(table))
    for role in ("project", "arm", "algorithm", "model"):
        if column := roles.single.get(role):
            identity.names[role] = table.keywords(column)
    if column := roles.single.get("run"):
        identity.names["run"] = table.labels(column)
    if column := roles.single.get("seed"):
        seeds = table.labels(column)
        identity.names["seed"] = relabelled(seeds, map(_seed_text, seeds.texts))
    identity.config = {key: table.labels(column, as_numbers=True) for column, key in roles.config.items()}
    is_numbered = _only_numbers_runs(identity)
    if is_numbered:
        del identity.names["run"]
    if table.file.syntax == "jsonl":
        _spread_over_one_run(identity)
    _choose_arm(identity, is_one_result=not has_steps and table.file.syntax != "object")
    if KEY in roles.free and not identity.names.keys() & {"arm", "run"}:
        identity.names["arm"] = table.labels(roles.take(KEY))
    identity.is_by_name = not (is_numbered or {"arm", "seed"} <= identity.names.keys())
    return identity


def _only_numbers_runs(identity: Identity) -> bool:
    """Whether the run's name is a serial number beside its seed. One that several seeds share names an arm."""
    runs, seeds = identity.names.get("run"), identity.names.get("seed")
    if runs is None or seeds is None or len(seeds.texts) < 2 or not all(map(str.isdecimal, runs.texts)):
        return False
    if grouping.is_constant_within(grouping.numbered(runs.codes), seeds.codes):
        return True
    # The count may start again with other seeds. An arm's rows would lie together.
    is_cycling = np.count_nonzero(np.diff(runs.codes)) * 2 > len(runs.codes) > 2 * len(runs.texts) > 4
    return bool(is_cycling) and grouping.is_constant_within(grouping.numbered(seeds.codes), runs.codes)


def _seed_text(text: str) -> str | None:
    if is_missing(text) or text.lower() == "nan":
        return None
    return text if (seed := whole_seed(text)) is None else str(seed)


def _spread_over_one_run(identity: Identity) -> None:
    """A log may state its names and config once, on its first line."""
    every = [*identity.names.values(), *identity.config.values()]
    if all(len(labels.texts) == 1 for labels in every):
        for labels in every:
            labels.codes[:] = 0


def _choose_arm(identity: Identity, is_one_result: bool) -> None:
    names = identity.names
    if "arm" in names and len(names["arm"].texts) == 1 and _CONFIG_FILE.fullmatch(names["arm"].texts[0]):
        identity.config["config"] = names.pop("arm")
    if "arm" in names and "algorithm" in names and len(names["arm"].texts) == 1 < len(names["algorithm"].texts):
        identity.config["group"] = names.pop("arm")  # it tells no rows apart, and the algorithm does
    if "model" in names and len(names["model"].texts) > 1 and names.keys() & {"arm", "algorithm"}:
        identity.config["model"] = names["model"]
    if "arm" in names:
        return
    if "algorithm" in names and not _names_say_more(identity):
        names["arm"] = names["algorithm"]
    elif "model" in names and "run" not in names and (len(names["model"].texts) > 1 or is_one_result):
        names["arm"] = names["model"]


def _names_say_more(identity: Identity) -> bool:
    """Whether runs of one algorithm are named for different arms, as `grpo_kl_seed1` and `grpo_nokl_seed1` are."""
    runs, seeds = identity.names.get("run"), identity.names.get("seed")
    if runs is None:
        return False
    others = [labels.codes for role, labels in identity.parts().items() if role not in ("run", "seed")]
    arms = grouping.combined(np.zeros(identity.size, np.int64), *others)
    if seeds is not None:
        return not grouping.is_constant_within(grouping.combined(arms, seeds.codes), runs.codes)
    stems = relabelled(runs, (_SEED_IN_NAME.sub("", text) for text in runs.texts))
    return any("seed" in text.lower() for text in runs.texts) and not grouping.is_constant_within(arms, stems.codes)


def rows_of_runs(table: Table, roles: Roles, identity: Identity) -> NDArray[np.bool_]:
    """Which rows belong to a run. The others are reported: a mean among the seeds would count as one more seed."""
    is_kept = table.has_results.copy()

    def leave_out(is_left: NDArray[np.bool_], cause: str, remedy: str) -> None:
        if len(rows := np.flatnonzero(is_left & is_kept)):
            others = f", with {len(rows) - 1:,} more like it" if len(rows) > 1 else ""
            table.report(f"this row was left out{others}: {cause}", int(table.lines[rows[0]]), remedy)
            is_kept[rows] = False

    if _ends_in_a_total(table, roles):
        leave_out(np.arange(len(table)) >= _last_line_start(table), "it sums up the rows above", _SUMMARY_REMEDY)
    for role, labels in identity.names.items():
        words = _SUMMARIES if role == "seed" else _TOTALS
        if any(is_summary := [text.lower().rstrip(":.") in words for text in labels.texts]) and not all(is_summary):
            leave_out(np.array([*is_summary, False])[labels.codes], "it sums up other rows", _SUMMARY_REMEDY)
    if naming := [role for role in ("run", "arm") if role in identity.names]:
        is_nameless = np.all([identity.names[role].codes < 0 for role in naming], axis=0)
        remedy = "Fill in the cell on every row; saving as CSV leaves a merged cell on its first only."
        if table.file.syntax == "object":
            is_kept &= ~is_nameless  # a document's own numbers sum up the runs that it lists
        leave_out(is_nameless, f"it names no {naming[-1]}", remedy)
    if metric := roles.single.get("metric"):
        leave_out(table.labels(metric).codes < 0, "it names no metric", "Fill in the cell on every row.")
    return is_kept


def _last_line_start(table: Table) -> int:
    """One line of a table whose seeds were columns is several rows."""
    return int(np.flatnonzero(table.lines != table.lines[-1]).max(initial=-1)) + 1


def _ends_in_a_total(table: Table, roles: Roles) -> bool:
    if len(table) < 3 or table.file.syntax not in ("delimited", "xlsx"):
        return False
    words, n_blank, last = [], 0, _last_line_start(table)
    for column in table.frame.columns.values():
        if not column.texts or column.name in roles.tasks:
            continue
        if column.text.rows[-1] < last:
            n_blank += len(column.text.rows) == last
        elif not table.holds_numbers(column.name):
            words.append(column.texts[column.text.values[-1]].lower().rstrip(":"))
    return len(words) == 1 and (words[0] in _TOTALS or (words[0] in _SUMMARIES and n_blank > 0))
