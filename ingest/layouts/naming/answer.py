"""A named log as a row of the model `int_naming`."""

import re
from typing import Any

import orjson

from warehouse.ingest.layouts.name import SLASH_IN_NAME
from warehouse.ingest.layouts.naming import doubts
from warehouse.ingest.layouts.naming.names import CONFIG, ITSELF, YOURS, Named
from warehouse.ingest.layouts.naming.node import Node


def row_of(each: Named, stated_folder: Node | None, has_found_task: bool) -> dict[str, Any]:
    """`stated_folder` is the one that the log states as its run's, or the path of the model that it evaluates."""
    place, log, sources = each.place, each.log, each.sources
    folder = place.folder
    run_parts = _parts([node for node in place.chain if len(node.path) <= len(folder or log.path)])
    from_run = log.path.split("/")[place.run_nodes[0].depth if place.run_nodes else 1 :]
    yours = [role for role in ("project", "arm", "seed") if sources.get(role) == YOURS]
    return {
        "log_id": log.log_id,
        **{role: getattr(each, role) for role in ("project", "arm", "seed", "task", "step", "home", "side")},
        **{f"{role}_from": source for role, source in sources.items()},
        **{f"user_{role}": getattr(each, role) for role in yours},
        "repeat": each.repeat,
        "is_self_named": place.stated is not None
        or sources["arm"] == ITSELF
        or (place.is_unnamed and bool(log.settings)),
        **each.stated.claims(log, each.conditions),
        "is_in_own_folder": place.own is not None,
        "folder": folder,
        "folder_project": _last_name(place.uppers) if place.own else None,
        "last_folder": _last_name(place.names_above(None)),
        "above_project": _last_name(place.names_above(each.project_nodes[0])) if each.project_nodes else None,
        "parts": _parts((each.apart or place).chain),
        "run_parts": run_parts,
        "stated_parts": _parts((stated_folder.seed_node or stated_folder).chain) if stated_folder else [],
        "run_name": each.name_place.chain[-1].text.replace(SLASH_IN_NAME, "/")
        if each.name_place
        else next(reversed(run_parts), None),
        "path_from_run": re.sub(r"\.(gz|zstd?)$", "", "/".join(["", *from_run])),
        "own_names": _own_names(each),
        "layout": orjson.dumps(doubts.layout_of(each)).decode(),
        "holes": orjson.dumps(each.stated.holes or (place.holes() if has_found_task else each.proposed)).decode(),
        "doubts": list(doubts.of_log(each, has_found_task)),
    }


def _last_name(nodes: list[Node]) -> str | None:
    return nodes[-1].name.rest if nodes else None


def _parts(nodes: list[Node]) -> list[str]:
    """The names by which another log may refer to this place."""
    return [node.name.text for node in nodes if node.is_name or node.seed or node.is_mere_noise]


def _own_names(each: Named) -> list[str]:
    """The project and the arm that the run would have with no siblings. Its id is made of these."""
    place, is_project_given = each.place, each.sources["project"] in (YOURS, ITSELF)
    if each.sources["arm"] in (YOURS, ITSELF, CONFIG) or not place.arms:
        is_joined = len(place.projects) > place.project_width and not is_project_given
        return [each.project.rpartition("/")[2] if is_joined else each.project, each.arm]
    end = place.seed.depth if place.seed else len(place.chain)
    if place.arms[-1].depth > end:
        return [each.project, each.arm]
    *above, arm = [node.name.rest for node in place.chain[: end + 1] if node.is_name]
    return [each.project if is_project_given else "/".join(above[-place.project_width :]) or "default", arm]
