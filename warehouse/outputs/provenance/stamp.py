"""Where each kind of file keeps its record, and how it is found again."""

import hashlib
import html
import json
import re
from pathlib import Path
from typing import Any

from warehouse.errors import WarehouseError

FORMAT = 1
Record = dict[str, Any]
KEY = "warehouse-record"
_COMMENTS = {
    "latex": re.compile(
        rf"^[ \t]*% {KEY} (\{{.*\n(?:[ \t]*%.*\n?)*?)(?:[ \t]*% end of record|(?![ \t]*%))", re.MULTILINE
    ),
    "md": re.compile(rf"^[ \t]*<!-- {KEY} (\{{[^>]*)", re.MULTILINE),
}
_IN_PNG = re.compile(rf"tEXtComment\0{KEY} (\{{.*)", re.DOTALL)
_IN_PDF = re.compile(rf"/Subject\s*\({KEY} (\{{(?:[^\\)]|\\.)*)", re.DOTALL)
_IN_SVG = re.compile(rf"<dc:description>{KEY} (\{{[^<]*)")
_NUMBER_CELL = re.compile(r"[^A-Za-z]*\d[^A-Za-z]*")
_NUMBER = re.compile(r"[-−]?\d+(?:\.\d+)?")
_MARKUP = re.compile(r"\\[A-Za-z]+|\bn =|\b(?:step|tokens|time|final)\b|(?<=\d)e(?=[-\d])")


def record_text(record: Record) -> str:
    """ASCII JSON, a group or a run to a line, in which nothing can close a comment or mean something to TeX."""
    text = json.dumps(record, separators=(",", ":"))
    # Inside a JSON string, each of these quotes would have a backslash before it.
    for opening in ('"answers":[', '"sources":[', '{"query":"', '{"of":[', '{"run_id":"'):
        for before in ",[":
            text = text.replace(before + opening, f"{before}\n{opening}")
    return text.translate({ord(char): f"\\u{ord(char):04x}" for char in "<>^\x7f"})


def tagged(record: Record) -> str:
    return f"{KEY} {record_text(record)}"


def comment(record: Record, format_name: str) -> str:
    """The record as a comment, to follow a LaTeX table, or Markdown or HTML."""
    if format_name == "latex":
        return "".join(f"% {line}\n" for line in [*tagged(record).splitlines(), "end of record"])
    return f"\n<!-- {tagged(record)} -->\n"


def sidecar(path: Path) -> Path:
    """For a format with no room for a record. It does not end in .json, so that no glob takes it for data."""
    return path.with_name(f"{path.name}.warehouse")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def number_rows(text: str) -> list[str]:
    """The numbers in each row of a LaTeX or Markdown table. Captions, names and styling may be edited freely."""
    rows = []
    for line in map(str.strip, text.splitlines()):
        if line.startswith("|") or (" & " in line and not line.startswith("%")):
            cells = (_MARKUP.sub(" ", cell) for cell in re.split(r"(?<!\\)[|&]", line))
            rows.append(" ".join(n for cell in cells if _NUMBER_CELL.fullmatch(cell) for n in _NUMBER.findall(cell)))
    return list(filter(None, rows))


def rows_digest(rows: list[str]) -> str:
    return hashlib.sha256("\n".join(sorted(rows)).encode()).hexdigest()[:12]


def read_records(path: Path) -> list[tuple[Record, bool]]:
    """Each record of a file, and whether the file's numbers are still those that were saved with it."""
    try:
        return _inside(path) or _beside(path)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise damaged(path) from None


def damaged(path: Path) -> WarehouseError:
    return WarehouseError(f"The record of {path} is damaged. Save the file again.")


def _parsed(text: str) -> Record:
    record, _ = json.JSONDecoder().raw_decode(text)
    if record["format"] > FORMAT:
        raise WarehouseError(f"This was saved by warehouse {record.get('version')}. Upgrade to check it.")
    return record


def _beside(path: Path) -> list[tuple[Record, bool]]:
    if not sidecar(path).is_file():
        return []
    record = _parsed(sidecar(path).read_text())
    return [(record, record["sha256"] == file_digest(path))]


def _inside(path: Path) -> list[tuple[Record, bool]]:
    with path.open("rb") as file:
        start = file.read(400)
    if start.startswith(b"PAR1"):
        import pyarrow.parquet as pq

        stored = (pq.read_metadata(path).metadata or {}).get(KEY.encode())
        return [(_parsed(stored.decode()), True)] if stored else []
    text = path.read_bytes().decode(errors="replace").replace("\r\n", "\n")
    if start.startswith(b"\x89PNG"):
        return [(_parsed(found), True) for found in _IN_PNG.findall(text)]
    if start.startswith(b"%PDF"):
        return [(_parsed(_from_pdf(found)), True) for found in _IN_PDF.findall(text)]
    if start.startswith(b"<?xml") and b"svg" in start:
        return [(_parsed(html.unescape(found)), True) for found in _IN_SVG.findall(text)]
    return [_in_comment(text, match) for pattern in _COMMENTS.values() for match in pattern.finditer(text)]


def _from_pdf(string: str) -> str:
    return re.sub(r"\\(.)", lambda match: {"n": "\n", "\n": ""}.get(match[1], match[1]), string, flags=re.DOTALL)


def _in_comment(text: str, match: re.Match[str]) -> tuple[Record, bool]:
    record = _parsed(re.sub(r"\n[ \t]*%", "\n", match[1]))
    if "table" not in record:
        return record, True
    # The table may have been pasted into a paper, below others.
    n_rows = record["table"]["rows"]
    rows = number_rows(text[: match.start()])[-n_rows:] if n_rows else []
    return record, rows_digest(rows) == record["table"]["digest"]
