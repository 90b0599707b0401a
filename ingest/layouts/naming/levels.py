"""Proposes which names in a path are the arm, the project and the task, by how they differ from their siblings."""

import re
from collections.abc import Container, Iterable

from warehouse.ingest.groups import grouped
from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.naming.logs import clashing
from warehouse.ingest.layouts.naming.node import Node
from warehouse.ingest.layouts.naming.place import Place
from warehouse.ingest.layouts.naming.stated import weigh_stated_arms
from warehouse.ingest.layouts.template import SEPARATORS

_LEVELS_COMPARED, _LONGEST_NAME = 3, 60

# Folders side by side, each with the runs below it.
Cousins = dict[Node, list[Place]]


def propose_levels(places: list[Place]) -> None:
    _take_arms_below_seeds(places)
    _take_unseeded_siblings(places)
    _join_wordless(places)
    _leave_unnamed(places)
    weigh_stated_arms(places)
    for height in range(1, _LEVELS_COMPARED + 1):
        while _lift_constant(places, height):
            pass
    while sum(map(_pass_over_echoes, _cousins(places, 1))):
        pass
    for cousins in _cousins(places, 1):
        _lift_long_names(cousins)
        for twins in _twins(cousins):
            _weigh_two_levels(twins)
    _join_nested(places)
    _join_further_scores(places)
    _join_resumes(places)
    _join_reruns(places)
    _take_projects(places)


def _any_means(names: Iterable[str], meaning: str) -> bool:
    return any(words.means(name, meaning) for name in names)


def _take_arms_below_seeds(places: list[Place]) -> None:
    """In `seed1/grpo/`, the arm lies below the seed. What is below `grpo/seed1/` is part of the run."""
    seeded = (place for place in places if place.seed and not place.seed.is_file)
    projects = {place.upper for place in places if place.seed}
    for alike in grouped(seeded, lambda place: (place.upper, place.seed and place.seed.depth)).values():
        by_arm = grouped(alike, lambda place: place.arm)
        is_no_choice = len(by_arm) == 1 or all(words.only(arm, "task_name", "model_name") for arm in by_arm)
        has_arm_names = _any_means(by_arm, "arm_name")
        for same in by_arm.values():
            lower = _names_below_seeds(same)
            rivals = clashing((node.name.rest, place.seed, place.log) for place, node in lower.items())
            is_only_choice = is_no_choice and not all(words.means(rest, "task_name") for rest in rivals)
            are_arms = not has_arm_names and (is_only_choice or _any_means(rivals, "arm_name"))
            stated = {place.stated for place, node in lower.items() if place.stated == node.name.rest}
            alike_in_config = clashing(
                (node.name.rest, (place.seed, node.settings), place.log) for place, node in lower.items()
            )
            for place, node in lower.items():
                rest = node.name.rest
                is_lone_arm = not rivals and not node.is_file and words.means(rest, "arm_name")
                is_nameless = projects.issuperset(place.arms) and not node.is_file
                if not place.arms or is_nameless or rest in stated or (are_arms and (rest in rivals or is_lone_arm)):
                    place.arms = [node]
                elif "=" in rest and rest in rivals and node.settings and rest not in alike_in_config:
                    place.own, place.passed = node, [node]  # Its config says the same, and more briefly.
                elif rest in rivals and words.gives_a_setting(rest):
                    place.arms = [*place.arms, node]


def _take_unseeded_siblings(places: list[Place]) -> None:
    """`base/gsm8k.json` beside `ppo_seed1/gsm8k.json` is a run of `base`, since it holds what that run holds."""

    def tail(place: Place, top: Node) -> tuple[str, ...]:
        return tuple(
            node.name.rest.removeprefix(top.name.rest) for node in place.chain[top.depth + 1 :] if node.is_name
        )

    seeded = (place for place in places if place.seed and place.arms and place.arms[-1].depth <= place.seed.depth)
    tails = {(place.arms[-1].parent, tail(place, place.seed)) for place in seeded if place.seed}
    for place in (place for place in places if not place.seed):
        tops = (node for node in place.chain[:-1] if node.is_name and tail(place, node))
        if top := next((node for node in tops if (node.parent, tail(place, node)) in tails), None):
            place.arms, place.own = [top], top


def _names_below_seeds(places: list[Place]) -> dict[Place, Node]:
    """For each, the name below its seed that may be an arm: one that differs from the others' if any does."""
    below = {
        place: [node for node in place.chain[place.seed.depth + 1 :] if node.is_name and not node.is_wordless]
        for place in places
        if place.seed
    }
    rests = grouped((node for nodes in below.values() for node in nodes), lambda node: node.depth)
    varies = {depth: len({node.name.rest for node in nodes}) > 1 for depth, nodes in rests.items()}

    def fitness(node: Node) -> tuple[bool, bool, bool, bool]:
        rest, does_vary = node.name.rest, varies[node.depth]
        is_task = words.only(rest, "task_name", "model_name") or words.means(re.split("[-_=]", rest)[0], "task")
        is_likely = does_vary and not is_task
        return is_likely and not node.is_file, is_likely, does_vary, words.means(rest, "arm_name")

    return {place: max(nodes, key=fitness) for place, nodes in below.items() if nodes}


def _join_wordless(places: list[Place]) -> None:
    """`ppo/8/` beside `dpo/8/` is the arm `ppo/8`."""
    for cousins in _cousins(places, 1):
        wordless = {upper: same for upper, same in cousins.items() if all(each.arms[0].is_wordless for each in same)}
        for upper, same in wordless.items() if len(wordless) > 1 else ():
            for place in same:
                place.arms = [upper, *place.arms]


def _leave_unnamed(places: list[Place]) -> None:
    """A folder of Hydra's or Sacred's is a mere time or number. The name above is an arm's, if its configs agree."""
    nameless = []
    for place in (place for place in places if not place.seed):
        below = place.chain[place.arms[-1].depth + 1 if place.arms else 0 :]
        if runs := [node for node in below if node.is_mere_noise and len(node.stated_seeds) == 1]:
            place.own = runs[-1]
            nameless += [place] if runs[-1].settings else []
    for same in grouped(nameless, lambda place: place.arms[-1].above(1) if place.arms else None).values():
        by_arm = grouped(same, lambda place: place.arm)
        for runs_of_arm in by_arm.values():
            is_sweep = len({place.own.settings for place in runs_of_arm if place.own}) > 1
            for place in runs_of_arm if is_sweep or len(by_arm) == 1 else ():
                place.arms, place.is_unnamed = [], True


def _cousins(places: list[Place], height: int) -> list[Cousins]:
    """Sets of folders that lie this many names above their runs' arms, with equal names between."""
    if len({place.arms[0].parent for place in places if place.arms}) < 2:
        return []
    uppers = {place: place.uppers[-height:] for place in places if place.arms}
    high = (place for place, nodes in uppers.items() if len(nodes) == height)
    sets = grouped(high, lambda place: (uppers[place][0].above(1), *(node.name.rest for node in uppers[place][1:])))
    each = (grouped(same, lambda place: uppers[place][0]) for same in sets.values())
    return [cousins for cousins in each if len({upper.name.rest for upper in cousins}) > 1]


def _twins(cousins: Cousins) -> list[Cousins]:
    """Those of them that hold arms of the same names, which log the same things."""
    rivals = clashing((upper, place.arm, place.log) for upper, same in cousins.items() for place in same)
    sets = grouped(rivals, lambda upper: min(re.sub(r"\d+", "", each.arm) for each in cousins[upper] if each.log.keys))
    return [{upper: cousins[upper] for upper in uppers} for uppers in sets.values() if len(uppers) > 1]


def _lift_constant(places: list[Place], height: int) -> bool:
    """In `amber/tinynet/seed1` and `birch/tinynet/seed1`, it is the upper name that tells the arms apart."""
    is_changed = False
    for twins in (twins for cousins in _cousins(places, height) for twins in _twins(cousins)):
        uppers, lowers = [upper.name.rest for upper in twins], [each.arm for same in twins.values() for each in same]
        has_rivals = any(clashing((place.arm, None, place.log) for place in same) for same in twins.values())
        has_one_seed_each = all(len({each.seed for each in same}) == 1 and same[0].seed for same in twins.values())
        is_lower_the_arm = (_any_means(lowers, "arm_name") or has_one_seed_each) and not _any_means(uppers, "arm_name")
        if not (has_rivals or is_lower_the_arm or all(words.only(upper, "task_name") for upper in uppers)):
            for upper, same in twins.items():
                for place in same:
                    place.own, place.arms, is_changed = place.own or place.arms[-1], [upper], True
    return is_changed


def _pass_over_echoes(cousins: Cousins) -> bool:
    """`ppo/ppo_s0` beside `sac/sac_s0`: a folder that only repeats its arms' names is no project. Nor is `gpu0`."""

    def is_echo(upper: Node) -> bool:
        name, arms = _letters(upper.name.rest), {_letters(place.arm): place.seed for place in cousins[upper]}
        seeded = [arm for arm, seed in arms.items() if seed]
        if not upper.is_wordless and words.only(re.sub(r"\d", "", upper.name.rest), "launch"):
            return bool(seeded)
        if len(seeded) == 1:
            parts = words.words_of(upper.name.rest)
            return name in seeded[0] or 2 * sum(part in seeded[0] for part in parts) > len(parts)
        return (name in arms or words.means(upper.name.rest, "arm_name")) and all(name in arm for arm in seeded or arms)

    # Folders that hold the same seed of one arm differ in something that its name leaves out.
    seeds = ((upper, place, place.seed and place.seed.seed) for upper, same in cousins.items() for place in same)
    rivals = clashing((upper, (place.arm, seed.value), place.log) for upper, place, seed in seeds if seed)
    echoes = [upper for upper in cousins if upper not in rivals and is_echo(upper)]
    for upper in echoes if len(echoes) > 1 else ():
        for place in cousins[upper]:
            place.passed.append(upper)
    return len(echoes) > 1


def _lift_long_names(cousins: Cousins) -> None:
    """Where folders hold one arm apiece, under a name that lists all its settings, the folder's name is the arm."""
    arms = {upper: {place.arm for place in same} for upper, same in cousins.items()}
    lone = [upper for upper, names in arms.items() if len(names) == 1 and len(min(names)) > _LONGEST_NAME]
    for upper in lone if len(lone) > max(2, len(cousins) / 2) else ():
        for place in cousins.pop(upper):
            place.own, place.arms = place.own or place.arms[-1], [upper]


def _letters(name: str) -> str:
    return re.sub(r"[-_. ]", "", name.lower())


def _weigh_two_levels(twins: Cousins) -> None:
    """Both levels vary. The lower is the arm, unless words show it to be a task, or a setting of the upper."""
    uppers = [upper.name.rest for upper in twins]
    lowers = {place.arm for same in twins.values() for place in same if place.log.keys}
    is_upper_arm, is_lower_arm = _any_means(uppers, "arm_name"), _any_means(lowers, "arm_name")
    if len(lowers) < 2 or _any_means(uppers, "task_name") or (is_lower_arm and not is_upper_arm):
        return
    stems = {re.sub(r"[\d.]+(?:e-?\d+)?", " ", arm) for arm in lowers}
    is_sweep = is_lower_arm or (len(stems) == 1 and _any_means(stems, "size")) or words.share(lowers, "model_name") == 1
    are_tasks = is_upper_arm or words.share(lowers, "task_name") >= 0.5
    for upper, same in twins.items():
        for place in same:
            if is_sweep:
                place.arms = [upper, *place.arms]
            elif are_tasks:
                place.tasks, place.arms = place.arms, [upper]
            elif not words.means(upper.name.rest, "model_name"):
                place.swapped = upper


def _join_nested(places: list[Place]) -> None:
    """`ours/small/seed1` beside `baseline/seed1` is the arm `ours/small` of the same project."""
    by_upper = grouped((place for place in places if place.arms and place.upper), lambda place: place.upper)
    for upper, inner in by_upper.items():
        outer = by_upper.get(next(reversed(inner[0].names_above(upper)), None), [])
        outer = [place for place in outer if place.log.keys and upper not in place.arms]
        have_seeds = all(len(_seeds(each) - {None}) > 1 for each in (inner, outer))
        if not upper or not have_seeds or words.means(upper.name.rest, "task_name"):
            continue
        # Unless only the upper level has words for arms, it is as likely a study beside a smaller one.
        uppers, lowers = {upper.name.rest, *(place.arm for place in outer)}, {place.arm for place in inner}
        if not _any_means(uppers, "arm_name") or _any_means(lowers, "arm_name"):
            continue
        is_alike = upper in clashing((place.upper, None, place.log) for place in (*inner, *outer))
        if is_alike and lowers.isdisjoint(place.arm for place in outer):
            for place in inner:
                place.arms = [upper, *place.arms]


def _join_further_scores(places: list[Place]) -> None:
    """`judge/wins.csv` and `gsm8k/ppo_seed1.json` are no studies if they only score the runs around them."""
    by_upper = grouped(places, lambda place: place.upper)
    scored = {upper: [place for place in same if place.log.keys] for upper, same in by_upper.items()}
    keys = {upper: {key for place in same for key in place.log.keys} for upper, same in scored.items()}
    runs = {
        upper: {(place.stated or place.arm, place.seed_value) for place in same if place.seed_value is not None}
        for upper, same in scored.items()
    }
    for upper, inner in scored.items():
        are_final_scores = all(place.log.is_home_made and place.log.first_step is None for place in inner)
        if not (upper and are_final_scores and len(runs[upper]) > 1):
            continue
        outer = next(reversed(inner[0].names_above(upper)), None)
        is_task = words.only(upper.name.rest, "task_name") and all(place.arms for place in inner)
        if runs[upper] <= runs.get(outer, set()) and (is_task or keys[upper].isdisjoint(keys[outer])):
            for place in by_upper[upper]:
                (place.tasks if is_task else place.passed).append(upper)


def _join_resumes(places: list[Place]) -> None:
    """`ppo_again` is no arm if each of its curves takes up where one of `ppo` broke off, and ends as others do."""
    curves = (place for place in places if place.seed and place.arms and place.log.last_step)
    for alike in grouped(curves, lambda place: (place.upper, *place.log.keys)).values():
        start = min(place.log.first_step or 0 for place in alike)
        ends = {(each.arm, each.seed_value): each.log.last_step or 0 for each in alike if each.log.first_step == start}
        arms, last_end = {arm for arm, _ in ends}, max(ends.values(), default=0)
        for arm, later in grouped(alike, lambda place: place.arm).items():
            stem, word = _extended(arm, arms)
            # A job goes back to its last checkpoint, which lies in the second half of what it did.
            do_resume = all(
                (end := ends.get((stem, each.seed_value), 0))
                and end / 2 <= (each.log.first_step or 0)
                and end < (each.log.last_step or 0) <= last_end
                for each in later
            )
            if do_resume and arm not in arms and not words.means(word, "arm_name"):
                for place in later:
                    place.arms[-1].name.mark_word(word)


def _join_reruns(places: list[Place]) -> None:
    """`ppo_rerun` is no arm if it has only seeds that `ppo` lacks."""
    seeded = (place for place in places if place.seed and place.arms and place.log.keys)
    for project in grouped(seeded, lambda place: place.upper).values():
        arms = grouped(project, lambda place: place.arm)
        for arm, later in arms.items():
            stem, word = _extended(arm, arms)
            if word.lower() in words.listed("again") and _seeds(later).isdisjoint(_seeds(arms[stem])):
                for place in later:
                    place.arms[-1].name.mark_word(word)


def _extended(arm: str, others: Container[str]) -> tuple[str, str]:
    """The longest of the other arms that its name starts with, and the words that it adds."""
    cuts = [cut for cut, mark in enumerate(arm) if mark in SEPARATORS and arm[:cut] in others]
    return (arm[: cuts[-1]], arm[cuts[-1] :].strip(SEPARATORS)) if cuts else ("", "")


def _seeds(places: list[Place]) -> set[int | None]:
    return {place.seed_value for place in places}


def _take_projects(places: list[Place]) -> None:
    for place in places:
        place.projects = place.uppers[-place.project_width :]
    # `study/results.json` would be the arm `study` of the folder above, while the other runs are in `study`.
    projects = {place.projects[-1].shape for place in places if place.projects and place.seed}
    for place in places:
        if len(place.arms) == 1 and place.arms[0].shape in projects:
            place.projects = place.arms
    unstated = (place for place in places if place.projects and not place.log.project)
    for same in grouped(unstated, lambda place: place.projects[-1].name.rest).values():
        if len({place.projects[-1] for place in same}) > 1:
            _part_namesakes(same)


def _part_namesakes(places: list[Place]) -> None:
    """`qwen/math/` and `llama/math/` are two projects if the same seeds of the same arms begin with other values."""
    nodes = {place: [*place.names_above(place.projects[-1]), place.projects[-1]] for place in places}
    paths = {place: tuple(node.name.rest for node in nodes[place]) for place in places}
    with_points = (place for place in places if place.log.keys)
    runs = grouped(
        with_points, lambda each: (each.arm, each.stated, each.seed_value, each.log.first_step, *each.log.keys)
    )
    n_clashes = sum(
        len({paths[place] for place in same}) > 1 and len({place.log.first_values for place in same}) > 1
        for same in runs.values()
    )
    if n_clashes and n_clashes >= min(2, len(runs)):
        distinct = set(paths.values())
        widths = range(2, max(map(len, distinct)) + 2)
        width = next(width for width in widths if len({path[-width:] for path in distinct}) == len(distinct))
        for place in places:
            place.projects = nodes[place][-width:]
