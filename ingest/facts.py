"""Collects what a reader states about one source, and turns it into the lake's tables."""

from collections import defaultdict
from itertools import accumulate, groupby
from typing import Any

import numpy as np
import pyarrow as pa

from warehouse.ingest import limits
from warehouse.ingest.lake import printed
from warehouse.ingest.lake.configs import flatten
from warehouse.ingest.lake.files import LakeFiles
from warehouse.ingest.lake.manifest import POINTS_PER_FILE
from warehouse.ingest.lake.points import LoadPoints, key_code, write_points
from warehouse.ingest.lake.schema import TABLES, Columns, Row, are_sure_to_fit, columns_of, from_columns, from_rows
from warehouse.ingest.lake.secrets import redact
from warehouse.ingest.lake.series import Block
from warehouse.ingest.log import Log

# A source with more points than this writes them itself.
_MOST_HANDED_BACK = 500_000
_ROWS_PER_BATCH = 1024
_STATED_BY_LOGS = TABLES["logs"].names[2:]
_STATED_OF_SERIES = ("log_number", "key", "stretch", "clock", "field", "higher_is_better")


class Facts:
    """Everything that one source states.

    Small tables and points go back to the caller, which bundles those of many sources in one file. Bulk data goes
    straight to the lake through `files`, and is seen by nobody until the caller commits it.

    Attributes:
        keeps_text: Whether the text of generations is wanted, or only their scores.
        has_text: Whether such text landed. None for a source that holds none.
        is_preview: Only names are wanted (a dry run), so a reader may skip bulk data.
        load: What the reader has to add to the source's line in the manifest.
        points, columns: After `finish`, those that are left for the caller to write.
    """

    def __init__(self, load_id: int, files: LakeFiles, keeps_text: bool = True, is_preview: bool = False) -> None:
        self.load_id = load_id
        self.files = files
        self.keeps_text, self.is_preview = keeps_text, is_preview
        self.load: dict[str, Any] = {}
        self.has_text: bool | None = None
        self.logs: list[Log] = []
        self.points: list[LoadPoints] = []
        self.n_issues = 0
        self.columns: dict[str, Columns] = {}
        self._rows: defaultdict[str, list[Row]] = defaultdict(list)
        self._tables: defaultdict[str, list[pa.Table]] = defaultdict(list)

    def add_log(self, log: Log) -> Log:
        self.logs.append(log)
        return log

    def add_row(self, table: str, **row: Any) -> None:
        """A row for one of the lake's small tables. The columns that it leaves out are null."""
        row["load_id"] = self.load_id
        self._rows[table].append(row)
        if len(self._rows[table]) == _ROWS_PER_BATCH:
            # In Arrow they take a tenth of the memory.
            self._tables[table].append(from_rows(table, self._rows.pop(table)))

    def add_table(self, name: str, table: pa.Table) -> None:
        """Rows for one of the lake's small tables, in its schema."""
        self._tables[name].append(table)

    def issue(self, cause: str, line: int | None = None, remedy: str | None = None) -> None:
        """Report a problem that costs part of the source, or that leaves its meaning in doubt."""
        self.n_issues += 1
        if self.n_issues <= limits.ISSUES_PER_SOURCE:
            # Redacted here already, since the terminal shows it too.
            self.add_row("issues", line=line, cause=redact(cause), remedy=remedy and redact(remedy))

    @property
    def n_bulk_rows(self) -> int:
        n_points = sum(each.values.size for each in self.points)
        return self.files.n_rows + n_points + sum(map(len, self._tables.get("bundled_tokens", ())))

    def finish(self, *, writes_points: bool = False, leaves_columns: bool = False) -> dict[str, pa.Table]:
        """Returns the small tables.

        Args:
            leaves_columns: Whether some may stay in `columns`. Those of many sources are converted at once far sooner.
        """
        if (unlisted := self.n_issues - limits.ISSUES_PER_SOURCE) > 0:
            self.add_row("issues", cause=f"{unlisted:,} more problems in this file are not listed")
        for number, log in enumerate(self.logs):
            self._add_log_rows(number, log)
        self._add_series(writes_points)
        self.columns |= {name: columns_of(name, rows) for name, rows in self._rows.items()}
        for name, columns in list(self.columns.items()):
            is_few = name not in self._tables and len(columns["load_id"]) < _ROWS_PER_BATCH
            if not (leaves_columns and is_few and are_sure_to_fit(name, columns)):
                self._tables[name].append(from_columns(name, self.columns.pop(name)))
        return {name: pa.concat_tables(parts) if parts[1:] else parts[0] for name, parts in self._tables.items()}

    def _add_log_rows(self, number: int, log: Log) -> None:
        self.add_row("logs", log_number=number, **{name: getattr(log, name) for name in _STATED_BY_LOGS})
        for key, (line, value) in log.config.items():
            fields = dict(flatten(printed.fields(value or "") or {}, f"{key}."))
            self.add_row("config", log_number=number, line=line, key=key, value=value)
            for field in filter(lambda field: field not in log.config, fields):
                self.add_row("config", log_number=number, line=line, key=field, value=fields[field], parsed_from=key)
        for (task, setting), value in log.evaluation_settings.items():
            self.add_row("evaluation_settings", log_number=number, task=task, setting=setting, value=value)
        for checkpoint in log.checkpoints:
            self.add_row("checkpoints", log_number=number, **checkpoint)
        for stage in log.stages:
            self.add_row("stages", log_number=number, **stage)

    def _add_series(self, writes_points: bool) -> None:
        blocks: list[Block] = []
        stated = []
        for number, log in enumerate(self.logs):
            for whole in log.points.series(log.is_append_order):
                blocks += whole.in_parts(POINTS_PER_FILE // len(whole.lines) or 1)
                field, is_higher, (keys, *_, stretch, clock) = log.fields.get, log.higher_is_better.get, whole
                stated += [(number, key, stretch, clock, field(key), is_higher(key)) for key in keys]
        if not stated:
            return
        columns: Columns = defaultdict(list, zip(_STATED_OF_SERIES, zip(*stated, strict=True), strict=True))
        # Series are numbered in order of log and key.
        numbers = np.argsort(sorted(range(len(stated)), key=[each[:2] for each in stated].__getitem__)).tolist()
        codes = list(map(key_code, columns["key"]))
        columns |= {"load_id": [self.load_id] * len(codes), "series_number": numbers, "key_code": codes}
        ids = zip(codes, numbers, strict=True)
        *starts, n_points = accumulate((len(block.keys) * len(block.lines) for block in blocks), initial=0)
        for _, in_file in groupby(zip(starts, blocks, strict=True), lambda each: each[0] // POINTS_PER_FILE):
            points = LoadPoints(self.load_id, ids, [block for _, block in in_file])
            for name, cells in points.described().items():
                columns[name] += cells
            if writes_points or n_points > _MOST_HANDED_BACK:
                write_points(self.files, points)
            else:
                self.points.append(points)
        self.columns["series"] = dict(columns)
