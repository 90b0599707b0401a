"""Proposes which parts of names are steps, and which are noise: attempts, and times and ids that name no arm."""

import re
from collections.abc import Iterable

from warehouse.ingest.groups import grouped
from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.name import ATTEMPT, Name, Span, numbers_in, steps_in, without_ids
from warehouse.ingest.layouts.naming.node import Node

_WRITTEN_BY_TOOLS = re.compile(
    r".*tfevents.*|(?:samples|details)_.+_\d{4}-\d\d-\d\dT.*|results_\d{4}-.*", re.IGNORECASE
)
_NEVER_A_SETTING = ("time", "date", "hash", "id")

# What else names a run below a node, and its seed.
Run = tuple[tuple[str | None, ...], int]


def mark_steps_and_noise(root: Node) -> None:
    nodes = list(root.below())
    above_seeds = {above for node in nodes if node.seed for above in node.chain[:-1]}
    for node in nodes:
        if node.is_file and _WRITTEN_BY_TOOLS.fullmatch(node.name.text):
            node.name.mark(Span(0, len(node.name.text), "noise"))
        else:
            _mark_step(node, node in above_seeds)
            _mark_attempts(node)
    _mark_fields([root])


def _is_after_seed(node: Node, start: int) -> bool:
    return node.seed.start < start if node.seed else node.seed_node is not None


def _mark_step(node: Node, is_above_a_seed: bool) -> None:
    """`step100` or `epoch3` may as well say how long an arm was trained."""
    name = node.name
    for span, is_loose in list(steps_in(name.text))[-1:]:
        is_alone = words.only(f"{name.text[: span.start]} {name.text[span.end :]}", "container", "generic", "file")
        is_apart, is_after_seed = is_alone and not is_above_a_seed, _is_after_seed(node, span.start)
        are_scores = all(log.first_step is None for log in node.logs)
        n_signs = is_apart + is_after_seed + are_scores
        if n_signs > is_loose and name.is_free(span.start, span.end):
            name.mark(span)


def _mark_attempts(node: Node) -> None:
    for found in ATTEMPT.finditer(node.name.text):
        # Processes are ranked from 0, so `rank8` with no `rank0` beside it is a setting.
        is_setting = "rank" in found[0].lower() and not (node.parent and node.parent.holds_rank_0)
        if not is_setting and _is_after_seed(node, found.start()) and node.name.is_free(*found.span()):
            node.name.mark(Span(*found.span(), "noise"))


def _mark_fields(parents: list[Node], n_like_folders: int = 0) -> None:
    """`parents` are one folder, but for their noise. `n_like_folders` beside it hold several names with fields."""
    children = [child for parent in parents for child in parent.children.values()]
    if parents[0].seed_node:
        _mark({node: [span for span in node.name.fields() if span.kind in _NEVER_A_SETTING] for node in children})
    else:
        _mark_numbers_of_jobs(children)
        kinds = grouped((node for node in children if node.name.fields()), lambda node: _stem(node, node.name.fields()))
        are_several_kinds = max(n_like_folders, sum(len(nodes) > 1 for nodes in kinds.values())) > 1
        for nodes in kinds.values():
            _judge(nodes, are_several_kinds)
    n_folders = sum(sum(bool(each.name.fields()) for each in child.children.values()) > 2 for child in children)
    for nodes in grouped(children, lambda node: (node.name.template(), node.name.rest)).values():
        if any(node.children for node in nodes):
            _mark_fields(nodes, n_folders)


def _mark_numbers_of_jobs(siblings: list[Node]) -> None:
    """`exp_1` to `exp_6` only count the jobs, if each has a config and a seed, and no two have the same of both."""
    counts: dict[Node, list[Span]] = {}
    for node in siblings:
        is_job = not node.seed and len(node.stated_seeds) == 1 and node.settings and not node.is_wordless
        for number in numbers_in(node.name.text)[-1:] if is_job else ():
            if number.says != "other" and node.name.is_free(number.start, number.end):
                counts[node] = [Span(number.start, number.end, "id")]
    for nodes in grouped(counts, lambda node: _stem(node, counts[node])).values():
        n_runs = len({(node.settings, *node.stated_seeds) for node in nodes})
        if n_runs == len(nodes) > len({node.settings for node in nodes}) > 1:
            _mark({node: counts[node] for node in nodes})
    # Made-up names, such as `misty-pond-1`, differ, while their configs fall into groups of several seeds.
    jobs = [node for node in counts if not node.name.spans]
    seeds = [set().union(*(n.stated_seeds for n in same)) for same in grouped(jobs, lambda n: n.settings).values()]
    do_differ = 4 * len({_stem(node, counts[node]) for node in jobs}) > 3 * len(jobs)
    if do_differ and len(seeds) > 1 and min(map(len, seeds)) > 1:
        _mark({node: [Span(0, len(node.name.text), "id")] for node in jobs})


def _judge(nodes: list[Node], are_several_kinds: bool) -> None:
    """Siblings differ only in times, ids and numbers. Those are noise if no seed then counts twice."""
    do_configs_differ = sum(len(node.settings) for node in nodes) == len(set().union(*(n.settings for n in nodes)))
    are_days = do_configs_differ and all(node.name.fields()[0].kind == "date" for node in nodes)
    if all(node.is_wordless and node.settings and (are_days or len(node.stated_seeds) == 1) for node in nodes):
        _mark({node: node.name.fields() for node in nodes})
        return
    runs = {node: _runs_below(node) for node in nodes}
    suspects = _suspects(runs)
    for alike in grouped(suspects, lambda node: _stem(node, suspects[node])).values():
        fields = {node: suspects[node] for node in alike}
        kinds = {span.kind for spans in fields.values() for span in spans}
        n_runs, n_distinct = sum(len(runs[node]) for node in alike), len(set().union(*map(runs.__getitem__, alike)))
        are_at_ends = all(_is_after_seed(node, spans[0].start) for node, spans in fields.items())
        if not n_runs:
            are_repeats = kinds == {"hash"} or (kinds <= {"time", "id", "hash"} and are_several_kinds)
            if len(alike) > 1:
                _mark(fields, "{run}") if are_repeats else _doubt(alike, "split_seeds")
        elif "number" in kinds and not all(node.is_wordless and node.stated_seeds for node in alike):
            if n_runs == n_distinct > (1 if are_at_ends else 2):
                _mark(fields)
                _doubt(alike, "guessed_noise")
        elif n_runs == n_distinct or (are_at_ends and kinds <= {"time", "id"}) or _are_reruns(alike, runs, n_distinct):
            _mark(fields)
            _doubt(alike, "hidden_arms" if _fall_into_groups(fields, runs) else None)


def _suspects(runs: dict[Node, set[Run]]) -> dict[Node, list[Span]]:
    """The fields that may be noise. A number or an id that several seeds share is a setting."""
    suspects: dict[Node, list[Span]] = {}
    for spans in zip(*(node.name.fields() for node in runs), strict=False):
        span_of, kind = dict(zip(runs, spans, strict=True)), spans[0].kind
        by_text = grouped(runs, lambda node, span_of=span_of: node.name.text_of(span_of[node]))  # type: ignore[misc]
        varies = len(by_text) > 1
        is_shared = any(len({seed for node in same for _, seed in runs[node]}) > 1 for same in by_text.values())
        is_job = kind == "id" and not is_shared and all(_is_after_seed(node, span_of[node].start) for node in runs)
        is_runs_own = all(node.seed for node in runs) and (kind == "time" or is_job or (kind == "hash" and not varies))
        if is_runs_own or (varies and (kind in ("time", "date") or not is_shared)):
            for node, span in span_of.items():
                suspects.setdefault(node, []).append(span)
    return suspects


def _are_reruns(nodes: list[Node], runs: dict[Node, set[Run]], n_distinct: int) -> bool:
    """Each holds one run. A seed comes twice, but seldom, or with configs that will keep different runs apart."""
    is_one_each = n_distinct > 1 and all(len(runs[node]) < 2 for node in nodes)
    return is_one_each and (2 * n_distinct > len(nodes) or all(node.settings for node in nodes))


def _fall_into_groups(fields: dict[Node, list[Span]], runs: dict[Node, set[Run]]) -> bool:
    """Whether each time has several seeds, and some arm has seeds at several times."""
    by_text = grouped(fields, lambda node: tuple(map(node.name.text_of, fields[node])))
    groups = [set().union(*map(runs.__getitem__, nodes)) for nodes in by_text.values()]
    arms = [{arm for arm, _ in group} for group in groups]
    have_seeds = all(len({seed for _, seed in group}) > 1 for group in groups)
    return have_seeds and len(set().union(*arms)) < sum(map(len, arms))


def _runs_below(node: Node) -> set[Run]:
    runs = set()
    for leaf in (node, *node.below()):
        # A log may be named by a folder that holds other logs too.
        own_logs = set(leaf.logs).difference(*(child.logs for child in leaf.children.values()))
        seeded = leaf.seed_node
        between = leaf.chain[node.depth + 1 : seeded.depth + 1 if seeded else leaf.depth + (not leaf.is_file)]
        names = [without_ids(each.name.rest) for each in between if not each.is_generic()]
        for log in own_logs:
            if (seed := seeded.seed.value if seeded and seeded.seed else log.stated_seed) is not None:
                runs.add(((*names, log.arm if log.is_table_row else None), seed))
    return runs


def _stem(node: Node, fields: list[Span]) -> tuple[str, bool]:
    return Name(node.name.text, [*node.name.spans, *fields]).template(), node.is_file


def _mark(fields: dict[Node, list[Span]], hole: str = "*") -> None:
    for node, spans in fields.items():
        for span in spans:
            node.name.mark(span._replace(kind="noise", text=hole))


def _doubt(nodes: Iterable[Node], code: str | None) -> None:
    for node in nodes:
        node.doubt = node.doubt or code
