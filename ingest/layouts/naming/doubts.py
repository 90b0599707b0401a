"""The layout that each log was read by, and each near tie in it, with the runner-up."""

import shlex
from collections.abc import Iterator
from typing import TypedDict

from warehouse.ingest.layouts.layout import Layout, with_runner_up
from warehouse.ingest.layouts.name import Name, Span, numbers_in
from warehouse.ingest.layouts.naming.names import PATH, Named
from warehouse.ingest.layouts.naming.node import Node
from warehouse.ingest.layouts.naming.place import Place
from warehouse.ingest.layouts.naming.rules import Rule
from warehouse.ingest.layouts.template import literal

# By code: what was done, the note that travels with the numbers, and when to take the runner-up.
_TIES: dict[str, tuple[str, str | None, str]] = {
    "levels_swapped": (
        "several projects hold arms of the same names",
        None,
        "If the upper names are the arms, and the lower are tasks",
    ),
    "guessed_seed": (
        "the numbers in these names are taken for seeds",
        "the seed is guessed from the name",
        "If they are arms",
    ),
    "guessed_noise": (
        "each seed has its own number in its name, which is passed over",
        "each run has its own number in its name",
        "If it is a setting",
    ),
    "hidden_arms": (
        "runs are averaged, though they fall into groups by the times in their paths",
        "may be several arms, by the times in their paths",
        "If the groups are arms",
    ),
    "split_seeds": (
        "arms of one run each differ only in a number or an id",
        "may be one run of an arm",
        "If they are repeats of one arm",
    ),
}


class Doubt(TypedDict):
    code: str
    cause: str
    remedy: str
    note: str | None


def layout_of(each: Named) -> Layout:
    """What was stated or proposed for its path, with what was for its contents."""
    contents = dict(each.log.layout)
    if "trainer" in contents:
        contents = {}  # a built-in layout needs no saving
    if each.place.arms and not each.log.is_table_row:
        contents.pop("arm", None)
    if each.conditions:
        contents["config"] = [name for name in contents["config"] if name not in each.conditions]
        contents["task"] = [*each.conditions, *contents.get("task", [])]
    if contents.get("kind") == "runs":
        del contents["kind"]
    if each.side and each.log.kind != "config":
        contents = {"kind": "summary"}
    if rule := each.stated.rule:
        return {key: value for key, value in rule.layout.items() if key in ("path", "name", "under")} | contents
    return {"path": [literal(each.log.path) if each.side else each.place.template()]} | contents


def of_log(each: Named, has_found_task: bool) -> Iterator[Doubt]:
    if not each.side:
        yield from _near_ties(each)
    elif "[[layout]] matches" in each.side:
        remedy = "if it is one, add a layout for it"
        yield Doubt(code="summary_left_out", cause=each.side, remedy=remedy, note=None)
    elif "[[layout]] says" not in each.side:
        names = ["--project", each.project, "--arm", each.arm]
        remedy = f"if it is one, run: {shlex.join(['warehouse', 'ingest', each.log.path, *names])}"
        yield Doubt(code="summary_left_out", cause=each.side, remedy=remedy, note=None)
    if has_found_task:
        cause = "several files of each run give the same metrics, so a metric's name starts with its file's"
        remedy = "to choose that prefix, put {task} in a layout's path"
        yield Doubt(code="files_kept_apart", cause=cause, remedy=remedy, note=None)


def _near_ties(each: Named) -> Iterator[Doubt]:
    place, sources = each.place, each.sources

    def tie(code: str, cause: str, note: str | None, purpose: str, other: Layout) -> Doubt:
        used = layout_of(each)
        return Doubt(code=code, cause=cause, remedy=with_runner_up(purpose, used, used | other), note=note)

    if doubt := (each.log.reading or {}).get("doubt"):
        yield tie("guessed_layout", doubt[0], *doubt)
    for node in place.chain if PATH in (sources["arm"], sources.get("seed")) else ():
        if node.doubt and (node.doubt != "split_seeds" or node in place.arms):
            yield tie(node.doubt, *_TIES[node.doubt], {"path": [_other_path(place, node)]})
    if place.swapped and sources["project"] == sources["arm"] == PATH:
        path = place.template({place.swapped: "{arm}"} | dict.fromkeys(place.arms, "{task}"))
        yield tie("levels_swapped", *_TIES["levels_swapped"], {"path": [path]})


def _other_path(place: Place, node: Node) -> str:
    """The template in which a doubtful number or id has its other role."""
    used = node.name
    if node.doubt == "split_seeds":
        counts = (Span(number.start, number.end, "number") for number in numbers_in(used.text))
        last = (used.fields() or list(counts))[-1]
        spans = [*used.spans, last._replace(text="{seed}" if last.kind == "number" else "{run}")]
    else:
        spans = [span for span in used.spans if span.kind != ("seed" if node.doubt == "guessed_seed" else "noise")]
    node.name = Name(used.text, spans)
    path, node.name = place.template({node: "{arm}"}), used
    return path


def idle(rule: Rule) -> Doubt:
    text = (rule.layout.get("path") or rule.layout["name"])[0]
    subject = f"the pattern '{text}'" if rule.pattern_paths else f"the `path` of a [[layout]], '{text}',"
    remedy = "it must match whole folder or file names, as '{arm}_{seed}' or '{arm}/{seed}' may"
    return Doubt(code="idle_setting", cause=f"{subject} matches no file", remedy=remedy, note=None)
