"""Finds the table in a JSON, JSONL or YAML file. Plain rows are read as they come; any other shape is walked."""

import re
from collections.abc import Callable
from itertools import islice
from typing import Any

from warehouse.ingest import remedies
from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.parsing import documents, json_rows, pasted
from warehouse.ingest.parsing.blocks import with_lf
from warehouse.ingest.parsing.frame import Frame, FrameBuilder, Problem
from warehouse.ingest.parsing.json_text import TOO_DEEP, TooDeepError, loads
from warehouse.ingest.parsing.table_file import SAMPLE_ROWS, Syntax, TableFile
from warehouse.ingest.readers import columns
from warehouse.ingest.readers.tables import arrays, vocabulary
from warehouse.ingest.readers.tables.document_rows import DocumentRows
from warehouse.ingest.readers.tables.examples import are_examples
from warehouse.ingest.readers.tables.walker import KEYS, POSITION, Walker
from warehouse.ingest.source import Source
from warehouse.ingest.spellings import REPEAT, SEED

Items = Callable[[Frame], json_rows.Numbered]

_ARRAY_START = re.compile(r"(?:\s*(?://|```).*\n)*\s*\[(?=\s*\{)")
_WRAPPED_ARRAY_START = re.compile(r'\s*\{\s*"\w{1,40}"\s*:\s*\[(?=\s*\{)')
_NUMBERS_START = re.compile(r"\s*\[[\s\[]*-?\d[\d.e+-]*\s*,")
_OBJECT_LINE = re.compile(r'^[ \t]*\{\s*"', re.MULTILINE)
_COLUMNS_START = re.compile(r'\s*\{\s*"[^"\n]{1,300}"\s*:\s*(?:\[|\{\s*"\d+"\s*:)')
_ENDS_IN_A_REPEAT = re.compile(f"{REPEAT.pattern}$", REPEAT.flags)
_YAML_FRACTION = re.compile(r"[:-] +-?\d+\.\d")


class Document(TableFile):
    """A walked document as a table. Its rows are numbered, since a parsed document has no lines.

    Attributes:
        keys: Those of its top level.
        example_lists: The lists of examples in it, each with its key.
    """

    def __init__(self, value: Any, source: Source, problems: list[Problem] | None = None) -> None:
        super().__init__("object", self._fill)
        seed, step = (name if isinstance(name := source.columns.get(role), str) else None for role in ("seed", "step"))
        self._walker = walker = Walker(seed, step)
        self._problems, self._path = problems or [], source.path
        root = walker.walk(value, source.name.rpartition(".")[0], has_seed_in_path(source))
        mapped = [name for given in source.columns.values() for name in (given if isinstance(given, list) else [given])]
        self.rows = DocumentRows(root, [str(name) for name in mapped])
        self.keys = [str(key) for key in value] if isinstance(value, dict) else []
        self.example_lists, self.unread_array = walker.example_lists, walker.unread_array
        self.is_by_task = walker.is_by_task
        self.has_several_rows = sum(self.rows.has_results) > 1
        self.names = {str(name): None for row in self.rows.rows for name in row}

    def remedy_for_arrays(self) -> str:
        if self._walker.may_be_seeds:
            return remedies.setting(
                "If they run over seeds (for a curve, write step for seed)", self._path, seed=POSITION
            )
        return remedies.setting("If they are curves (for seeds, write seed for step)", self._path, step=POSITION)

    def _fill(self, builder: FrameBuilder) -> None:
        for problem in self._problems:
            builder.frame.report(*problem)
        if (key := self._walker.numbered_key) and any(f"{key}/" in name for name in self.names):
            remedy = remedies.setting("If they are seeds (for steps, write step for seed)", self._path, seed=KEYS)
            builder.frame.report(f"keys such as {key!r} were read as part of metrics' names", None, remedy)
        if (key := self.unread_array) and vocabulary.is_metric(key):
            cause = f"the array {key!r} was not read: nothing says whether it runs over steps, seeds or examples"
            builder.frame.report(cause, None, self.remedy_for_arrays())
        if self.rows.left_out:
            cause = f"the rows under {self.rows.left_out[0]!r} were left out: they lie beside runs, and state no seed"
            builder.frame.report(cause, None, "Nothing is lost if they were worked out from the runs.")
        if self.rows.has_guessed_seeds:
            cause = "its arrays were taken to have a value for each seed; it lists no seeds, so they count from 0"
            builder.frame.report(cause, None, remedies.setting("If they are curves", self._path, step=POSITION))
        json_rows.add_items(enumerate(self.rows.rows, 1), builder)


def has_seed_in_path(source: Source) -> bool:
    """Whether the file, or a folder just above it, is named for one seed."""
    parts = [*source.path.split("/")[-3:-1], source.name.rpartition(".")[0]]
    return any(SEED.search(part) or _ENDS_IN_A_REPEAT.search(part) for part in parts)


def open_json(source: Source, start: str) -> TableFile | None:
    """The table in a source whose text starts so, if that is JSON."""
    try:
        return _open_json(source, start)
    except (TooDeepError, RecursionError):
        source.obstacle = f"it is {TOO_DEEP}"
    except UnreadableError as error:
        source.obstacle = str(error)
    return None


def open_yaml(source: Source) -> TableFile | None:
    if not _YAML_FRACTION.search(source.head_text):
        return None
    try:
        value = source.shared(documents.document)
        return Document(value, source) if isinstance(value, dict | list) else None
    except (UnreadableError, TooDeepError, RecursionError):
        return None  # most YAML that does not parse is a template, and none of it is results


def _open_json(source: Source, start: str) -> TableFile | None:
    is_piped = (head := pasted.unpiped(start)) is not start

    def whole() -> str:
        return pasted.unpiped(with_lf(source.read_text()).lstrip("\0"))

    def over_items(place: int) -> TableFile | None:
        def items(frame: Frame) -> json_rows.Numbered:
            return json_rows.array_items(whole(), place, frame)

        # The first item may be longer than the head.
        sample = _sample(json_rows.array_items(head, place, Frame())) or _sample(items(Frame()))
        return _records(source, "json", sample, items)

    array = _ARRAY_START.match(head)
    if not (array or _OBJECT_LINE.search(head, 0, 4096) or (_NUMBERS_START.match(head) and ".json" in source.name)):
        return None
    lines = [line.strip() for line in head.lstrip().split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS] if line.strip()]
    if _is_an_object_a_line(lines, source.name):
        seen = Frame()
        sample = _sample(json_rows.block_lines(1, "\n".join(lines).encode(), seen))
        if any(TOO_DEEP in problem.cause for problem in seen.problems):
            source.obstacle = f"it is {TOO_DEEP}"
        if is_piped:
            return _records(source, "jsonl", sample, lambda frame: json_rows.block_lines(1, whole().encode(), frame))
        sample = sample or _sample(json_rows.file_lines(source, Frame()))
        return _records(source, "jsonl", sample, lambda frame: json_rows.file_lines(source, frame))
    if array:
        return over_items(array.end())
    if not head.lstrip().startswith(("{", "[")):
        return None
    text, wrapped = whole(), _WRAPPED_ARRAY_START.match(head)
    try:
        value = loads(text)
    except TooDeepError:
        raise
    except ValueError:
        if wrapped or "}\n{" in text:
            return over_items(wrapped.end() if wrapped and "}\n{" not in text else 0)
        if ".json" in source.name:
            source.obstacle = "it is cut, or is not valid JSON"
        return None
    if wrapped and len(value) == 1 and not _hold_rows(_sample(enumerate(*value.values()))):
        return over_items(wrapped.end())
    if (rows := json_rows.document_rows(value)) and _is_by_column(value, source):
        return _records(source, "json", rows[:SAMPLE_ROWS], lambda _: enumerate(rows, 1))
    return Document(value, source)


def _is_by_column(value: dict[str, Any], source: Source) -> bool:
    """Arrays side by side are plain columns, unless one lists the seeds or counts under a name such as `xs`."""
    if {source.columns.get("seed"), source.columns.get("step")} & {POSITION, KEYS} or arrays.listed_seeds(value):
        return False
    if arrays.are_scores_by_task(value) or arrays.are_scores_by_arm(value):
        return False
    lists = {name: items for name, items in value.items() if isinstance(items, list)}
    has_own_counter = arrays.curves(lists, "step", None)[0] and columns.step_key(lists) is None
    return not has_own_counter


def _is_an_object_a_line(lines: list[str], name: str) -> bool:
    if (
        lines[0] == "{"
        or lines[0].endswith("[")
        or any(line.startswith(("[{", "[ {")) or line == "[" for line in lines)
    ):
        return False
    if len(lines) == 1:
        return name.lower().endswith("jsonl") or (
            not name.lower().endswith(".json") and not _COLUMNS_START.match(lines[0])
        )
    n_objects = sum(line.startswith("{") and line.removesuffix(",").endswith("}") for line in lines)
    return n_objects * 2 >= max(1, len(lines) - 1)


def _sample(items: json_rows.Numbered) -> list[dict[str, Any]]:
    return [item for _, item in islice(items, SAMPLE_ROWS) if isinstance(item, dict)]


def _hold_rows(sample: list[dict[str, Any]]) -> bool:
    """Whether records have curves or runs inside them. A log's rows are left as they are, whatever they hold."""
    if not sample or any(columns.training_step_keys(row) or columns.WANDB_STEP in row for row in sample):
        return False
    return not are_examples(sample) and any(Walker().walk(row).holds_rows for row in sample[:3])


def _records(source: Source, syntax: Syntax, sample: list[dict[str, Any]], items: Items) -> TableFile | None:
    if not sample:
        return None
    is_by_position = POSITION in (source.columns.get("step"), source.columns.get("seed"))
    has_arrays = any(isinstance(cell, list | dict) for record in sample for cell in record.values())
    if (is_by_position and has_arrays) or _hold_rows(sample):
        frame = Frame()
        records = [item for _, item in items(frame) if isinstance(item, dict)]
        return Document(records, source, frame.problems)
    # verl's file logger keeps a step's metrics under `data`, which is no part of their names.
    is_wrapped = any(record.keys() == {"step", "data"} and isinstance(record["data"], dict) for record in sample)
    if is_wrapped:
        sample = [{"step": 0, **record["data"]} for record in sample if isinstance(record.get("data"), dict)]

    def fill(builder: FrameBuilder) -> None:
        json_rows.add_items(items(builder.frame), builder, "data" if is_wrapped else None)

    return TableFile(syntax, fill).seeing(record.items() for record in sample)
