"""Gives roles to fields of any name, by the two checks of a layout.

While two values claim one point, a field that parts them gets a role: at best one that does so in every seed.
Then a field that sorts an arm's seeds into groups becomes config, so that it is never dropped unseen.
"""

from collections.abc import Iterable

import numpy as np

from warehouse.ingest import columns
from warehouse.ingest.layouts import grouping, words
from warehouse.ingest.layouts.layout import FIELD_ROLES, POSITION
from warehouse.ingest.layouts.propose.draft import ARM_ROLES, MOSTLY, POINT_ROLES, RUN_ROLES, SHORTEST_CURVE, Draft
from warehouse.ingest.layouts.propose.evidence import Doubt
from warehouse.ingest.layouts.propose.examples import is_item
from warehouse.ingest.layouts.propose.values import MOST_SEEDS, MOST_UNNAMED_SEEDS
from warehouse.ingest.layouts.steps import is_whole
from warehouse.ingest.parsing.frame import Cells, Ints
from warehouse.ingest.parsing.workbook import SHEET

_MEASURES_JUDGED, _MOST_FOLDS = 8, 12


def take_other_fields(draft: Draft) -> None:
    if not _is_one_rising_curve(draft):
        labels = [name for name in draft.free if draft.may_label(name) or _is_counter(draft, name)]
        labels += [name for name in draft.measures[:-1] if name not in labels and _is_set_by_hand(draft, name)]
        results = [name for name in draft.measures if name not in labels] or draft.measures[-1:]
        results = sorted(results, key=lambda name: -len(draft.table.numbers(name).rows))[:_MEASURES_JUDGED]
        labels = [name for name in labels if name not in results and not _only_names_runs(draft, name)]
        if POSITION in draft.family.stated.get("step", []):
            labels = [name for name in labels if not words.is_counter(name)]
        rows = [draft.table.numbers(name).rows for name in results] or [np.arange(len(draft.table))]
        _part_rows(draft, labels, rows, by_file=True)
        is_answered = any(POSITION in draft.layout.get(role, []) for role in ("seed", "step", "repeat"))
        if results and len(rows[0]) and not (draft.is_examples or is_answered):
            for name in _replicated_key(draft, rows):
                draft.take(_role_of(draft, name, by_file=True), name)
            _number_rows(draft, rows[0])
        if draft.fields("seed") and len(draft.family.members) > 1:
            steady = [name for name in labels if not (draft.varies_in_a_file(name) or draft.names_runs(name))]
            _part_rows(draft, steady, rows, by_file=False)
    _take_config(draft)
    _doubt_iterations(draft)


def _clashes_left(draft: Draft, points: Ints, names: Iterable[str], measured: list[Ints]) -> dict[str, float]:
    """For each field that parts some clashes, the share that it leaves. `measured` has the rows of each result."""

    def n_clashes(groups: Ints) -> int:
        return grouping.n_conflicts(groups, (Cells(rows, rows) for rows in measured))

    n_now = n_clashes(points)
    varied = (name for name in names if n_now and name in draft.free and len(draft.texts(name)) > 1)
    left = {name: n_clashes(grouping.combined(points, draft.codes(name))) / n_now for name in varied}
    return {name: share for name, share in left.items() if share < 1}


def _replicated_key(draft: Draft, measured: list[Ints]) -> list[str]:
    """The fields, whatever they are called, that together part most clashes, and part them alike in several seeds."""
    points, key, share_left = draft.groups(POINT_ROLES), list[str](), 1.0
    chosen = [name for name in draft.free if not (draft.table.holds_numbers(name) and draft.is_measured(name))]
    names = chosen if set(draft.measures) - set(chosen) else [name for name in chosen if name != draft.measures[-1]]
    while True:
        left = _clashes_left(draft, points, names, measured)
        if not (useful := [name for name in left if draft.is_replicated(name, key)]):
            return key if share_left <= 1 - MOSTLY else []
        key.append(min(useful, key=lambda name: (not draft.may_label(name), left[name])))
        points, share_left = grouping.combined(points, draft.codes(key[-1])), share_left * left[key[-1]]


def _is_set_by_hand(draft: Draft, name: str) -> bool:
    """A field that is named like a score, as `kl` is, but has a few round values that each come with every seed."""
    if not (draft.is_open("step") and draft.fields("seed")) or draft.is_examples or draft.is_measured(name):
        return False
    points = draft.groups(POINT_ROLES, by_file=False)
    return grouping.count(grouping.combined(points, draft.codes(name))) == len(points) and draft.is_replicated(name)


def _only_names_runs(draft: Draft, name: str) -> bool:
    """As config, such a field would make an arm of each seed."""
    is_text = not draft.table.holds_numbers(name)
    return is_text and bool(draft.fields("seed")) and not draft.is_open("arm", "run") and draft.names_runs(name)


def _is_one_rising_curve(draft: Draft) -> bool:
    steps = [draft.table.frame.columns[name].typed for name in draft.fields("step")[:1]]
    return any(len(rows) == len(draft.table) and (np.diff(values) > 0).all() for rows, values in steps)


def _part_rows(draft: Draft, labels: list[str], measured: list[Ints], by_file: bool) -> None:
    while True:
        left = _clashes_left(draft, draft.groups(POINT_ROLES, by_file), labels, measured)
        if not (useful := [name for name in left if _is_designed(draft, name, parts_all=not left[name])]):
            return
        useful = list(filter(draft.is_replicated, useful)) or useful
        name = min(useful, key=lambda name: (_rank(draft, name, not left[name]), left[name], len(draft.texts(name))))
        is_count = columns.step_key([name]) and draft.table.holds_numbers(name)
        is_epoch = by_file and not left[name] and is_count and not _is_counter(draft, name)
        if is_epoch and (_has_proposed_step(draft) or (draft.is_open("step") and _do_most_rows_clash(draft))):
            # The step starts again with each epoch, or is a fraction of one, so only the rows' order counts.
            draft.layout["ignore"] = [*draft.layout.get("ignore", []), *draft.layout.get("step", [])]
            draft.layout["step"] = [POSITION]
            return
        is_attempt = by_file and draft.fields("step") and draft.is_of_one_job(name)
        draft.take("ignore" if is_attempt else _role_of(draft, name, by_file), name)
        if name in draft.fields("metric"):
            draft.offer("value", next(iter(draft.measures), None))


def _do_most_rows_clash(draft: Draft) -> bool:
    return 2 * grouping.count(draft.groups(POINT_ROLES)) <= len(draft.table)


def _has_proposed_step(draft: Draft) -> bool:
    return "step" in draft.layout and "step" not in draft.family.stated and draft.table.parents is None


def _is_designed(draft: Draft, name: str, parts_all: bool) -> bool:
    """What was run is chosen beforehand, so its values come about equally often, and for several seeds each."""
    counts = np.unique(draft.codes(name)[draft.codes(name) >= 0], return_counts=True)[1]
    is_text, is_even = not draft.table.holds_numbers(name), 2 * counts.min() >= counts.max()
    if _is_counter(draft, name):
        return True
    if counts.max() == 1:
        # In a larger table whose runs are told apart already, a new value on each row is a note or a measurement.
        has_runs = draft.fields("step", "seed") or (draft.family.has_seed_in_path and len(counts) > _MOST_FOLDS)
        may_name = len(counts) <= 3 or not (has_runs or draft.is_examples)
        return may_name and bool(is_text or words.config_key(name) or words.means(name, "setting", "trial", "repeat"))
    is_setting = words.is_setting(name) or words.means(name, "of_config")
    is_length = columns.step_key([name]) and draft.fields("seed") and not parts_all
    is_named = words.is_known(name) and not is_length
    if name == SHEET or is_named or (is_setting and not draft.fields("step")):
        return True
    if _is_yes_or_no(draft, name) or (draft.is_examples and not is_text):
        return parts_all and (is_even or is_text)
    return is_even or (parts_all and (is_text or counts.min() > 1))


def _is_yes_or_no(draft: Draft, name: str) -> bool:
    return {text.lower() for text in draft.texts(name)} <= {"true", "false", "0", "1"}


def _is_counter(draft: Draft, name: str) -> bool:
    """Whether it is named as a counter, or rises in even strides, or on nearly every row of a long table."""
    if not draft.is_open("step") or draft.is_examples or not draft.table.holds_numbers(name):
        return False
    values = draft.table.numbers(name).values
    if (
        words.is_setting(name)
        or words.means(name, "repeat", "trial")
        or not is_whole(values).all()
        or (values < 0).any()
    ):
        return False
    distinct, counts = np.unique(values, return_counts=True)
    strides, rises = np.diff(distinct), np.diff(values)
    if words.is_counter(name) and not words.means(name, "outcome"):
        return draft.runs_along(name) and (draft.rises(name) or bool(columns.step_key([name])))
    if len(strides) < 2 or words.means(name, "score"):
        return False
    if len(distinct) > _MOST_FOLDS and (rises > 0).mean() > 0.9:
        return True
    is_even = (strides == np.median(strides)).mean() >= 0.8 and 2 * counts.min() >= np.median(counts)
    return bool(is_even and (rises >= 0).mean() >= 0.6 and not words.means(name, "size"))


def _rank(draft: Draft, name: str, parts_all: bool) -> int:
    """Lowest first: a text that parts every clash, a counter, a known name, any text, a setting, any number."""
    is_text = not draft.table.holds_numbers(name)
    is_setting = words.is_setting(name) or words.means(name, "size")
    signs = [is_text and parts_all, _is_counter(draft, name), words.is_known(name), is_text, is_setting, True]
    return signs.index(True)


def _role_of(draft: Draft, name: str, by_file: bool) -> str:
    texts, is_text = draft.texts(name), not draft.table.holds_numbers(name)
    is_one_run = by_file and draft.is_one_run
    has_arm_names = any(words.means(text, "arm_name") for text in texts)
    if _is_counter(draft, name):
        return "step"
    is_batch_size = name == "batch" and not draft.fields("step")
    if (words.means(name, "repeat") and not is_batch_size) or (
        words.means(name, "trial") and (is_one_run or len(texts) > _MOST_FOLDS)
    ):
        return "repeat"
    if draft.is_examples and draft.is_open("question") and 2 * len(texts) > len(draft.table):
        return "question"
    if is_item(name) and len(texts) > MOST_SEEDS:
        return "repeat"
    may_have_arms = is_one_run or not draft.is_open("arm", "run") or len(set(draft.free) - set(draft.measures)) > 1
    is_condition = by_file and words.means(name, "condition") and may_have_arms
    if is_condition or words.means(name, "task_if_varied") or words.share(texts, "task_name", "stage") > 0.5:
        return "task"
    is_long_form = [words.means(name, "value") for name in draft.measures] == [True] and draft.is_open("metric")
    if is_long_form and not has_arm_names and any(map(words.is_score, texts)):
        return "metric"
    is_name = is_text and not (_is_yes_or_no(draft, name) or draft.table.holds_structures(name))
    if is_name and draft.is_open("arm", "run") and (has_arm_names or not is_one_run):
        return "run" if draft.names_runs(name) else "arm"
    return "config" if not is_one_run or has_arm_names or words.is_setting(name) or words.is_known(name) else "task"


def _number_rows(draft: Draft, rows: Ints) -> None:
    """Rows that nothing tells apart are steps, or the seeds of arms that have none."""
    points = draft.groups(POINT_ROLES)[rows]
    counts = np.unique(points, return_counts=True)[1]
    n_rows = np.median(counts)
    # Several whole curves, one below the other. Micro-batches lie together, and a restart seldom gets as far.
    is_stacked = counts.min() == counts.max() > 2 and np.diff(points).all()
    is_stacked = is_stacked and draft.is_open("run") and not draft.is_open("step")
    has_arms = any(map(draft.varies_in_a_file, draft.fields("arm", "config")))
    has_seed = draft.family.has_seed_in_path or not draft.is_open("seed")
    if (has_arms or is_stacked) and not has_seed and 1 < n_rows <= MOST_SEEDS:
        draft.layout["seed"] = [POSITION]
        other = "step" if draft.is_open("step") else "repeat"
        runner_up = {"seed": [], other: [POSITION]}
        draft.doubt = Doubt("each arm's rows were taken for its seeds", f"If they are {other}s", runner_up)
    elif (
        draft.is_open("step")
        and "rows" not in draft.layout
        and n_rows >= (SHORTEST_CURVE if has_arms or "seed" in draft.layout else 2)
    ):
        draft.layout["step"] = [POSITION]


def _doubt_iterations(draft: Draft) -> None:
    """In a table of arms with no seeds, a few iterations may as well be each arm's repeats."""
    steps = [name for name in draft.fields("step") if words.means(name, "iteration")]
    has_seed = draft.family.has_seed_in_path or not draft.is_open("seed", "run")
    if not steps or has_seed or "step" in draft.family.stated or len(draft.texts(steps[0])) > MOST_UNNAMED_SEEDS:
        return
    if any(map(draft.varies_in_a_file, draft.fields("arm"))):
        other = Doubt(f"{steps[0]!r} was taken for the step", "If it numbers repeats", {"step": [], "seed": steps})
        draft.doubt = draft.doubt or other


def _take_config(draft: Draft) -> None:
    """Of the fields that are steady within each run: those marked or named as config, and those that were swept."""
    # A training log's `lr` stays a metric, since it may be a schedule.
    is_plain_log = not draft.is_open("step") and draft.table.parents is None and not draft.fields(*RUN_ROLES)
    runs = grouping.combined(draft.groups(RUN_ROLES), draft.path_seeds)
    arms = draft.groups(ARM_ROLES, by_file=False)
    tasks = grouping.combined(np.zeros_like(arms), *map(draft.codes, draft.fields("task")))
    has_runs = not draft.is_examples or draft.fields("seed")
    unfit = draft.fields(*(role for role in FIELD_ROLES if role != "config"))
    in_sections = (name for name in draft.free if "/" in name and words.means(name.partition("/")[0], "of_config"))
    unfit += [name for name in in_sections if not draft.is_steady(name, runs)]
    for name in list(draft.free):
        section = name.partition("/")[0] if "/" in name else ""
        is_about_run = words.means(section, "of_run") and not words.is_score(name)
        is_marked = words.config_key(name) or words.means(section, "of_config") or is_about_run
        if not (is_marked or (has_runs and draft.may_label(name))) or not draft.is_steady(name, runs):
            continue
        if len(draft.texts(name)) > 1 and draft.is_steady(name, tasks):
            continue  # It goes with the task, and so parts no arm.
        # `epochs` that differ with the seed say when each run stopped.
        is_outcome = (is_length := words.means(name, "of_steps")) and not draft.is_steady(name, arms)
        is_setting = words.is_setting(name) or (is_length and words.is_known(name) and draft.is_open("step"))
        if words.means(section, "of_config"):
            is_whole_section = not any(other.startswith(f"{section}/") for other in unfit)
            draft.take("config", name, f"{section}/**" if is_whole_section else None)
        elif (is_marked and not words.means(name, "remark")) or (is_setting and not (is_plain_log or is_outcome)):
            draft.take("config", name)
        elif _is_swept(draft, name, runs, arms):
            is_arm = (
                not draft.table.holds_numbers(name) and draft.is_open("arm", "run") and draft.varies_in_a_file(name)
            )
            draft.take("arm" if is_arm else "config", name)


def _is_swept(draft: Draft, name: str, runs: Ints, arms: Ints) -> bool:
    """A number or a yes that a few seeds share by chance seldom comes in blocks, as a sweep's values do."""
    codes, runs, arms = (each[draft.codes(name) >= 0] for each in (draft.codes(name), runs, arms))
    if "." in name or "/" in name or not grouping.sorts_runs(codes, runs, arms) or draft.names_runs(name):
        return False
    # The first row of each run, arm by arm.
    rows = np.sort(grouping.first_rows(grouping.numbered(runs)))
    parts = grouping.combined(arms, codes)[rows[np.argsort(arms[rows], kind="stable")]]
    are_in_blocks = np.count_nonzero(np.diff(parts)) + 1 == grouping.count(parts)
    is_word = not draft.table.holds_numbers(name) and not _is_yes_or_no(draft, name)
    return is_word or words.means(name, "setting", "size") or (are_in_blocks and draft.measures != [name])
