"""Lands a file's content by a layout, with the cells that another layout would need."""

from contextlib import suppress
from dataclasses import replace
from itertools import filterfalse
from typing import Any, NamedTuple

import xxhash

from warehouse.ingest import limits
from warehouse.ingest.facts import Facts
from warehouse.ingest.lake.secrets import redact
from warehouse.ingest.lake.series import NO_STEP
from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.content import Content
from warehouse.ingest.layouts.layout import POSITION, Layout, Misfit, digest_of, without_contents
from warehouse.ingest.layouts.naming.tree import members_of, study_folder
from warehouse.ingest.layouts.propose.contents import Proposal, propose
from warehouse.ingest.layouts.propose.evidence import Family
from warehouse.ingest.layouts.propose.examples import are_examples
from warehouse.ingest.layouts.reshape import missing_roles, needs_walk, table_of
from warehouse.ingest.layouts.runs import Runs
from warehouse.ingest.layouts.walk import Walk
from warehouse.ingest.log import Kind, Log
from warehouse.ingest.readers.home_made import cells
from warehouse.ingest.readers.home_made.examples import land_examples, land_listed


class Choice(NamedTuple):
    """How a file is to be read. With a `misfit`, that is without what was stated."""

    proposal: Proposal
    misfit: Misfit | None = None


def propose_for(contents: list[Content], stated: Layout) -> Proposal:
    return propose(Family(members_of(contents), {key: value for key, value in stated.items() if key != "line"}))


def propose_alone(content: Content, stated: Layout) -> Choice:
    """A layout for a whole folder need not fit every file in it. One that does not fit is read without it."""
    try:
        proposal = propose_for([content], stated)
    except Misfit as misfit:
        proposal = propose_for([content], without_contents(stated))
        if stated.get("names_file") and (proposal.layout["kind"] != "skip" or proposal.obstacle):
            raise
        return Choice(proposal, misfit)
    # A file whose own name has holes in a layout is wanted, whatever its fields are called.
    is_wanted = stated.keys() >= {"names_file", "holes"} and proposal.layout["kind"] == "skip"
    if is_wanted and proposal.table and any(map(proposal.table.holds_numbers, proposal.table.names)):
        kind = "examples" if are_examples(content.first_records) else "runs"
        return Choice(propose_for([content], {"kind": kind} | stated))
    return Choice(proposal)


def land_content(
    content: Content,
    choice: Choice,
    stated: Layout,
    facts: Facts,
    *,
    earlier: Layout | None = None,
    text: Content | None = None,
) -> None:
    """Args:
    earlier: The layout of what had landed from the file. It stands until the file's family is looked at again, so
        that the two readings can be compared.
    text: The log whose lines the content was picked from, if it was.
    """
    proposal = choice.proposal
    family = None if proposal.is_final else _family_of(content)
    if choice.misfit:
        facts.issue(f"{choice.misfit}, so it was read without it", remedy="Correct the layout, or narrow its `path`.")
    if earlier and not proposal.is_final and earlier.pop("family", None) == family and earlier != proposal.layout:
        with suppress(Misfit):
            proposal = replace(proposal, layout=earlier, table=table_of(content, earlier), is_own=False)
    layout = proposal.layout | {"holes": stated.get("holes", {})}
    reading: dict[str, Any] = {"layout": proposal.layout, "stated": digest_of(stated)}
    runs = None
    if layout["kind"] == "examples":
        facts.load["format"] = "examples"
        land_examples(content, layout, facts)
    elif layout["kind"] == "config":
        facts.load["format"] = "trainer_config"
        facts.add_log(Log("config")).add_config(next(iter(content.first_records), {}))
    elif layout["kind"] != "skip":
        runs = _land_runs(content, layout, stated, proposal, facts)
        reading["lacks"] = missing_roles(layout, runs.table.names)
    if text:
        reading["layout"] = proposal.layout | {"line": stated["line"]}
    elif not proposal.is_final:
        doubt = proposal.doubt and [redact(proposal.doubt.cause), *proposal.doubt[1:]]
        reading |= {"family": family, "doubt": doubt, "is_own": proposal.is_own}
    facts.load["reading"] = reading
    is_prose = text or layout["kind"] == "examples" or "examples" in layout
    if not is_prose or (content.size <= limits.KEPT_TEXT_BYTES and facts.keeps_text):
        cells.land(text or content, facts, None if text else runs)


def _land_runs(content: Content, layout: Layout, stated: Layout, proposal: Proposal, facts: Facts) -> Runs:
    has_lists = needs_walk(content, layout) and "examples" in layout and "sql" not in layout
    walk = Walk(content, layout) if has_lists else None
    runs = Runs(proposal.table or table_of(content, layout, walk), layout, stated)
    has_steps = bool((runs.steps.values != NO_STEP).any())
    # In one run's log, with an object a line, a step that goes back is a restart. In a table, order means nothing.
    is_as_written = content.syntax == "jsonl" and runs.table.parents is None and "sql" not in layout
    is_log = is_as_written and has_steps and runs.n_runs == 1 and not runs.fields["metric"]
    kind: Kind = "summary" if layout["kind"] == "summary" else "jsonl" if is_log else "table"
    facts.load |= {"format": "jsonl" if kind == "jsonl" else "table", "is_append_only": kind == "jsonl"}
    logs = runs.logs(facts, kind)
    if walk:
        land_listed(walk, runs, logs, facts)
    runs.land(facts, logs)
    is_numbered = runs.is_by_position or (has_steps and runs.table.has_places_as_steps)
    if is_numbered and POSITION not in stated.get("step", []) and "rows" not in stated:
        for log in logs.values():
            log.step_basis = "row_order"
    return runs


def _family_of(content: Content) -> str:
    """Files are one family if they lie equally deep in one study, and have the same first keys."""
    names = content.table.names if content.read_items is None else list(next(iter(content.first_records), {}))
    skeleton = sorted({"".join(filterfalse(str.isdigit, str(name))) for name in names})
    # One `history` may be a list of rows, and another an object of columns.
    first = content.document if content.syntax == "object" and isinstance(content.document, dict) else {}
    are_objects = [isinstance(cell, dict) for key, cell in first.items() if words.means(key, "curve")]
    traits = [study_folder(content.path), content.path.count("/"), content.syntax, skeleton, *are_objects]
    return xxhash.xxh3_64_hexdigest(ascii(traits).encode())
