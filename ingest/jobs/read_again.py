"""Proposes a layout for one family from its landed cells, and lands again each file that was read by another."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from math import ceil
from typing import Any

from warehouse.ingest import limits
from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.facts import Facts
from warehouse.ingest.jobs.history import earlier_corrections, with_corrections
from warehouse.ingest.jobs.job import Landing
from warehouse.ingest.lake.files import LakeFiles
from warehouse.ingest.lake.manifest import Load, Manifest
from warehouse.ingest.lake.reading import Reading
from warehouse.ingest.layouts.content import Content
from warehouse.ingest.layouts.layout import Layout, Misfit, digest_of
from warehouse.ingest.layouts.propose.contents import Proposal
from warehouse.ingest.readers.console import land_text
from warehouse.ingest.readers.home_made import cells
from warehouse.ingest.readers.home_made.landing import Choice, land_content, propose_alone, propose_for

_MOST_FILES, _MOST_BYTES = 200, 16 * limits.MIB


def read_family(
    members: list[tuple[Load, Layout]], manifest: Manifest, is_preview: bool
) -> Iterator[tuple[int, Landing]]:
    """Yields the new landings, each with its member's place."""

    def content_of(place: int) -> Content:
        load, stated = members[place]
        return cells.restore(Reading(manifest.lake, load), stated)

    shared = _propose(members, cache(content_of)) if len(members) > 1 else None
    for place, (load, stated) in enumerate(list(members)):
        if _is_up_to_date(load["reading"], stated, shared):
            continue
        if "size_read_whole" in load:
            # Its cells lack its last lines, so its next look reads the whole file.
            yield place, Landing({**load, "size_read_whole": 0})
            continue
        # A file that its family's layout does not fit is read by one of its own.
        for proposal in [shared, None] if shared else [None]:
            facts = Facts(manifest.new_id(), LakeFiles(manifest.lake), load.get("has_text", True), is_preview)
            try:
                landing = _land(content_of(place), proposal, stated, load, facts)
                break
            except UnreadableError as error:
                facts.files.discard()
                landing = Landing({**load, "status": "failed", "cause": str(error)})
        yield place, landing


def _propose(members: list[tuple[Load, Layout]], content_of: Callable[[int], Content]) -> Proposal | None:
    """From stretches of neighbours all through the family, so that the sample has several arms and several seeds."""
    size = sum(load["size"] for load, _ in members)
    n_wanted = max(4, min(_MOST_FILES, len(members) * _MOST_BYTES // max(size, 1)))
    every = ceil(len(members) / n_wanted)
    places = [place for place in range(len(members)) if place // 2 % every == 0]
    try:
        proposal = propose_for([content_of(place) for place in places], members[0][1])
    except Misfit:
        return None
    return None if proposal.layout["kind"] == "skip" else replace(proposal, is_final=False, is_own=False)


def _is_up_to_date(reading: dict[str, Any], stated: Layout, shared: Proposal | None) -> bool:
    if reading["stated"] != digest_of(stated):
        return False
    if shared is None:
        return bool(reading.get("is_own", True))
    return reading["layout"] == shared.layout and bool(reading.get("doubt")) == bool(shared.doubt)


def _land(content: Content, proposal: Proposal | None, stated: Layout, load: Load, facts: Facts) -> Landing:
    if content.syntax == "text":
        land_text(content, stated, facts)
    else:
        land_content(content, Choice(proposal) if proposal else propose_alone(content, stated), stated, facts)
    tables = with_corrections(facts.finish(), facts.load_id, list(earlier_corrections(Reading(facts.files.lake, load))))
    if "family" in facts.load["reading"].keys() & load["reading"].keys():
        facts.load["reading"]["family"] = load["reading"]["family"]  # Cells hold nested keys in another form.
    new = load.copy()
    new.setdefault("first_load_id", load["load_id"])
    new.update(facts.load)  # type: ignore[typeddict-item]
    new["load_id"], new["replaces"] = facts.load_id, [load["load_id"]]
    new["rows"], new["n_issues"], new["files"] = facts.n_bulk_rows, facts.n_issues, facts.files.close()
    return Landing(new, tables, points=facts.points)
