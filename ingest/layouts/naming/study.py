"""Chooses the study among the families of a folder. Summaries, copies and side tables land, but give no arms."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean

from warehouse.ingest.groups import grouped
from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.layout import POSITION, Layout
from warehouse.ingest.layouts.naming.names import Named
from warehouse.ingest.layouts.naming.node import Node

SUMMARY = "it lies beside runs that have seeds, and is taken for a summary or a copy of them, so it is no run"
UNRELATED = "it lies beside runs that have seeds, and has other metrics than they have, so it is no run"
UNSEEDED = (
    "it has no seed, and its arm has a full set of seeds without it, so it is taken for an earlier try and is no run"
)
SHARED_CONFIG = "it is a config above other runs, with no log of its own, so it is no run"
_FOLDERS_ABOVE, _FIRST_SEEDS = 3, (0, 42)

Arm = tuple[str, str]
Run = tuple[str, str, int | str]


class _Study:
    """The runs that have been accepted so far, and what those of its arms with several seeds hold."""

    def __init__(self, logs: list[Named]) -> None:
        self.runs: set[Run] = set()
        self.arms: dict[Arm, set[int | None]] = {}
        # Most folders hold one family, and then nothing asks what its runs hold.
        self._unlearnt: list[tuple[list[Named], bool]] = []
        # A folder with seeds in its paths is a study of its own, whatever lies around it.
        own = {each.place.projects[-1]: set[str]() for each in logs if each.place.seed and each.place.projects}
        self._keys_inside: defaultdict[Node, set[str]] = defaultdict(set, own)
        self._keys_below: defaultdict[Node, set[str]] = defaultdict(set)
        # For each last value, the folders, arms and seeds that have it. A mean has no seed.
        self._holders: defaultdict[str, set[tuple[Node, str, int | None]]] = defaultdict(set)

    def accept(self, logs: Iterable[Named]) -> None:
        for arm, same in grouped(logs, _arm).items():
            self.runs |= (runs := {each.run for each in same})
            if len(runs) > 1 or arm in self.arms:
                self.arms.setdefault(arm, set()).update(each.seed for each in same)
            self._unlearnt.append((same, arm in self.arms))

    def _catch_up(self) -> None:
        while self._unlearnt:
            self._learn(*self._unlearnt.pop())

    def _learn(self, logs: list[Named], has_seeds: bool) -> None:
        by_key: defaultdict[tuple[str | None, str], list[float]] = defaultdict(list)
        for each in logs:
            for key, value in zip(each.log.keys, each.log.last_values, strict=True):
                by_key[each.task, key] += [] if value is None else [value]
            for text in _telling(each.log.last_values):
                self._holders[text].add((_top(each), each.arm, _seed(each)))
        for text in _telling(fmean(values) for values in by_key.values() if len(values) > 1):
            self._holders[text].add((_top(logs[0]), logs[0].arm, None))
        keys = _keys(logs)
        for top in set(map(_top, logs)) if has_seeds else ():
            self._keys_inside[top] |= keys
            for folder in top.chain[-1 - _FOLDERS_ABOVE : -1]:
                self._keys_below[folder] |= keys

    def has_arm_of(self, logs: list[Named]) -> bool:
        return any(_arm(each) in self.arms for each in logs)

    def is_averaged_by(self, each: Named) -> bool:
        """Whether it is such as `ppo_mean` beside the seeds of `ppo`. `ppo_mean_seed1` is an arm's run."""
        found = re.fullmatch(r"(.+?)[_ (]+([A-Za-z]+)\)?", each.arm) if each.seed is None else None
        return bool(found and (each.project, found[1]) in self.arms and words.only(found[2], "mean", "statistic"))

    def keys_around(self, each: Named) -> set[str]:
        """The metrics of the seeded runs whose folder it lies in, or that lie below it or beside `analysis/`."""
        self._catch_up()
        if each.log.user_project and all(project != each.project for project, _ in self.arms):
            return set()  # You made it a study of its own.
        folders = [node for node in each.place.chain if not node.is_file]
        inside = next((self._keys_inside[node] for node in reversed(folders) if node in self._keys_inside), set())
        return inside.union(*(self._keys_below.get(node, ()) for node in _nearest_folders(each)))

    def are_repeated(self, logs: list[Named]) -> bool:
        """Whether most of them repeat other runs, with each arm's seeds repeating those of one other arm."""
        self._catch_up()
        n_repeats, by_place = 0, _is_numbered_by_place(logs)
        for same in grouped(logs, lambda each: (each.arm, each.log.is_table_row and each.log.settings)).values():
            arms = (
                arm for each in same for arm in self._repeated_arms(each, by_place or each.seed is None, len(same) == 1)
            )
            n_repeats += max(Counter(arms).values(), default=0)
        return 2 * n_repeats > len(logs) - (logs[0].seed is None)

    def _repeated_arms(self, each: Named, is_any_seed: bool, is_alone: bool) -> set[str]:
        """Those of which one run, or the mean, has half of its values. An arm of one run must have them all."""
        values = _telling(each.log.last_values)
        folders = _nearest_folders(each)
        holders = Counter(
            (arm, seed)
            for value in values
            for top, arm, seed in self._holders.get(value, ())
            if (is_any_seed or each.seed == seed) and (top in each.place.chain or any(f in top.chain for f in folders))
        )
        # Scores out of a few hundred often tie, a baseline's too, so one short number shows little.
        digits = len(min(values, default="").lstrip("-0."))
        if each.log.is_table_row:
            least = 1 if each.seed is None or digits > 2 else 2
        else:
            least = 1 if digits > 3 and not (each.place.seed and is_alone) else 2
        is_baseline = words.means(each.arm, "start") and each.seed is None and not each.log.is_table_row
        seeded = {arm for _, arm in self.arms}
        return {
            arm
            for (arm, _), n_shared in holders.items()
            if n_shared >= least
            and (2 * n_shared >= len(values) and not is_baseline if arm in seeded else n_shared == len(values))
        }


def set_aside(logs: list[Named]) -> None:
    """The family with the most seeded runs goes first. Each later one joins its runs, adds arms, or is set aside."""
    study = _Study(logs)
    with_points = [each for each in logs if each.log.keys and not each.side]
    n_alike = Counter(tuple(each.log.keys) for each in with_points if each.place.seed and not each.log.is_table_row)
    for family in sorted(grouped(with_points, _family).values(), key=lambda family: _rank(family, n_alike)):
        new = {each for each in family if each.log.is_home_made and each.run not in study.runs and not each.is_yours}
        n_seeds = _n_seeds(family)
        seeded = [each for each in family if each in new and n_seeds[_arm(each)] > 1 and _has_seed(each)]
        if side := seeded and _judge_seeded(seeded, study, joins_runs=any(each.run in study.runs for each in family)):
            for each in new:
                each.side = side
        lone = new.difference(seeded)
        with_seeds = {each.log.path for each in family if n_seeds[_arm(each)] > 1 and each not in lone}
        # Where each run's own file is called a summary, that word says nothing against one with no seed.
        are_all_summaries = bool(seeded) and all(words.means(path.rpartition("/")[2], "summary") for path in with_seeds)
        study.accept(each for each in family if not each.side and each not in lone)
        for same in grouped(
            (each for each in family if each in lone and not each.side), lambda each: each.log.path
        ).values():
            arm = same[0].arm
            is_like_the_runs = are_all_summaries and arm != same[0].project and not words.means(arm, "summary")
            is_baseline = (same[0].log.path in with_seeds or is_like_the_runs) and not study.has_arm_of(same)
            side = _judge_lone(same, study, is_baseline)
            for each in same:
                each.side = SUMMARY if study.is_averaged_by(each) else side
        study.accept(each for each in family if not each.side and each in lone)
    _set_aside_configs_and_parents(logs)


def _top(each: Named) -> Node:
    return each.place.projects[-1] if each.place.projects else each.place.chain[0]


def _nearest_folders(each: Named) -> list[Node]:
    """The one that it lies in, and the one above that if it is such as `analysis/`."""
    folders = [node for node in each.place.chain if not node.is_file][-2:]
    return folders if folders and words.means(folders[-1].text, "summary") else folders[-1:]


def _arm(each: Named) -> Arm:
    return each.project, each.arm


def _seed(each: Named) -> int | None:
    """The models will give it that of the config in its own folder."""
    stated = each.place.own.stated_seeds if each.place.own and each.seed is None else set()
    return min(stated) if len(stated) == 1 else each.seed


def _has_seed(each: Named) -> bool:
    return _seed(each) is not None or bool(each.place.repeat_nodes)


def _layout(logs: list[Named]) -> Layout:
    return logs[0].log.layout if logs[0].log.is_table_row else {}


def _is_numbered_by_place(logs: list[Named]) -> bool:
    """Whether its seeds count from 0 and no field holds them, so that they may be mere places in a list."""
    seeds = {each.log.seed for each in logs}
    return bool(_layout(logs)) and _layout(logs).get("seed") in (None, [POSITION]) and seeds == set(range(len(seeds)))


def _family(each: Named) -> object:
    return each.project, each.log.kind, each.log.family or (len(each.place.chain), *each.log.keys[:3])


def _n_seeds(family: list[Named]) -> Counter[Arm]:
    return Counter(run[:2] for run in {each.run for each in family if _has_seed(each)})


def _rank(family: list[Named], n_alike: Counter[tuple[str, ...]]) -> tuple[float, int, int, str]:
    """`n_alike` counts the files of single runs with the same keys in all projects, which one table may sum up."""
    n_seeds = _n_seeds(family)
    seeded = (each for each in family if n_seeds[_arm(each)] > 1)
    n_runs = len({(each.run, each.log.is_table_row and each.log.settings) for each in seeded})
    n_runs = n_runs and max(n_runs, n_alike[tuple(family[0].log.keys)])
    # The more that was guessed in reading it, the less its runs count.
    layout = _layout(family)
    is_named_as_summary, has_rows_as_seeds = all(map(_is_named_as_summary, family)), layout.get("seed") == [POSITION]
    n_doubts = 2 * is_named_as_summary + 2 * has_rows_as_seeds + _is_numbered_by_place(family) + ("rows" in layout)
    return (
        -(n_runs + 1) / 2**n_doubts,
        -len({each.log.path for each in family}),
        -len(family[0].log.keys),
        family[0].log.path,
    )


def _is_named_as_summary(each: Named) -> bool:
    """`summary.json` in a run's own folder sums up that run alone, and an arm may be called `mean_pool`."""
    if (each.place.own or each.place.seed) and not each.log.is_table_row:
        return words.means(each.arm, "summary") and words.only(each.arm, "summary", "container", "generic", "file")
    return each.log.kind == "summary" or words.means(each.log.path.rpartition("/")[2], "summary")


def _judge_seeded(logs: list[Named], study: _Study, joins_runs: bool) -> str | None:
    """Of a family with arms of several seeds. Most are one more experiment."""
    if not (known := study.keys_around(logs[0])):
        return None
    has_new_arms = not (joins_runs or study.has_arm_of(logs)) and logs[0].project in {name for name, _ in study.arms}
    counts_again = _is_numbered_by_place(logs) and 2 * sum(_arm(each) in study.arms for each in logs) > len(logs)
    if counts_again or study.are_repeated(logs) or (has_new_arms and all(map(_is_named_as_summary, logs))):
        return SUMMARY
    keys, layout = _keys(logs), _layout(logs)
    # One file of analysis may have numbers for each seed too, but no field for its arms, or no scores.
    is_loose = ("rows" in layout and "arm" not in layout) or not any(map(words.is_score, keys))
    is_loose = is_loose and bool(layout) and len({each.log.path for each in logs}) < 3
    is_loose = is_loose and all(node.is_file for node in logs[0].place.arms)
    is_nameless = all(each.arm == each.project for each in logs)
    return UNRELATED if has_new_arms and (is_loose or is_nameless) and 2 * len(keys & known) < len(keys) else None


def _judge_lone(logs: list[Named], study: _Study, is_among_runs: bool) -> str | None:
    """Of one file whose arms have one run each. It stays if it can be set beside the study, as a baseline can."""
    first, keys = logs[0], _keys(logs)
    # A share of a few examples often equals another run's by chance.
    is_copy = first.log.format != "examples" and not is_among_runs and study.are_repeated(logs)
    known = study.keys_around(first)
    if is_among_runs or not (known or (is_copy and len(logs) > 1)):
        return None
    if is_copy or first.log.kind == "summary":
        return SUMMARY
    if all(each.run in study.runs for each in logs) or (first.place.seed and not _is_named_as_summary(first)):
        return None
    is_of_an_arm = study.has_arm_of(logs)
    if is_of_an_arm and first.seed is not None:
        return None
    seeds = study.arms.get(_arm(first), set())
    if len(seeds) > 2 and not seeds.isdisjoint(_FIRST_SEEDS) and not first.log.is_table_row:
        return UNSEEDED
    # A file that was rewritten has several logs of one run.
    is_one_run = len({each.run for each in logs}) == 1
    is_one_curve = is_one_run and first.log.first_step != first.log.last_step
    is_baseline = any(words.means(each.arm, "arm_name") for each in logs) and not is_of_an_arm
    is_alike = 2 * len(keys & known) >= len(keys) or (is_baseline and any(map(words.is_score, keys & known)))
    is_named_for_study = not set(first.place.arms).isdisjoint(first.place.projects)
    if is_of_an_arm and not (is_one_run and is_alike):
        return SUMMARY
    is_analysis = len(_nearest_folders(first)) > 1 and not is_baseline
    if not is_one_curve and (is_named_for_study or is_analysis or _is_named_as_summary(first)):
        return SUMMARY
    is_training = is_one_curve and first.log.step_basis != "row_order" and (first.log.kind != "console" or keys & known)
    return None if is_alike or is_training else UNRELATED


def _set_aside_configs_and_parents(logs: list[Named]) -> None:
    """A parent is an MLflow run that only groups others."""
    groups = {(each.project, each.log.group_name) for each in logs if each.log.kind == "mlflow"}
    seeded = (each.place for each in logs if each.seed is not None and each.log.keys)
    n_runs_below = Counter(node for place in seeded for node in (place.own or place.chain[-1]).chain[-6:-1])
    for each in (each for each in logs if not each.is_yours and not each.side):
        log = each.log
        if log.kind == "config" and not each.place.seed and n_runs_below[each.place.chain[-2]] > 1:
            each.side = SHARED_CONFIG
        elif log.kind == "mlflow" and _arm(each) in groups and not log.group_name and log.first_step == log.last_step:
            each.side = SUMMARY


def _keys(logs: list[Named]) -> set[str]:
    return {key.rpartition("/")[2].lower() for each in logs for key in each.log.keys}


def _telling(values: Iterable[float | None]) -> set[str]:
    """The values that two runs would seldom share by chance, as a table that rounds them would give them."""
    return {f"{value:.4g}" for value in values if value is not None and round(value, 1) != value}
