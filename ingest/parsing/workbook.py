"""Excel workbooks, as rows of text. A formula gives the value that was last saved for it."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

from warehouse.ingest import limits
from warehouse.ingest.errors import UnreadableError

# The column that says which sheet a row came from.
SHEET = "(sheet)"
_ROWS_IN_A_SHEET = 1 << 20
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})([1-9]\d{0,6}):[A-Z]{1,3}(\d{1,7})"')


def is_workbook(head: bytes, name: str) -> bool:
    return head.startswith(b"PK\3\4") and (b"xl/" in head or name.lower().endswith((".xlsx", ".xlsm")))


def sheets(content: bytes, most_rows: int = _ROWS_IN_A_SHEET) -> Iterator[tuple[str, list[list[Any]]]]:
    """Each visible sheet's name and rows. Numbers stay numbers, and all else is text."""
    import openpyxl

    if not zipfile.is_zipfile(io.BytesIO(content)):
        raise UnreadableError("it is a workbook that is cut or damaged; save it again")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return
        if sum(member.file_size for member in archive.infolist()) > limits.DOCUMENT_BYTES:
            raise UnreadableError(f"it unpacks to over {limits.DOCUMENT_BYTES // limits.MIB} MiB; save it as CSV")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # some writers state them wrongly
                    rows = _rows(islice(sheet.iter_rows(values_only=True), most_rows))
                    # openpyxl lists merged cells only where it holds the whole workbook in memory.
                    _fill_merged(rows, archive.read(sheet._worksheet_path))  # type: ignore[attr-defined]
                    yield sheet.title, rows


def _fill_merged(rows: list[list[Any]], xml: bytes) -> None:
    """A label that is merged downwards is on each of its rows. A number is a label only to the left of all the data."""
    from openpyxl.utils import column_index_from_string

    spans = {(column_index_from_string(m[1].decode()) - 1, int(m[2]) - 1, int(m[3])) for m in _MERGED.finditer(xml)}
    labels: set[tuple[int, int]] = set()
    for column, first, end in sorted(spans):
        if first >= min(end, len(rows)) or column >= len(rows[first]) or (first, column) in labels:
            continue
        top = rows[first]
        is_leftmost = all(type(top[left]) not in (int, float) or (first, left) in labels for left in range(column))
        if isinstance(top[column], str) or (is_leftmost and any(cell is not None for cell in top[column + 1 :])):
            for number in range(first, min(end, len(rows))):
                if column >= len(rows[number]):
                    break
                labels.add((number, column))
                rows[number][column] = top[column]


def _rows(stored: Iterator[tuple[Any, ...]]) -> list[list[Any]]:
    rows, n_cells = [], 0
    for row in stored:
        n_cells += len(row)
        if n_cells > limits.DOCUMENT_BYTES // 16:
            raise UnreadableError("a sheet in it has too many cells; save it as CSV")
        rows.append([cell if cell is None or type(cell) in (int, float) else str(cell) for cell in row])
    return rows
