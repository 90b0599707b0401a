"""The record that a saved file carries: its command, what was asked, a fingerprint of each answer, and the sources."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import warehouse
from warehouse.outputs.provenance.fingerprint import Fingerprint
from warehouse.outputs.provenance.request import Request, Row
from warehouse.outputs.provenance.sources import sources_behind
from warehouse.query.result import Result
from warehouse.storage.database import Connection, connect
from warehouse.storage.layout import Layout

FORMAT = 1
Record = dict[str, Any]


def make_record(command: str, answers: list[tuple[Request, Fingerprint]], connection: Connection) -> Record:
    """It holds no time, so that the same numbers make the same file."""
    return {
        "command": command,
        "format": FORMAT,
        "version": warehouse.__version__,
        "answers": [
            {name: value for name, value in asdict(request).items() if value}
            | {"columns": fingerprint.columns, "groups": fingerprint.saved()}
            for request, fingerprint in answers
        ],
        "sources": sources_behind(connection, answers),
    }


class Recorder:
    """Asks canned queries for a figure or a report, and remembers them for its record."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.answers: list[tuple[Request, Fingerprint]] = []
        self.warnings: list[str] = []

    def ask(self, name: str, parameters: Mapping[str, Any], where: str | None = None) -> list[Row]:
        with Request(name, parameters, where).run(self.layout) as result:
            rows = result.to_dicts()
        self.answers.append((Request.behind(result), Fingerprint(checked_columns(result), rows)))
        self.warnings += [text for text in result.warnings if text not in self.warnings]
        return rows

    def record(self, command: str) -> Record:
        with connect(self.layout) as connection:
            return make_record(command, self.answers, connection)


def record_text(record: Record) -> str:
    """ASCII JSON, a group or a run to a line, in which nothing can close a comment or mean something to TeX."""
    text = json.dumps(record, separators=(",", ":"))
    # Inside a JSON string, each of these quotes would have a backslash before it.
    for opening in ('"answers":[', '"sources":[', '{"query":"', '{"of":[', '{"run_id":"'):
        for before in ",[":
            text = text.replace(before + opening, f"{before}\n{opening}")
    return text.translate({ord(char): f"\\u{ord(char):04x}" for char in "<>^\x7f"})


def checked_columns(result: Result) -> list[str]:
    """All but the text of tokens, which a check has no tokenizer for."""
    decoded = result.query.decode[1] if result.query and result.query.decode else None
    return [name for name in result.columns if name != decoded]
