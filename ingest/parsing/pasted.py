"""Text as it is copied from a Hugging Face page: a file's lines between pipes, or the dataset viewer's table."""

import re
from typing import NamedTuple

_TYPE = r"(?:u?int\d+|float\d+|string|large_string|bool|list|dict|sequence|null|timestamp\[[^\]\n]{1,30}\])"
_PIPED_START = re.compile(r"^\| ?[\[{].*\|[ \r]*$", re.MULTILINE)
_PIPED_LINE = re.compile(r"^\| ?(.*?)(?: ?\|[ \r]?)?$", re.MULTILINE)
# With pipes, the viewer puts each column's type on the line below its name; with tabs, after a space.
_PIPE_HEADING = re.compile(rf"([^|\n]{{1,300}})\n({_TYPE})[^|]{{0,200}}\|")
_PIPE_RULE = re.compile(r"(?<=\|)\n\|(?:-{3,}\|)+\n")
_TAB_HEADER = re.compile(rf"^(?:[^\t\n]{{1,300}} {_TYPE}\t)+[^\t\n]{{1,300}} {_TYPE}$", re.MULTILINE)
_PIPE_CELL = re.compile(r'((?:"(?:[^"\\\n]|\\.)*+"(?=[\s,:\]}])|\\.|[^|])*+)\|')
CUT_MARK = "(...TRUNCATED)"


class ViewerTable(NamedTuple):
    names: list[str]
    rows: list[tuple[int, list[str]]]  # line and cells


def unpiped(text: str) -> str:
    """A JSON file's own text, on the same line numbers, if each of its lines stands between pipes."""
    first = "|" in text[:4096] and _PIPED_START.search(text[:4096])
    if not first:
        return text
    lines = text[first.start() :].split("\n")
    kept = (match[1] if (match := _PIPED_LINE.match(line)) else "" for line in lines)
    return "\n" * text.count("\n", 0, first.start()) + "\n".join(kept)


def viewer_table(text: str) -> ViewerTable | None:
    """The dataset viewer's table, with `null` as an empty cell and numbers less their thousands separators."""
    has_tab_types = "\t" in text and any(mark in text for mark in ("int64\t", "int32\t", "float64\t", " string\t"))
    if not has_tab_types and not ("|" in text and "|---|" in text):
        return None
    text = text.replace("\r\n", "\n").replace("\xa0", " ")
    if (rule := _PIPE_RULE.search(text)) and (headings := _PIPE_HEADING.findall(text[: rule.start()])):
        if len(headings) != rule[0].count("|") - 1:
            return None
        rows = _pipe_rows(text, rule.end(), len(headings))
    elif header := _TAB_HEADER.search(text):
        headings = [heading.rsplit(" ", 1) for heading in header[0].split("\t")]
        lines = enumerate(text[header.end() :].split("\n"), text.count("\n", 0, header.end()) + 1)
        rows = [(number, line.split("\t")) for number, line in lines if "\t" in line]
    else:
        return None
    types = [kind for _, kind in headings]
    plain_rows = [(line, list(map(_plain_cell, cells, types)) + cells[len(types) :]) for line, cells in rows]
    return ViewerTable([name.strip() for name, _ in headings], plain_rows)


def _pipe_rows(text: str, position: int, width: int) -> list[tuple[int, list[str]]]:
    """Line breaks fall anywhere in these rows, so a row is the next `width` cells."""
    rows: list[tuple[int, list[str]]] = []
    line = text.count("\n", 0, position) + 1
    while cell := _PIPE_CELL.match(text, position):
        if not rows or len(rows[-1][1]) == width:
            rows.append((line + cell[1].startswith("\n"), []))
        rows[-1][1].append(cell[1])
        line, position = line + cell[0].count("\n"), cell.end()
    return rows


def _plain_cell(cell: str, kind: str) -> str:
    cell = cell.strip()
    if cell == "null":
        return ""
    return cell.replace(",", "") if kind.startswith(("int", "uint", "float")) else cell
