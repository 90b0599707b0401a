"""A spreadsheet with a column for each seed (`step, seed1, seed2`) or arm (`seed, grpo, ppo`), turned into rows."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from warehouse.ingest import remedies
from warehouse.ingest.parsing.frame import Column, FrameBuilder, Ints
from warehouse.ingest.readers import columns
from warehouse.ingest.readers.columns import plain
from warehouse.ingest.readers.tables import vocabulary
from warehouse.ingest.readers.tables.table import Table, find, mapped_names
from warehouse.ingest.source import Source
from warehouse.ingest.spellings import REPEAT, SEED

# `s1` is a seed only as a whole name: `reward_s1` is as often a stage.
_SEED = re.compile(
    rf"\(?(?:{SEED.pattern}|(?:(?=run|trial|rep)|^(?=s\d+$)){REPEAT.pattern})(?![\da-z]|\.\d)\)?", SEED.flags
)
_SUMMARY = re.compile(
    r"(?:^|[^a-z])(?:mean|avg|average|median|std|stdev|stddev|sd|se|sem|stderr|ci|min|max|n)(?![a-z])"
)
_NAMING = [name for role in ("arm", "algorithm", "run", "model") for name in vocabulary.ROLES[role]]
_SEPARATORS = " _./-:"
_MOST_SEEDS, _MOST_NUMBERED_SEEDS = 1000, 20


class Heading(NamedTuple):
    """A column's name, cut at its seed."""

    before: str
    seed: str
    after: str

    @property
    def stem(self) -> str:
        return (self.before + self.after).strip(_SEPARATORS)

    def as_arm_and_metric(self) -> tuple[str, str]:
        after = self.after.strip(_SEPARATORS)
        return (self.before, after) if self.before and after else (self.stem, "value")


def seeds_in(names: Iterable[str]) -> dict[str, Heading]:
    """The columns that name a seed. Empty unless there are several seeds."""
    found = {}
    for name in names:
        if match := _SEED.search(name):
            found[name] = Heading(
                name[: match.start()].rstrip(_SEPARATORS), str(int(match[1] or match[2])), name[match.end() :]
            )
    return found if 1 < len({heading.seed for heading in found.values()}) <= _MOST_SEEDS else {}


def numbered_seeds(names: Collection[str]) -> dict[str, Heading]:
    """Columns that are bare numbers, if those look like seeds: 0, 1, 2 and so on, or a few of which one is 42."""
    numbers = [name for name in names if name.isascii() and name.isdecimal() and len(name) < 16]
    is_like_seeds = numbers == list(map(str, range(len(numbers)))) or "42" in numbers
    has_labels = find(names, [*_NAMING, *vocabulary.ROLES["metric"][:2], *vocabulary.TASKS]) or columns.step_key(names)
    if not (is_like_seeds and has_labels and 1 < len(numbers) <= _MOST_NUMBERED_SEEDS):
        return {}
    return {name: Heading("", str(int(name)), "") for name in numbers}


def stack_arms(table: Table, source: Source) -> bool:
    """Reshape the table if it has a row for each seed and a column for each arm, and say whether it has."""
    if table.file.syntax in ("jsonl", "object") or source.columns.keys() & {"value", "arm"}:
        return False
    if not find(table.names, vocabulary.ROLES["seed"]) or find(table.names, _NAMING):
        return False
    arms = [name for name in table.names if _is_measure(table, name)]
    if any(map(vocabulary.is_metric, arms)) or sum(map(vocabulary.is_arm_word, arms)) * 2 < max(len(arms), 2):
        return False
    # `base_time, base_length` are one arm's metrics.
    stems = {tuple(re.split(r"[\W_]+", plain(name))) for name in arms}
    if len(arms) < 2 or not any(len(stem) == 1 and vocabulary.is_arm_word(stem[0]) for stem in stems):
        return False
    remedy = remedies.setting("If they are metrics", source.path, value=arms[0])
    table.report(f"columns such as {arms[0]!r} were read as arms, of the metric 'value'", remedy=remedy)
    _stack(table, [name for name in table.names if name not in arms], {(arm, ""): {arm: "value"} for arm in arms})
    return True


def stack_seeds(table: Table, source: Source) -> bool:
    """Reshape the table if its seeds are columns, and say whether they were. A log is one run's, and is left alone."""
    mapped = {plain(name) for name in mapped_names(source)}
    has_seeds = find(table.names, vocabulary.ROLES["seed"]) or source.columns.get("seed")
    if table.file.syntax in ("jsonl", "object") or has_seeds:
        return False
    seeded = seeds_in(name for name in table.names if plain(name) not in mapped)
    if not seeded and "value" not in source.columns and _has_only_numbered_measures(table):
        seeded = numbered_seeds(table.names)
        remedy = remedies.setting("If they are not", source.path, value=next(iter(seeded)))
        table.report(f"columns such as {next(iter(seeded))!r} were read as seeds", remedy=remedy)
    if not any(map(table.holds_numbers, seeded)):
        if len(numbered := [name for name in table.names if name.isdecimal() and name not in mapped]) > 1:
            cause = f"columns such as {numbered[0]!r} were read as metrics, since a number may be a seed or a step"
            table.report(cause, remedy=f"If they are seeds, name them like seed{numbered[0]}.")
        return False
    others = [name for name in table.names if name not in seeded]
    measures = [name for name in others if plain(name) not in mapped and _is_measure(table, name)]
    # Beside a loss of its own, `acc_seed1` is more likely one run's evaluation under a sampling seed.
    if own := [name for name in measures if not _SUMMARY.search(plain(name))]:
        cause = f"columns such as {next(iter(seeded))!r} were read as metrics, not seeds, since {own[0]!r} has no seed"
        table.report(cause, remedy=f"If they are training seeds, map {own[0]!r} to ignore or config in warehouse.toml.")
        return False
    if measures:
        cause = f"columns that sum up the seeds were left out: {', '.join(map(repr, measures))}"
        table.report(cause, remedy="Nothing is lost if they were worked out from the seeds' columns.")
    shared = [
        name for name in others if name not in measures and (_is_kept_beside(table, name) or plain(name) in mapped)
    ]
    _stack(table, shared, _runs(table, seeded, has_arms=find(others, _NAMING) is not None))
    return True


def _has_only_numbered_measures(table: Table) -> bool:
    numbered = numbered_seeds(table.names)
    others = [name for name in table.names if name not in numbered and not _SUMMARY.search(plain(name))]
    return any(map(table.holds_numbers, numbered)) and not any(_is_measure(table, name) for name in others)


def _is_measure(table: Table, name: str) -> bool:
    is_named = vocabulary.is_known(name) and plain(name) not in vocabulary.ROLES["value"]
    is_setting = vocabulary.is_setting(name) or vocabulary.setting_key(name) is not None
    return table.holds_numbers(name) and not (is_named or is_setting or columns.is_bookkeeping(name))


def _is_kept_beside(table: Table, name: str) -> bool:
    """All but text such as `0.5 ± 0.1` under `mean ± std`."""
    return table.holds_numbers(name) or vocabulary.is_known(name) or not _SUMMARY.search(plain(name))


def _name_arms(headings: Iterable[Heading]) -> bool:
    """An arm may be named for a metric, as `no_kl` is, but then another is usually plain."""
    names = {heading.as_arm_and_metric()[0] for heading in headings}
    others = [name for name in names if not vocabulary.is_metric(name) and plain(name) not in vocabulary.SPLITS]
    return len(names) > 1 and all(names) and (len(others) == len(names) or any(map(vocabulary.is_arm_word, others)))


def _runs(table: Table, seeded: dict[str, Heading], has_arms: bool) -> dict[tuple[str, str], dict[str, str]]:
    """For each arm (if the header gives any) and seed: its columns, and the metric that each holds."""
    are_arms = not has_arms and _name_arms(seeded.values())
    if are_arms:
        name, heading = next(iter(seeded.items()))
        cause = f"columns such as {name!r} were read as an arm and a seed, of {heading.as_arm_and_metric()[1]!r}"
        table.report(cause, remedy="If they name metrics, add a column `arm`.")
    runs: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for name, heading in seeded.items():
        arm, metric = heading.as_arm_and_metric() if are_arms else ("", heading.stem or "value")
        own = runs[arm, heading.seed]
        if metric in own.values():
            table.report(f"column {name!r} was not read: another has its seed", remedy="Give each column its own seed.")
        else:
            own[name] = metric
    return runs


def _stack(table: Table, shared: list[str], runs: dict[tuple[str, str], dict[str, str]]) -> None:
    builder = FrameBuilder(lambda _: False)
    stacked = builder.new_rows(np.repeat(table.lines, len(runs)))
    for place, ((arm, seed), own) in enumerate(runs.items()):
        rows = stacked[place :: len(runs)]
        for name, label in {"arm": arm, "seed": seed}.items():
            if label:
                builder.add_texts(name, rows, [label], np.zeros(len(rows), np.int64))
        for name, new_name in ({name: name for name in shared} | own).items():
            _copy(table.frame.columns[name], builder, new_name, rows)
    table.reshape(builder.finish())


def _copy(column: Column, builder: FrameBuilder, name: str, rows: Ints) -> None:
    builder.add_numbers(name, rows[column.typed.rows], column.typed.values.astype(np.float64))
    builder.add_texts(name, rows[column.text.rows], column.texts, column.text.values)
