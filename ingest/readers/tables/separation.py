"""Finds the columns, beyond a run's names, that keep rows apart. Without them, different runs would be merged."""

import re
from itertools import takewhile

import numpy as np

from warehouse.ingest import remedies
from warehouse.ingest.lake.series import NO_STEP
from warehouse.ingest.parsing.frame import Ints
from warehouse.ingest.parsing.numbers import is_number
from warehouse.ingest.readers import columns
from warehouse.ingest.readers.columns import plain
from warehouse.ingest.readers.tables import grouping, vocabulary
from warehouse.ingest.readers.tables.document_rows import KEY
from warehouse.ingest.readers.tables.keys import says
from warehouse.ingest.readers.tables.layout import Layout
from warehouse.ingest.readers.tables.table import Labels, find

# More values than these in one run are a schedule or a counter, and no sweep.
_LARGEST_SWEEP, _LARGEST_UNNAMED_SWEEP = 50, 12
_LONGEST_NAME = 200


def take_opening_settings(layout: Layout) -> None:
    """A log's first line may give its settings, and no step."""
    table, steps = layout.table, layout.steps.values
    if table.file.syntax != "jsonl" or len(table) < 2 or steps[0] != NO_STEP or steps[1] == NO_STEP:
        return
    stated = {name: text for name in layout.roles.free if (text := table.first_cell(name)) is not None}
    if any(vocabulary.is_metric(name) for name in stated) or grouping.count(layout.identity.groups()) > 1:
        return
    layout.is_kept[0] = False
    for name in filter(vocabulary.is_setting, stated):
        layout.identity.config[name] = Labels(np.zeros(len(table), np.int64), [stated[name]])


def take_keys(layout: Layout) -> None:
    """Where a document's rows name their arm, the key above them still parts it, if several seeds lie under each."""
    if KEY not in layout.roles.free:
        return
    identity, keys = layout.identity, layout.table.labels(KEY)
    is_finer = not grouping.is_constant_within(
        grouping.numbered(_arms(layout)[layout.is_kept]), keys.codes[layout.is_kept]
    )
    if is_finer and _is_shared_by_seeds(layout, keys):
        layout.roles.take(KEY)
        if "arm" in layout.roles.single:
            identity.config["label"] = keys
        else:
            identity.names["arm"] = keys


def take_settings(layout: Layout) -> None:
    """A column named like a hyperparameter is one, unless it changes along a curve as a schedule does."""
    names = [name for name in layout.roles.free if vocabulary.is_setting(name) and name not in layout.identity.config]
    if not names or layout.is_one_rising_curve():
        return
    runs = layout.identity.groups()
    n_runs, is_curve = grouping.count(runs), layout.steps.column is not None
    has_duplicates = grouping.count(layout.places(runs)) < len(runs)
    for name in names:
        labels = layout.table.labels(name, as_numbers=True)
        n_settings = grouping.count(grouping.combined(runs, labels.codes))
        if n_settings == n_runs:
            # A fitted temperature is another long number in every run.
            is_fitted = 1 < n_runs == len(labels.texts) and "seed" in layout.identity.names
            is_setting = (n_runs > 1 or not is_curve) and not (is_fitted and not _is_round(layout, name))
            is_setting &= is_curve or bool(layout.identity.names) or len(runs) == 1
        elif is_curve:
            is_setting = has_duplicates and _is_steady(layout, runs, labels)
        else:
            is_setting = len(labels.texts) <= _LARGEST_SWEEP and not _is_stepless_training(layout)
        if is_setting:
            layout.identity.config[layout.roles.take(name)] = labels


def tell_duplicates_apart(layout: Layout) -> None:
    """A column with no role is kept, if without it two values would claim one run, step and metric."""
    if layout.is_one_rising_curve():
        return
    table, identity, run = layout.table, layout.identity, layout.roles.single.get("run")
    places = layout.places(identity.groups())
    if grouping.count(places) == len(places):
        return
    indexes = [name for name in layout.roles.free if plain(name) in vocabulary.ROLES["seed"]]
    names = [*filter(_may_tell_rows_apart, layout.words()), *indexes]
    names += [run] if run and not identity.is_by_name else []
    measures = [table.numbers(name) for name in layout.measures() if name not in names]
    n_conflicts = grouping.n_conflicts(places, measures)
    if not n_conflicts:
        return
    every = {name: table.labels(name) for name in names}
    candidates = {name: labels for name, labels in every.items() if name == run or _is_category(layout, labels)}

    def n_left(name: str) -> int:
        return grouping.n_conflicts(grouping.combined(places, candidates[name].codes), measures)

    # One column that settles everything is the arm's name, and those with fewer values only describe it.
    shared = {name for name, labels in candidates.items() if _is_shared_by_seeds(layout, labels)}
    by_names = layout.places(
        grouping.combined(np.zeros_like(places), *(each.codes for each in identity.names.values()))
    )

    def rank(name: str) -> tuple[bool, bool, int]:
        labels = candidates[name]
        return (
            name == run,
            grouping.n_conflicts(grouping.combined(by_names, labels.codes), measures) > 0,
            len(labels.texts),
        )

    order = sorted(candidates, key=rank)
    if (
        run in shared
        and len(identity.names["seed"].texts) > 1
        and [name for name in order if not n_left(name)] == [run]
    ):
        # Several seeds share each name, and no other one column parts the rows: the name is the arm's.
        identity.names["arm"] = identity.names.pop("run")
        return
    for name in [*(name for name in order if name in shared), None, *(name for name in order if name not in shared)]:
        if name is None:
            places = _split_by_swept_numbers(layout, places) if n_conflicts else places
            n_conflicts = grouping.n_conflicts(places, measures)
        elif n_conflicts and (left := n_left(name)) < n_conflicts:
            labels = candidates[name]
            if name not in shared and {"seed", "arm"} <= identity.names.keys():
                # A note that is new on each row parts only the rows that clash, and leaves the other seeds together.
                labels = Labels(np.where(np.bincount(places)[places] > 1, labels.codes, -1), labels.texts)
            places, n_conflicts = grouping.combined(places, labels.codes), left
            _split_by(layout, name, labels)


def take_columns_that_group_seeds(layout: Layout) -> None:
    """Arms with different seeds never collide. A column with several seeds under each value parts them all the same."""
    table, identity = layout.table, layout.identity
    if "seed" not in identity.names or len(identity.names["seed"].texts) < 4:
        return
    # Settings come before the first score, which has a metric's name or a measurement's digits.
    measures = sorted(layout.measures(), key=table.names.index)
    numbers = list(takewhile(lambda name: not vocabulary.is_metric(name) and _is_round(layout, name), measures))[
        : len(measures) - 1
    ]
    seeds = identity.names["seed"].codes[layout.is_kept]
    runs = grouping.numbered(identity.groups()[layout.is_kept])
    words = [name for name in layout.words() if vocabulary.may_be_swept(name, is_text=True)]
    for name in [*words, *filter(vocabulary.may_be_swept, numbers)]:
        labels = table.labels(name, as_numbers=name in numbers)
        codes, arms = labels.codes[layout.is_kept], _arms(layout)[layout.is_kept]
        if name not in layout.roles.free or (codes < 0).any() or not grouping.is_constant_within(runs, codes):
            continue
        finer = grouping.combined(arms, codes)
        n_seeds = np.bincount(finer[grouping.first_rows(grouping.combined(finer, seeds))])
        # Rows of one setting are written together. An outcome with few values, such as a count, comes and goes.
        is_in_blocks = np.count_nonzero(np.diff(finer[np.argsort(arms, kind="stable")])) + 1 == grouping.count(finer)
        if len(n_seeds) > len(np.unique(arms)) and n_seeds.min() > 1 and (is_in_blocks or name not in numbers):
            _split_by(layout, name, labels, "several seeds share each value of")


def drop_lengths_of_runs(layout: Layout) -> None:
    """`epochs` is a setting where seeds share it. Where it only leaves seeds alone, it says when each one stopped."""
    identity = layout.identity
    if "seed" not in identity.names:
        return
    for key in [key for key in identity.config if plain(key).endswith("epochs") and key not in layout.roles.mapped]:
        runs = grouping.numbered(identity.groups()[layout.is_kept])
        n_seeds = np.bincount(grouping.numbered(_arms(layout)[layout.is_kept])[grouping.first_rows(runs)])
        labels = identity.config.pop(key)
        is_needed = layout.n_runs_now() < grouping.count(runs)
        if is_needed or len(np.unique(_arms(layout)[layout.is_kept])) == len(n_seeds) or n_seeds.min() > 1:
            identity.config[key] = labels
        elif key in layout.table.names:
            layout.roles.free.append(key)


def drop_config_of_single_runs(layout: Layout) -> None:
    """Where each run of a document brings its whole config, a text that no two share is a folder or a time."""
    identity = layout.identity
    if "seed" not in identity.names or len(identity.names["seed"].texts) < 2:
        return
    for key, labels in list(identity.config.items()):
        is_per_run = all(re.search(r"\d", text) and not is_number(text) for text in labels.texts)
        if "seed" in plain(key) or (
            is_per_run and not (vocabulary.is_setting(key) or _is_shared_by_seeds(layout, labels))
        ):
            n_runs = layout.n_runs_now()
            del identity.config[key]
            if layout.n_runs_now() < n_runs:
                identity.config[key] = labels


def _arms(layout: Layout) -> Ints:
    parts = [labels.codes for role, labels in layout.identity.parts().items() if role not in ("seed", "run")]
    return grouping.combined(np.zeros(len(layout.table), np.int64), *parts)


def _is_shared_by_seeds(layout: Layout, labels: Labels) -> bool:
    """Whether most of a column's values come with more than one seed. With one seed or none, nothing speaks against."""
    seeds = layout.identity.names.get("seed")
    if seeds is None or len(seeds.texts) < 2:
        return True
    is_filled = (labels.codes >= 0) & layout.is_kept
    pairs = np.unique(labels.codes[is_filled] * (len(seeds.texts) + 1) + seeds.codes[is_filled] + 1)
    n_seeds = np.unique(pairs // (len(seeds.texts) + 1), return_counts=True)[1]
    return bool(np.count_nonzero(n_seeds > 1) * 2 >= len(n_seeds))


def _split_by_swept_numbers(layout: Layout, places: Ints) -> Ints:
    """A hyperparameter of any name shows as a few round values, which together tell the rows of one seed apart."""
    measures = layout.measures()
    names = [name for name in measures if name in layout.roles.free and vocabulary.may_be_swept(name)]
    runs, finer = layout.identity.groups(), places
    swept: dict[str, Labels] = {}
    for name in names[:_LARGEST_SWEEP]:
        if len(swept) + 1 == len(measures) or not _is_round(layout, name):
            continue
        labels = layout.table.labels(name, as_numbers=True)
        split = grouping.combined(finer, labels.codes)
        if grouping.count(split) > grouping.count(finer) and _looks_swept(layout, runs, name, labels):
            swept[name], finer = labels, split
    # A few rows may have been run twice. If many still clash, these columns are not what parts the rows.
    if (len(places) - grouping.count(finer)) * 10 > len(places) - grouping.count(places):
        return places
    for name, labels in swept.items():
        layout.identity.config[layout.roles.take(name)] = labels
    return finer


def _looks_swept(layout: Layout, runs: Ints, name: str, labels: Labels) -> bool:
    codes = labels.codes[layout.is_kept]
    if len(labels.texts) > _LARGEST_UNNAMED_SWEEP or (codes < 0).mean() > 0.5:
        return False
    values = np.unique(layout.table.numbers(name).values)
    is_counting = len(values) > 1 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())
    if layout.steps.column is not None:
        # Micro-batches are numbered within each step, while the curves of a sweep come one after another.
        changes_within_steps = np.count_nonzero(np.diff(codes)) * 2 > len(codes) > len(values) * grouping.count(runs)
        return _is_steady(layout, runs, labels) and not (is_counting and changes_within_steps)
    if _is_stepless_training(layout) and "seed" not in layout.identity.names:
        return False
    if len(labels.texts) * 2 <= len(codes):
        return _is_shared_by_seeds(layout, labels) and not (
            is_counting and len(values) > 4 and layout.n_runs_now() == 1
        )
    # With no repeats to go by, only a first column whose values are not evenly spaced is a sweep and not an axis.
    is_uneven = len(values) > 2 and not np.allclose(np.diff(values, 2), 0)
    is_first = name == layout.measures()[0] and list(labels.codes) == sorted(labels.codes)
    return is_first and is_uneven and values[-1] < 1000


def _is_round(layout: Layout, name: str) -> bool:
    if not layout.table.holds_numbers(name):
        return True
    values = np.unique(layout.table.numbers(name).values)
    return all(map(vocabulary.is_round, values[:_LARGEST_SWEEP].tolist()))


def _is_steady(layout: Layout, runs: Ints, labels: Labels) -> bool:
    """Whether a column's values are those of curves side by side, and not the phases of one."""
    settings = grouping.combined(runs, labels.codes)
    starts, run_starts = (grouping.least(groups, layout.steps.values) for groups in (settings, runs))
    is_from_start = starts == run_starts[runs[grouping.first_rows(settings)]]
    return bool((labels.codes >= 0).mean() > 0.5 and is_from_start.mean() > 0.75)


def _is_stepless_training(layout: Layout) -> bool:
    has_loss = find(layout.table.names, ["loss", "train_loss", "train/loss"]) is not None
    return has_loss and len(layout.table) >= 5 and "arm" not in layout.identity.names and not layout.prefixes()


def _may_tell_rows_apart(name: str) -> bool:
    is_unnamed = plain(name) in ("", "unnamed:_0", "index", "__index_level_0__")
    if (says(name.partition("/")[0], "unrelated") and "/" in name) or name.startswith("env/"):
        return False
    return is_unnamed or not (columns.is_bookkeeping(name) or vocabulary.is_remark(name))


def _is_category(layout: Layout, labels: Labels) -> bool:
    """Text that is long, or new on nearly every row of a curve, is a remark on that row."""
    if max(map(len, labels.texts), default=0) > _LONGEST_NAME:
        return False
    if len(labels.texts) > _LARGEST_SWEEP and sum(text.count(" ") > 2 for text in labels.texts) * 2 > len(layout.table):
        return False
    if layout.steps.column is None:
        return len(labels.texts) * 2 <= len(layout.table) or not _is_stepless_training(layout)
    is_one_step = bool((layout.steps.values == layout.steps.values[0]).all())
    n_filled = int(np.count_nonzero(labels.codes >= 0))
    return n_filled >= len(labels.texts) * (1 if is_one_step else 2) and n_filled * 2 >= len(layout.table)


def _split_by(layout: Layout, name: str, labels: Labels, reason: str = "rows differ only in") -> None:
    identity = layout.identity
    if layout.roles.take(name) == layout.roles.single.get("run"):
        identity.names.setdefault("run", labels)
        identity.is_by_name = True
        return
    is_switch = {text.lower() for text in labels.texts} <= {"true", "false", "yes", "no"}
    if identity.names.keys() & {"arm", "run"} or is_switch:
        identity.config["label" if name in ("", KEY) else name], role = labels, "config"
    else:
        identity.names["arm"], role = labels, "the arm"
    if name != KEY:
        shown = f"column {name!r}" if plain(name) else "the unnamed column"
        remedy = remedies.setting("If it names what was scored, and not the run", layout.table.path, task=[name])
        layout.guesses.append((f"{reason} {shown}, so it was read as {role}", remedy))
