"""Says which run each row is of. Names that are given by the first line of training hold until they are given again."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

from warehouse.ingest.layouts.words import is_setting, means
from warehouse.ingest.readers.console import words
from warehouse.ingest.readers.console.headings import BANNER, LOOSE_SEED, RUN_KEYS, SEEDS_BANNER, TRIAL, Heading
from warehouse.ingest.readers.console.rows import Row
from warehouse.ingest.spellings import SEED

Item = Row | Heading
Names = dict[str, str]


@dataclass(eq=False)
class Run:
    """`names` are those that it was printed under. A layout's are called as its holes are, such as `{seed}`."""

    names: Names
    items: list[Item] = field(default_factory=list)

    @property
    def seed(self) -> int | None:
        text = self.names.get("{seed}") or self.names.get("seed", "")
        return int(text) if text.isdecimal() and len(text) < 19 else None

    def answers_to(self, names: Names) -> bool:
        return names.get("seed") in (None, str(self.seed)) and _words(names) <= _words(self.names)


def arms_of(runs: list[Run]) -> list[str | None]:
    """From the names that differ among the runs, less the words that all of them have."""
    parts: list[list[str]] = [[] for _ in runs]
    for key in dict.fromkeys(key for run in runs for key in run.names if key not in ("seed", *RUN_KEYS)):
        texts = [run.names.get(key, "") for run in runs]
        shared = set.intersection(*(set(text.split()) for text in texts))
        for own, text in zip(parts, texts, strict=True) if len(set(texts)) > 1 and not key.startswith("{") else ():
            name = " ".join(word for word in text.split() if word not in shared) or text
            own.append(name if key.startswith(BANNER) or words.names_an_arm(key) else f"{key}={text}")
    guessed = ("/".join(dict.fromkeys(filter(None, own))) for own in parts)
    return [run.names.get("{arm}") or arm or None for run, arm in zip(runs, guessed, strict=True)]


def rows_in(items: list[Item]) -> list[Row]:
    return [item for item in items if isinstance(item, Row)]


def runs_of(items: list[Item], has_seed: bool, has_arm: bool) -> list[Run]:
    """If the path or a layout gives the seed or the arm, no printed one parts runs."""
    _number_trials(items, has_seed)
    given, own = _early_names(items)
    if not has_seed and "seed" not in given:
        for item in (item for item in items if isinstance(item, Heading) and LOOSE_SEED in item.names):
            item.names["seed"] = item.names[LOOSE_SEED]
        items = items if LOOSE_SEED in given else _with_trailers_first(items)
        given, own = _early_names(items)
    for key in [key for key in given if not key.startswith("{")]:
        if key == LOOSE_SEED or (has_seed if key == "seed" else has_arm or (has_seed and key.startswith(BANNER))):
            del given[key]
    keys = [key for key in given if _is_a_name(key, given[key])]
    others = [key for key in given if key not in keys and len(given[key]) > 1]
    stretches = _stretches(items, keys, others, own)
    for key in others:
        keys += [key] if _parts_seeds(key, keys, stretches) else []
    runs = _runs(stretches, keys)
    for run in runs:
        _place_named_rows(run, runs, own)
    _drop_summaries(runs)
    return runs


def _number_trials(items: list[Item], has_seed: bool) -> None:
    """Trials are the seeds if nothing else is. Otherwise they are repeats within a run."""
    has_seed = has_seed or any("seed" in item.names or LOOSE_SEED in item.names for item in items)
    are_seeds = not has_seed and len({item.names[TRIAL] for item in items if TRIAL in item.names}) > 1
    trial = ""
    for item in items:
        if are_seeds and TRIAL in item.names:
            item.names["seed"] = item.names.pop(TRIAL)
        trial = item.names.pop(TRIAL, trial)
        if isinstance(item, Row):
            item.trial = trial


def _early_names(items: list[Item]) -> tuple[dict[str, set[str]], set[str]]:
    """The keys that are given by the first line of training, with all their values, and those that rows may give."""
    rows = rows_in(items)
    first = next(filter(Row.is_training, rows), None) or next(filter(Row.is_a_result, rows), None)
    given: defaultdict[str, set[str]] = defaultdict(set)
    is_early = True
    for item in items:
        for key, text in item.names.items():
            if key in given or key.startswith("{") or item is first or (is_early and isinstance(item, Heading)):
                given[key].add(text)
        is_early = is_early and item is not first
    return given, {key for key in given if key.startswith("{") or (first and key in first.names)}


def _with_trailers_first(items: list[Item]) -> list[Item]:
    """A line such as `Finished ppo seed=1 acc=0.5` names the training above it, if each such line has its own."""
    ends = [n for n, item in enumerate(items, 1) if isinstance(item, Row) and not item.count and "seed" in item.names]
    *parts, rest = (items[start:end] for start, end in pairwise([0, *ends, len(items)]))
    if len(parts) < 2 or not all(any(map(Row.is_training, rows_in(part))) for part in parts):
        return items
    named = [item for part in parts for item in (Heading(part[0].line, part[-1].names), *part)]
    is_unfinished = any(map(Row.is_training, rows_in(rest)))
    return [*named, Heading(0, dict.fromkeys(parts[0][-1].names, "") if is_unfinished else {}), *rest]


def _is_a_name(key: str, texts: set[str]) -> bool:
    if key.startswith(BANNER) and not key.startswith(SEEDS_BANNER):
        return all(means(text, "arm_name") or is_setting(text.partition("=")[0]) for text in texts)
    return key in ("seed", *RUN_KEYS) or key.startswith(("{", BANNER)) or words.names_an_arm(key)


def _parts_seeds(key: str, keys: list[str], stretches: list[Run]) -> bool:
    """Any other key is a name if one seed was run with several of its values, and one value with several seeds."""
    starts = {(_identity(each, keys), each.seed, each.names.get(key)) for each in stretches}
    is_needed = len(starts) > len({names for names, _, _ in starts})
    is_shared = len({(seed, text) for _, seed, text in starts}) > len({text for _, _, text in starts})
    return is_needed and is_shared and not (words.is_result(key) or words.names_a_task(key) or SEED.search(key))


def _stretches(items: list[Item], keys: list[str], others: list[str], own: set[str]) -> list[Run]:
    """One starts at a row below one of the `keys`, or at training below a banner. Headings go with the next row."""
    stretches: list[Run] = []
    held: dict[str, str] = {}
    waiting: list[Item] = []
    given: set[str] = set()
    for item in items:
        if item.names and (isinstance(item, Heading) or item.names.keys() <= own):
            names = {key: text for key, text in item.names.items() if key in keys or key in others}
            held |= names
            given.update(names)
        waiting.append(item)
        if isinstance(item, Row):
            is_named = given and any(key in keys or (key.startswith(BANNER) and item.is_training()) for key in given)
            if not stretches or (is_named and stretches[-1].names != held):
                stretches.append(Run(dict(held)))
            stretches[-1].items += waiting
            waiting, given = [], set()
    stretches = stretches or [Run(held)]
    stretches[-1].items += waiting
    return stretches


def _runs(stretches: list[Run], keys: list[str]) -> list[Run]:
    """New names start a run. Below the only training there is, they only label scores, as `Method: greedy` does."""
    trained = {_identity(each, keys) for each in stretches if any(row.is_counted for row in rows_in(each.items))}
    by_names: dict[tuple[str | None, ...], Run] = {}
    run = None
    for stretch in stretches:
        names, rows = _identity(stretch, keys), rows_in(stretch.items)
        is_stated = any(key.startswith("{") for key in stretch.names) or any(row.names for row in rows[:1])
        if run and not is_stated and names not in trained and trained == {_identity(run, keys)}:
            for row in rows:
                row.names = row.names or {key: x for key, x in stretch.names.items() if run.names.get(key, x) != x}
        elif run and not is_stated and names not in by_names and _goes_on(run, stretch):
            by_names[names] = run
        else:
            run = by_names.setdefault(names, Run({key: x for key, x in stretch.names.items() if key in keys}))
        run.items += stretch.items
    return list(dict.fromkeys(by_names.values()))


def _identity(run: Run, keys: list[str]) -> tuple[str | None, ...]:
    return tuple(map(run.names.get, keys))


def _goes_on(run: Run, stretch: Run) -> bool:
    """A heading starts no run if the steps below it carry on from those above."""
    first = next((row for row in rows_in(stretch.items) if row.count), None)
    if not (first and first.count):
        return False
    steps = [row.count.step for row in rows_in(run.items) if row.count and row.count.counter == first.count.counter]
    is_one_loop = len(set(steps)) > 1 or (stretch.seed == run.seed and first.is_training())
    return is_one_loop and bool(steps) and first.count.step > steps[-1]


def _place_named_rows(run: Run, runs: list[Run], own: set[str]) -> None:
    """A row with other names goes to the one run that they fit. Where they differ, they label it: `greedy/acc`."""
    staying = []
    for row in [row for row in rows_in(run.items) if not row.names.keys() <= own]:
        fitting = [run] if run.answers_to(row.names) else [each for each in runs if each.answers_to(row.names)]
        if len(fitting) == 1 and fitting != [run]:
            fitting[0].items.append(run.items.pop(run.items.index(row)))
        else:
            staying.append(row)
    n_texts = Counter(key for key, _ in {name for row in staying for name in row.names.items()})
    for row in staying:
        keys = {key for key in row.names if n_texts[key] > 1}
        if not run.answers_to(row.names) and (_words(run.names) if _words(row.names) else run.seed is not None):
            keys |= row.names.keys() - {"seed"} or {"seed"}
        row.add_label("_".join(f"seed{x}" if key == "seed" else x for key, x in row.names.items() if key in keys))


def _words(names: Names) -> set[str]:
    return {word for key, text in names.items() if key != "seed" for word in re.findall("[^ _]+", text.lower())}


def _drop_summaries(runs: list[Run]) -> None:
    """A mean, or an arm's score, that is printed only after the last seed was worked out from all the seeds."""

    def kind(item: Item) -> tuple[str, ...] | None:
        if isinstance(item, Heading) or item.is_counted or item.is_described or "seed" in item.names:
            return None
        return (*(pair.key for pair in item.family.pairs), *item.names) if item.is_mean or item.names else None

    if earlier := [run for run in runs if run.seed != runs[-1].seed]:
        of_each_run = {kind(item) for run in earlier for item in run.items} | {None}
        for run in runs:
            run.items = [item for item in run.items if kind(item) in of_each_run]
