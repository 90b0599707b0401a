"""Proposes how the contents of a family of tables or documents are read: their shape, their roles and their kind."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np

from warehouse.ingest import columns, limits
from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.content import Content
from warehouse.ingest.layouts.layout import BARE_KEYS, POSITION, Layout, Misfit
from warehouse.ingest.layouts.propose.columns import propose_columns
from warehouse.ingest.layouts.propose.draft import Draft
from warehouse.ingest.layouts.propose.evidence import Doubt, Family
from warehouse.ingest.layouts.propose.examples import are_examples, nested_answers
from warehouse.ingest.layouts.propose.keys import propose_rows
from warehouse.ingest.layouts.propose.kind import propose_kind
from warehouse.ingest.layouts.propose.known_fields import take_known_fields
from warehouse.ingest.layouts.propose.other_fields import take_other_fields
from warehouse.ingest.layouts.propose.values import counts_up, is_number
from warehouse.ingest.layouts.reshape import from_records, needs_walk, require_fields, table_of
from warehouse.ingest.layouts.table import Table
from warehouse.ingest.parsing.frame import Frame, FrameBuilder, Ints

_RECORDS_JUDGED, _EXAMPLES_JUDGED = 200, 5000
_OF_A_PLAIN_LOG = {"step", "time", "planned", "ignore"}


@dataclass
class Proposal:
    """Attributes:
    layout: What was stated, with all that it left open. Its kind is `skip` if the files hold no results.
    is_final: Whether no sibling could change it.
    obstacle: Why files that look like results are skipped.
    table: For a family of one, its table under this layout.
    is_own: Whether it was proposed from the one file alone.
    """

    layout: Layout
    doubt: Doubt | None = None
    is_final: bool = False
    obstacle: str | None = None
    table: Table | None = None
    is_own: bool = True


def propose(family: Family) -> Proposal:
    draft = _shaped(family)
    require_fields(family.stated, draft.table.names)
    take_known_fields(draft)
    take_other_fields(draft)
    kind, obstacle = propose_kind(draft)
    layout = {key: value for key, value in draft.layout.items() if value and key not in ("holes", "names_file")}
    is_plain_log = layout.keys() <= {*family.stated, *_OF_A_PLAIN_LOG} and draft.table.parents is None
    is_final = (
        is_plain_log and bool(draft.fields("step")) and not any(_may_be_swept(draft, name) for name in draft.free)
    )
    is_reusable = len(family.members) == 1 and "columns" not in layout
    return Proposal(layout | {"kind": kind}, draft.doubt, is_final, obstacle, draft.table if is_reusable else None)


def _may_be_swept(draft: Draft, name: str) -> bool:
    """A text, or a number that never changes, may turn out to sort the seeds of its arm."""
    if not draft.table.holds_numbers(name):
        return True
    values = draft.table.numbers(name).values
    return len(values) > 1 and values[0] == values[-1] and bool((values == values[0]).all()) and draft.may_label(name)


def _shaped(family: Family) -> Draft:
    """The files as one table. Only a shape that was stated can fail to fit: one that was proposed is dropped."""
    layout, doubt = _propose_shape(family)
    try:
        table, files = _end_to_end(family, layout)
    except Misfit:
        layout, doubt = family.stated, None
        table, files = _end_to_end(family, layout)
    if not {"columns", "sql"} & layout.keys():
        more, other_doubt = propose_columns(table, family, layout)
        with suppress(Misfit):
            if more:
                merged = _merged(layout, more)
                table, files = _end_to_end(family, merged)
                layout = merged
            doubt = doubt or other_doubt
    draft = Draft(table, files, family, layout)
    draft.doubt = doubt
    return draft


def _propose_shape(family: Family) -> tuple[Layout, Doubt | None]:
    stated, first = family.stated, family.members[0].content
    if stated.keys() & {"rows", "zip", "sql"}:
        return stated, None
    if _is_list_of_examples(first, stated):
        return stated | {"kind": "examples"} | ({} if "kind" in stated else nested_answers(first.first_records)), None
    if first.syntax != "object" and not _has_nested_rows(first):
        return stated, None
    documents = [_document(member.content) for member in family.members]
    shape, doubt = propose_rows(family, documents)
    if stated.get("kind") == "examples" and "examples" in shape:
        return stated | {"rows": [f"{name}/*" for name in shape["examples"]]}, None
    if stated.get("holes", {}).keys() >= {"arm", "seed"} and "rows" in shape:
        # The path says that the file is one run, so what lies side by side in it is no arms.
        shape["rows"] = [text.replace("{arm}", "{task}") for text in shape["rows"]]
    # `step = "position"` has now become a hole.
    answered = [role for role in ("seed", "step") if stated.get(role) in ([POSITION], [BARE_KEYS]) and "rows" in shape]
    return _merged({key: value for key, value in stated.items() if key not in answered}, shape), doubt


def _is_list_of_examples(content: Content, stated: Layout) -> bool:
    if content.syntax == "object" and not isinstance(content.document, list):
        return False
    if "kind" in stated or "question" in stated:
        return stated.get("kind", "examples") == "examples"
    return not stated.keys() & {"step", "value", "metric"} and are_examples(content.first_records)


def _has_nested_rows(content: Content) -> bool:
    """The objects within a training log's lines only give longer names to its metrics."""
    rows = content.first_records if content.syntax in ("json", "jsonl") else []
    steps = (row.get(key) for row in rows for key in (*columns.training_step_keys(row), columns.WANDB_STEP))
    counts = [row.get(columns.step_key(row) or "") for row in rows]
    is_log = any(map(is_number, steps)) or (counts_up(counts) and len(set(counts)) == len(counts) > 2)
    return not is_log and any(isinstance(cell, list | dict) for row in rows for cell in row.values())


def _document(content: Content) -> object:
    if content.syntax == "object":
        return content.document
    return [item for _, item in islice(content.stream(Frame()), _RECORDS_JUDGED)]


def _merged(layout: Layout, more: Layout) -> Layout:
    """What was stated stands, and lists of config and of ignored fields add up."""
    added = {key: [*layout[key], *more[key]] for key in ("config", "ignore") if key in layout and key in more}
    return more | layout | added


def _end_to_end(family: Family, layout: Layout) -> tuple[Table, Ints]:
    """The tables of the members that the layout fits as one, and the member that each row is from."""
    tables = {}
    for number, member in enumerate(family.members):
        try:
            tables[number] = _sample(member.content, layout)
        except Misfit:
            if not tables and member is family.members[-1]:
                raise
    files = np.repeat(np.array(list(tables), np.int64), [len(table) for table in tables.values()])
    if len(tables) == 1:
        return next(iter(tables.values())), files
    builder, parents = FrameBuilder(lambda _: False), []
    for table in tables.values():
        rows = builder.new_rows(table.lines)
        parents.append(rows if table.parents is None else rows[table.parents])
        builder.frame.delimiter, builder.frame.stated_mark = table.frame.delimiter, table.frame.stated_mark
        for name in table.names:
            builder.add_column(name, table.frame.columns[name], rows)
    is_nested = any(table.parents is not None for table in tables.values())
    return Table(builder.finish(), np.concatenate(parents) if is_nested else None), files


def _sample(content: Content, layout: Layout) -> Table:
    if "columns" in layout:
        # A column that is named as a step or a seed is one, whatever hole its name would fit.
        names = table_of(content, {key: value for key, value in layout.items() if key not in ("columns", "sql")}).names
        known = [name for name in names if words.is_known(name) and not words.means(name, "value")]
        return table_of(content, _merged(layout, {"ignore": known}))
    is_long_list = layout.get("kind") == "examples" and content.read_items and content.size > limits.KEPT_TEXT_BYTES
    if is_long_list and not needs_walk(content, layout) and "sql" not in layout:
        return from_records(islice(content.stream(Frame()), _EXAMPLES_JUDGED), content)
    return table_of(content, layout)
