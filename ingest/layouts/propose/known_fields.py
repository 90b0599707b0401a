"""Gives roles to the fields whose names are well known."""

from collections.abc import Iterable
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from warehouse.ingest import columns
from warehouse.ingest.columns import plain
from warehouse.ingest.layouts import grouping, words
from warehouse.ingest.layouts.name import count_from_one, look_like_seeds, read_alone
from warehouse.ingest.layouts.propose.draft import POINT_ROLES, Draft
from warehouse.ingest.layouts.propose.evidence import Doubt
from warehouse.ingest.layouts.propose.examples import sample_fields
from warehouse.ingest.layouts.steps import holds_steps, is_whole
from warehouse.ingest.words import is_timer

_MOST_RUNS, _MOST_SIZES = 10_000, 8


def take_known_fields(draft: Draft) -> None:
    _take_clocks_and_clutter(draft)
    _take_long_form(draft)
    labels = [name for name in draft.free if _is_label(draft, name)]
    found = {
        role: _find(draft, role, labels) for role in ("project", "seed", "trial", "arm", "algorithm", "model", "run")
    }
    if found["run"] and all(text.isdecimal() and len(text) < 7 for text in draft.texts(found["run"])):
        found["trial"], found["run"] = found["trial"] or found["run"], None
    if found["run"] and draft.is_examples and len(draft.texts(found["run"])) == len(draft.table) > 1:
        draft.take("ignore", found["run"])  # It numbers the examples.
        found["run"] = None
    if found["trial"] and _names_tasks(draft, found["trial"]):
        found["trial"] = None
    draft.offer("project", found["project"])
    # A path or an id that holds the seed names the run. A seed that is then the same on all rows is the evaluation's.
    texts = (name for name in draft.free if _is_text(draft, name) and not draft.is_examples)
    differ = (name for name in texts if draft.varies_in_a_file(name) or not draft.family.has_seed_in_path)
    if named := next(
        (name for name in differ if draft.holds_seeds(name) and len({*draft.seeds_in(name)} - {None}) > 1), None
    ):
        if found["seed"] and len(draft.texts(found["seed"])) == 1 and draft.is_open("seed"):
            draft.take("ignore", found["seed"])
            found["seed"] = None
        if not any(found[role] for role in ("seed", "arm", "algorithm", "model", "run")):
            found["run"] = named
    _take_seed(draft, found)
    _take_tasks(draft, labels)
    if draft.is_examples:
        ids = [name for name in draft.free if words.means(name, "question")]
        asked = words.find(draft.free, sample_fields("question")) or next(iter(ids), None)
        repeats = (name for name in draft.free if name != asked and words.means(name, "repeat"))
        draft.offer("repeat", next(repeats, None))
        draft.offer("question", asked or words.find(draft.free, sample_fields("prompt")))
    _take_arm(draft, found)
    _take_step(draft)
    _take_status(draft)
    _take_bookkeeping(draft)


def _is_text(draft: Draft, name: str) -> bool:
    return not (draft.table.holds_numbers(name) or draft.table.holds_structures(name))


def _names_tasks(draft: Draft, name: str) -> bool:
    """`split` may number the repeats, or say `train` and `test`, or how much of the data was used."""
    if not words.means(name, "task"):
        return False
    values = np.unique(draft.table.numbers(name).values).tolist() if draft.table.holds_only_numbers(name) else []
    return len(values) < 2 or not (count_from_one(values) or look_like_seeds(list(map(int, values))))


def _own_key(draft: Draft, name: str) -> str:
    """A field in a section such as `meta` counts by its own key. So does one in each row's own config."""
    section, _, key = name.partition("/")
    if key and words.means(section, "of_run"):
        return key
    return own if (own := words.config_key(name)) and draft.varies_in_a_file(name) else name


def _find(draft: Draft, meaning: str, among: Iterable[str]) -> str | None:
    """The field that is listed first for a meaning."""
    keys = {_own_key(draft, name): name for name in reversed(list(among))}
    return keys[key] if (key := words.find(keys, words.listed(meaning))) else None


def _is_label(draft: Draft, name: str) -> bool:
    """A metric may happen to be called `rep` or `language`."""
    if not words.is_known(_own_key(draft, name)) or draft.table.holds_structures(name):
        return False
    return not draft.table.holds_numbers(name) or plain(name) in ("arm", "seed") or not draft.is_measured(name)


def _take_clocks_and_clutter(draft: Draft) -> None:
    # W&B logs a table, an image or a histogram as an object with a `_type`, whose sizes are not metrics.
    media = [name.removesuffix("_type") for name in draft.free if name.endswith(("/_type", "._type"))]
    is_document = draft.family.members[0].content.syntax == "object"
    for name in sorted(draft.free, key=lambda name: not name.startswith("_")):
        *sections, _ = name.split("/")
        idle = [place for place, key in enumerate(sections, 1) if is_document and words.means(key, "of_nothing")]
        if start := next(filter(name.startswith, media), None):
            draft.take("ignore", name, f"{start}*")
        elif idle:
            draft.take("ignore", name, "/".join([*sections[: idle[0]], "**"]))
        elif columns.clock_of(name) or (plain(name) == "time" and _holds_dates(draft, name)):
            draft.take("time", name)


def _holds_dates(draft: Draft, name: str) -> bool:
    if draft.table.holds_numbers(name):
        return bool(draft.table.numbers(name).values.min(initial=2e9) > 1e9)
    return draft.texts(name)[0][:4].isdecimal()


def _take_long_form(draft: Draft) -> None:
    """`tag`, `key` and `name` are the metric only beside a field that is plainly its value."""
    value = next(iter(draft.fields("value")), None) or _find(draft, "value", draft.free)
    texts = [name for name in draft.free if _is_text(draft, name)]
    is_plain = value is not None and (plain(value) in ("value", "metric_value") or not draft.is_open("value"))
    metric = words.find(texts, words.listed("metric")[: None if is_plain else 2])
    if not metric and is_plain and (name := words.find(texts, ["name"])):
        metric = name if any(map(words.is_score, draft.texts(name))) else None
    draft.offer("metric", None if draft.is_examples else metric)
    draft.offer("value", value if draft.fields("metric") else None)


def _take_seed(draft: Draft, found: dict[str, str | None]) -> None:
    may_number_runs = not (draft.family.has_seed_in_path or draft.is_examples)
    # With no other seed, `data_seed` tells runs apart. `eval_seed` never does.
    named = (name for name in draft.free if plain(name).endswith("_seed") and not words.means(name, "held_out"))
    others = chain(named, (name for name in draft.free if _holds_customary_seeds(draft, name)))
    if not (seed := found["seed"] or ((found["trial"] or next(others, None)) if may_number_runs else None)):
        return
    # Among examples, a seed beside an arm is a run's. Alone it may be the sampler's.
    has_arm = found["arm"] or found["algorithm"] or found["model"] or not draft.is_open("arm")
    if draft.is_examples and not has_arm and draft.varies_in_a_file(seed):
        draft.offer("repeat", seed)
        if not draft.family.has_seed_in_path and 2 * len(draft.texts(seed)) <= len(draft.table):
            cause = f"{seed!r} was taken for the sampler's seed, so each file is one run"
            draft.doubt = Doubt(cause, "If it is the training seed", {"repeat": [], "seed": [seed]})
    elif draft.is_open("seed"):
        draft.take("seed", seed)
    elif found["seed"] and draft.is_steady(seed, draft.groups(["seed"])):
        draft.take("ignore", seed)


def _holds_customary_seeds(draft: Draft, name: str) -> bool:
    """A field of no known name, in which a few numbers such as 42 come equally often."""
    if not draft.table.holds_numbers(name) or words.is_known(name) or words.means(name, "score", "size", "setting"):
        return False
    if "/" in name or not draft.varies_in_a_file(name):  # Across files, it is as likely a count for each task.
        return False
    values = draft.table.numbers(name).values
    if not is_whole(values[:2]).all() or not 0 < len(values) <= _MOST_RUNS:
        return False
    distinct, counts = np.unique(values, return_counts=True)
    is_even = counts.min() == counts.max() > 1 and is_whole(distinct).all()
    return bool(is_even) and look_like_seeds(distinct.astype(int).tolist())


def _take_tasks(draft: Draft, labels: list[str]) -> None:
    is_stated = draft.in_path("task") or "task" in draft.family.stated or "{task}" in str(draft.family.stated)
    for name in [name for name in draft.free if name in labels or _holds_splits(draft, name)]:
        key = _own_key(draft, name)
        may_be_task = not draft.is_examples and (words.means(key, "task_if_varied") or _holds_splits(draft, name))
        is_task = words.means(key, "task") or (
            may_be_task and (len(draft.texts(name)) > 1 or not columns.step_key(draft.free))
        )
        is_answered = is_stated and draft.is_steady(name, draft.groups(["task"]))
        if is_task and not (is_answered or draft.holds_seeds(name)):
            draft.take("task", name)


def _holds_splits(draft: Draft, name: str) -> bool:
    """Whether it says `train` or `eval`, and is called `mode` or has the same score on rows of both."""
    if not _is_text(draft, name) or words.is_known(name):
        return False
    if 2 * sum(words.only(text, "task_name") for text in draft.texts(name)) < len(draft.texts(name)):
        return False
    scores = (draft.codes(name)[draft.table.numbers(score).rows] for score in filter(words.is_score, draft.measures))
    is_shared = words.share(draft.texts(name), "held_out") > 0 and any(len(np.unique(codes)) > 1 for codes in scores)
    return is_shared or (plain(name) == "mode" and words.share(draft.texts(name), "task_name") == 1)


def _take_arm(draft: Draft, found: dict[str, str | None]) -> None:
    """The first of the fields `variant`, `method`, `model` and `run` that varies and is shared by seeds is the arm."""
    arm, algorithm, model, run = (found[role] for role in ("arm", "algorithm", "model", "run"))
    varied = [name for name in (arm, algorithm, model, run) if name and len(draft.texts(name)) > 1]
    if draft.in_path("arm"):
        varied = list(filter(draft.varies_in_a_file, varied))
    names_runs = {name: (draft.holds_seeds if name in (arm, algorithm) else draft.names_runs)(name) for name in varied}
    arms = [name for name in varied if not names_runs[name] and (name != run or draft.fields("seed"))]
    if draft.family.has_arm_in_path:
        arms = [name for name in arms if name in (arm, algorithm) or draft.varies_in_a_file(name)]
    # A name such as `grpo_kl0.1_seed1` is the best, where no field that could be the arm tells the runs apart.
    if run and run in varied and draft.holds_seeds(run) and draft.varies_in_a_file(run):
        arms = [name for name in arms if _tells_as_much(draft, name, run)]
    elif run in arms and not _tells_as_much(draft, arms[0], str(run)) and draft.fields("seed"):
        arms = [str(run)]
    steady = [name for name in (arm, algorithm) if name and name not in varied and not draft.in_path("arm")]
    runs = [name for name in varied[::-1] if draft.varies_in_a_file(name)]
    if draft.is_one_run and run in runs and not any(words.means(text, "arm_name") for text in draft.texts(run)):
        # It names the parts of that run, or else its attempts.
        draft.take("ignore" if draft.is_of_one_job(str(run)) else "task", str(run))
        return
    if arms or (steady and not (runs and draft.holds_seeds(runs[0]))):
        draft.offer("arm", (arms or steady)[0])
        draft.offer("run", run if run in runs and not draft.fields("seed") else None)
    elif draft.is_open("arm"):
        draft.offer("run", next(iter(runs), None if draft.in_path("arm") else run))
    draft.offer("algorithm", None if draft.is_examples else algorithm)
    draft.offer("model", None if not model or draft.names_runs(model) else model)


def _tells_as_much(draft: Draft, arm: str, run: str) -> bool:
    seeds = [next((name.text_of(span) for span in name.spans), "") for name in map(read_alone, draft.texts(run))]
    in_names = np.unique([*seeds, ""], return_inverse=True)[1][draft.table.labels(run).codes]
    return draft.is_steady(run, grouping.combined(draft.groups(POINT_ROLES), draft.codes(arm), in_names))


def _take_step(draft: Draft) -> None:
    stated = draft.family.stated
    if stated.get("step") or draft.in_path("step") or ("rows" in stated and not draft.is_open("step")):
        return
    for name in [] if columns.training_step_keys(draft.free) or draft.is_examples else list(draft.free):
        # Runs on more data take more `steps`, and are no curve for that.
        sizes = np.unique(draft.table.numbers(name).values) if words.means(name, "data_size") else np.empty(0)
        if 1 < len(sizes) <= _MOST_SIZES and sizes[-1] >= 2 * sizes[0] and draft.is_replicated(name):
            draft.take("config", name)
    counters = [name for name in draft.free if columns.step_key([name]) and _may_be_steps(draft, name)]
    counters = [name for name in counters if columns.is_bookkeeping(name) or draft.runs_along(name)]
    steps = columns.training_step_keys(draft.free) or list(filter(None, [columns.step_key(counters)]))
    # Beside an `episode` that rises on every row, a `step` that goes up and down is each episode's length.
    if len(counters) > 1 and columns.WANDB_STEP not in counters and all(_wanders(draft, name) for name in steps):
        steps = [name for name in counters if (draft.moves(name) > 0).all()][:1] or steps
    for name in steps:
        draft.take("repeat" if _counts_evaluations(draft, name) else "step", name)
    planned = _find(draft, "planned", draft.table.names) if draft.fields("step") else None
    # A `total_steps` that rises on every row is a counter.
    if planned and ("/" in planned or len(draft.texts(planned)) <= max(1, len(draft.table) // 2)):
        draft.offer("planned", planned)


def _wanders(draft: Draft, name: str) -> bool:
    """Restarts set a step back now and then, but not on one row in five."""
    falls = draft.moves(name) < 0
    return bool(falls.sum() > max(2, len(falls) / 5))


def _may_be_steps(draft: Draft, name: str) -> bool:
    """A trainer logs its epoch as a fraction beside its metrics."""
    return holds_steps(draft.table, name) or (plain(name) != "epoch" and draft.table.holds_numbers(name))


def _counts_evaluations(draft: Draft, name: str) -> bool:
    """In `eval.csv`, episodes 0, 1, 2 measure one model again and again."""
    is_of_evaluation = plain(name) == "episode" and words.means(draft.family.file_name, "held_out")
    return is_of_evaluation and bool((np.diff(np.unique(draft.table.numbers(name).values)) == 1).all())


def _take_status(draft: Draft) -> None:
    """Only where failed runs have scores such as 0. Beside measured ones, `FAIL` may be a verdict on them."""
    if draft.is_examples or not draft.is_open("step"):
        return
    for name in [name for name in draft.free if words.means(name, "status")]:
        is_failed = draft.table.says_failed(name)
        measured = (other for other in draft.measures if draft.is_measured(other) and not is_timer(other))
        scores = map(draft.table.numbers, list(filter(words.is_score, draft.measures)) or measured)
        if is_failed.any() and all(_are_stand_ins(values[is_failed[rows]], values) for rows, values in scores):
            draft.offer("status", name)


def _are_stand_ins(some: NDArray[np.float64], column: NDArray[np.float64]) -> bool:
    """Such as 0, -1 or NaN, or 999 in a column of fractions."""
    some, column = some[np.isfinite(some)], column[np.isfinite(column)]
    return bool(is_whole(some).all() and ((some <= 0).all() or not is_whole(column).all()))


def _take_bookkeeping(draft: Draft) -> None:
    progress = ("progress/batch", *(["percentage"] if words.find(draft.free, ["remaining_time"]) else []))
    for name in [name for name in draft.free if columns.is_bookkeeping(name) or name in progress]:
        if not words.config_key(name) and draft.table.holds_numbers(name):
            draft.take("ignore", name)
