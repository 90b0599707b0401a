"""Proposes `rows` and `zip` for documents: chooses among their routes, and gives each level of keys a role."""

import re
from collections import defaultdict
from typing import Any

from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.layout import Layout
from warehouse.ingest.layouts.propose import values as look
from warehouse.ingest.layouts.propose.evidence import Doubt, Family
from warehouse.ingest.layouts.propose.route import Known, Level, Route
from warehouse.ingest.layouts.propose.routes import BASELINES, RouteFinder
from warehouse.ingest.layouts.propose.values import MOST_UNNAMED_SEEDS

# Where a route ends like this, its numbers get the same names as fields of the row above.
_NEEDLESS_END = re.compile(r"(?:\{seed\}|\*)/\{task\}$")


def propose_rows(family: Family, documents: list[Any]) -> tuple[Layout, Doubt | None]:
    finder = RouteFinder(family)
    routes = finder.routes(documents, "", Known(family.has_seed_in_path))
    # If some routes have seeds, the others only sum those up.
    seeded = [route for route in routes if route.has_seeds]
    routes = [route for route in seeded if not _sums_up(route)] or seeded or routes
    are_examples = bool(routes) and all(route.are_examples for route in routes)
    routes = [route for route in routes if route.are_examples == are_examples]
    arms, are_sure = _arm_levels(routes, family, documents[0])
    # Where some runs have an arm, so have all: `main/{arm}` beside `ablations/{arm}`.
    armless = [_above_seeds(route) for route in routes if arms and arms.isdisjoint(route.levels)]
    arms |= {levels[-1] for levels in armless if levels and _role_by_words(levels[-1]) in (None, "arm")}
    texts = [(_template(route, arms), route) for route in routes]
    has_arms = any("{arm}" in text for text, _ in texts)
    texts = [(text, route) for text, route in texts if _is_needed(text, route, has_arms)]
    layout: defaultdict[str, list[Any]] = defaultdict(list)
    for more in (*({"rows": [text]} | route.extra for text, route in texts), finder.beside):
        for key, values in more.items():
            for value in values:
                if value and value not in layout[key]:
                    layout[key].append(value)
    if layout["rows"] == ["*"]:
        layout["rows"] = []
    tie = next((route.doubt for _, route in texts if route.doubt), None if are_sure else ("arm", "task"))
    kind = {"kind": "examples"} if are_examples else {}
    return {key: values for key, values in layout.items() if values} | kind, tie and _doubt(layout["rows"], *tie)


def _sums_up(route: Route) -> bool:
    return any(isinstance(part, str) and words.means(part, "summary") for part in route.parts[: _seed_place(route)])


def _seed_place(route: Route) -> int | None:
    return next(
        (n for n, part in enumerate(route.parts) if isinstance(part, str) and re.search(r"\{seed|\*", part)), None
    )


def _doubt(rows: list[str], used: str, other: str) -> Doubt | None:
    hole = f"{{{used}}}"
    if not (text := next((text for text in rows if hole in text), None)):
        return None
    runner_up = {"rows": [text.replace(hole, f"{{{other}}}") for text in rows]}
    return Doubt(f"the keys or places at {hole} in {text!r} were taken for {used}s", f"If they are {other}s", runner_up)


def _arm_levels(routes: list[Route], family: Family, document: Any) -> tuple[set[Level], bool]:
    """The levels that are arms, by their words or for want of any other; and whether that is sure."""
    levels = [level for route in routes for level in route.levels]
    is_in_keys = any("{arm}" in str(route.parts) for route in routes if route.parts[-1:] != BASELINES)
    is_given = family.has_arm_in_path or look.states_arm(document) or is_in_keys
    by_words = {level for level in levels if _role_by_words(level) == "arm"}
    by_words |= {
        level for route in routes for level in _above_seeds(route) if all(map(words.gives_a_setting, level.keys))
    }
    if family.has_arm_in_path:  # `base` beside `finetuned` is one run before and after.
        by_words = {level for level in by_words if not any(words.means(key, "stage") for key in level.keys)}
    if is_given or by_words:
        return {level for level in by_words if words.means(level.above, "of_arms")} or by_words, True
    undecided = [level for level in levels if not _role_by_words(level)]
    undecided = [level for level in undecided if level.fields or len(level.keys) < MOST_UNNAMED_SEEDS]
    above_seeds = {level for route in routes for level in _above_seeds(route) if level in undecided}
    if above_seeds:
        return {level for level in above_seeds if level.fields} or above_seeds, True
    undecided = [level for level in undecided if words.share(level.fields, "arm_name") <= 0.5]
    has_seeds = family.has_seed_in_path or look.seed_of(document) or any(route.has_seeds for route in routes)
    if not undecided or not has_seeds or (isinstance(document, dict) and look.has_scores(document)):
        return set(), True
    best = max(undecided, key=lambda level: (sum(map(words.is_score, level.fields)), len(level.keys)))
    return {level for level in undecided if level.fields and not set(level.keys).isdisjoint(best.keys)}, False


def _above_seeds(route: Route) -> list[Level]:
    return Route(route.parts[: _seed_place(route)]).levels if route.has_seeds else []


def _role_by_words(level: Level) -> str | None:
    def most(meaning: str) -> bool:
        return 2 * sum(words.means(key, meaning) for key in level.keys) > len(level.keys)

    if words.means(level.above, "of_arms"):
        return "arm"
    if most("score") and words.share(level.fields, "score") < 0.5:
        return "metric"
    if any(words.means(key, "arm_name") for key in level.keys):
        return "arm"
    is_listed_by_task = words.means(level.above, "of_tasks") and not words.means(level.above, "of_seeds")
    return "task" if most("task_name") or is_listed_by_task or (most("of_steps") and level.fields) else None


def _template(route: Route, arms: set[Level]) -> str:
    """`{arm}/runs/*`. For bare numbers, `{metric}/{arm}/{seed}` in place of `acc/{arm}/{seed}`."""
    texts = [part if isinstance(part, str) else _hole(part, arms) for part in route.parts]
    if not route.is_bare:
        return "/".join(texts).replace("{metric}", "{task}")
    # Bare numbers take their name from the last key that can give one.
    naming = [
        place
        for place, text in enumerate(texts)
        if "{task}" in text or "{metric}" in text or ("{" not in text and words.is_score(text))
    ] or [place for place, text in enumerate(texts) if "value" in route.extra and not re.search("[{*]", text)]
    # Keys that are spelled out at the end name them as it is, but one such as `history` should be no part of the name.
    if naming and "{metric}" not in texts[naming[-1]] and (route.extra or len(texts) > 2 or "{" in texts[0]):
        is_prefixed = (
            len(texts) == 3 and "{" not in texts[0] + texts[1] and not words.means(texts[0], "of_steps", "wrapper")
        )
        texts[naming[-1]] = texts[naming[-1]] if is_prefixed else "{metric}"
    end = len(texts) - route.n_optional
    return "/".join(texts[:end]) + (f"[/{'/'.join(texts[end:])}]" if route.n_optional else "")


def _hole(level: Level, arms: set[Level]) -> str:
    """With an ending that all the keys share left out, if it only says that they are logs: `train_log`, `eval_log`."""
    role = "arm" if level in arms else "metric" if _role_by_words(level) == "metric" else "task"
    endings = (each for each in ("_log", "_logs", "_history") if all(key.endswith(each) for key in level.keys))
    return f"{{{role}}}{next(endings, '')}"


def _is_needed(text: str, route: Route, has_arms: bool) -> bool:
    if has_arms and "{arm}" not in text and not route.has_seeds:
        return False
    ends_at_tasks = text.endswith("{task}") and not route.has_seeds
    return "zip" in route.extra or not (ends_at_tasks or _NEEDLESS_END.search(text))
