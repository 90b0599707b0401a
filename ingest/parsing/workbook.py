"""Excel workbooks, as rows of text. A formula gives the value that was last saved for it."""

import io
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
                yield sheet.title, _rows(islice(sheet.iter_rows(values_only=True), most_rows))


def _rows(stored: Iterator[tuple[Any, ...]]) -> list[list[Any]]:
    rows, n_cells = [], 0
    for row in stored:
        n_cells += len(row)
        if n_cells > limits.DOCUMENT_BYTES // 16:
            raise UnreadableError("a sheet in it has too many cells; save it as CSV")
        rows.append([cell if cell is None or type(cell) in (int, float) else str(cell) for cell in row])
    return rows
