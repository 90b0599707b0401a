"""Checks named logs run by run: no run may be cut in two, and no two may be taken for one."""

from itertools import pairwise

from warehouse.ingest.groups import grouped
from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.naming.names import BESIDE, CONFIG, YOURS, Named

_DEFAULT_SEED = 42


def settle_seeds(logs: list[Named]) -> None:
    _respell_arms(logs)
    _share_seeds_in_folders(logs)
    _drop_default_seeds(logs)
    _join_stretches(logs)
    _put_starts_first(logs)
    _keep_stated_runs_apart(logs)


def _respell_arms(logs: list[Named]) -> None:
    """`GRPO` and `grpo` are one arm, under the commoner spelling, unless both have files of one seed."""
    for same in grouped(logs, lambda each: (each.project, each.arm.lower())).values():
        own = grouped((each for each in same if not each.log.is_table_row), lambda each: each.arm)
        seeds = {arm: {each.seed for each in files} for arm, files in own.items()}
        if seeds and len(same[0].arm) > 1 and sum(map(len, seeds.values())) == len(set().union(*seeds.values())):
            usual = max(sorted(seeds), key=lambda arm: len(seeds[arm]))
            for each in (each for each in same if each.sources["arm"] != YOURS):
                each.arm = usual


def _keep_stated_runs_apart(logs: list[Named]) -> None:
    """Runs that your layout tells apart cannot share a seed, so they go without."""
    labels = {each: label for each in logs if each.seed is not None and (label := each.stated.run_of(each.log))}
    for same in grouped(labels, lambda each: each.run).values():
        for each in same if len({labels[each] for each in same}) > 1 else ():
            each.home, each.seed = f"{each.project}/{each.arm}/{labels[each]}/{each.seed}", None
            del each.sources["seed"]


def _share_seeds_in_folders(logs: list[Named]) -> None:
    """Where a run's results state its seed, its other files are of that seed too."""
    for each in (each for each in logs if each.seed is None and each.log.is_home_made and not each.log.is_table_row):
        own = each.place.own
        seeds = {log.seed for log in own.logs} - {None} if own and not own.is_file else set()
        if len(seeds) == 1 and "run" not in each.stated.holes:
            each.seed, each.sources["seed"] = seeds.pop(), BESIDE


def _drop_default_seeds(logs: list[Named]) -> None:
    """Jobs with seed 42 that all ran to one step, each into a folder of its own, are repeats, such as folds."""
    unset = (
        each for each in logs if each.sources.get("seed") == CONFIG and each.seed == _DEFAULT_SEED and each.log.keys
    )
    for same in grouped(unset, lambda each: (*each.run, each.log.kind, each.log.settings, each.log.last_step)).values():
        if len(same) == len({each.log.stated_path for each in same} - {None}) > 1:
            for each in same:
                each.seed = None
                del each.sources["seed"]


def _join_stretches(logs: list[Named]) -> None:
    """Logs with no seed whose steps follow one another are one curve, such as a job for each checkpoint."""
    curves = (each for each in logs if each.seed is None and each.log.first_step is not None and not each.is_yours)
    for same in grouped(
        curves, lambda each: (*each.run[:2], each.log.kind, each.log.settings, *each.log.keys)
    ).values():
        same.sort(key=lambda each: each.log.first_step or 0)
        do_follow = all((a.log.last_step or 0) < (b.log.first_step or 0) for a, b in pairwise(same))
        if do_follow and not any(each.log.is_table_row for each in same):
            for each in same:
                each.home = same[0].home


def _put_starts_first(logs: list[Named]) -> None:
    """`base.json` beside `step_100.json` is the run at step 0, and not its final score."""
    with_steps = {each.run for each in logs if each.step is not None}
    for each in (each for each in logs if each.run in with_steps and each.step is each.log.first_step is None):
        below = each.place.chain[each.place.run_nodes[-1].depth + 1 :] if each.place.run_nodes else []
        said = " ".join(word for node in below for word in words.words_of(node.name.text))
        if not each.task and words.means(said, "start") and words.only(said, "start", "container", "generic"):
            each.step = 0
