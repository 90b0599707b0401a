"""Collects what a reader states about one source, and turns it into the lake's tables."""

from collections import defaultdict
from itertools import islice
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
from warehouse.ingest.lake.series import Block, extent
from warehouse.ingest.log import Log

# A source with more points than this writes them itself.
_MOST_HANDED_BACK = 500_000
_ROWS_PER_BATCH = 1024
_STATED_BY_LOGS = TABLES["logs"].names[2:]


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
        """Rows for one of the lake's small tables, with every column of its schema."""
        schema = TABLES[name]
        # A cast imports pyarrow.compute, which takes longer than most sources do.
        self._tables[name].append(table if table.schema == schema else table.select(schema.names).cast(schema))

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
        described: defaultdict[str, list[Any]] = defaultdict(list)
        n_held = 0
        for log_number, log in ((number, log) for number, log in enumerate(self.logs) if log.points):
            whole = log.points.series(log.is_append_order)
            blocks = [part for block in whole for part in block.in_parts(POINTS_PER_FILE // len(block.lines) or 1)]
            # A log's series are numbered in order of key.
            keys = [key for block in blocks for key in block.keys]
            ranks = np.argsort(sorted(range(len(keys)), key=keys.__getitem__))
            numbers = iter((ranks + len(described["key"])).tolist())
            for block in blocks:
                own = list(islice(numbers, len(block.keys))), list(map(key_code, block.keys))
                points = LoadPoints(self.load_id, *own, block.lines, block.steps, np.array(block.values, np.float64))
                for name, cells in _series_columns(block, points, log_number, log).items():
                    described[name] += cells
                self.points.append(points)
                if (n_held := n_held + points.values.size) >= POINTS_PER_FILE:
                    write_points(self.files, self.points)
                    self.points, n_held, writes_points = [], 0, True
        if described["key"]:
            self.columns["series"] = dict(described)
        if writes_points or n_held > _MOST_HANDED_BACK:
            write_points(self.files, self.points)
            self.points = []


def _series_columns(block: Block, points: LoadPoints, log_number: int, log: Log) -> dict[str, list[Any]]:
    shared = {"load_id": points.load_id, "log_number": log_number, "stretch": block.stretch, "clock": block.clock}
    values = points.values
    return {name: [cell] * len(values) for name, cell in (shared | extent(block.lines, block.steps)).items()} | {
        "series_number": points.series_numbers,
        "key": list(block.keys),
        "key_code": points.key_codes,
        "field": list(map(log.fields.get, block.keys)),
        "higher_is_better": list(map(log.higher_is_better.get, block.keys)),
        "first_value": values[:, 0].tolist(),
        "last_value": values[:, -1].tolist(),
        "max_value": np.where(np.isfinite(values).all(axis=1), values.max(axis=1), np.array(None)).tolist(),
    }
