"""HTML in which text is escaped unless it is known to be HTML already."""

import html
import re
from collections.abc import Iterable, Sequence

from warehouse.outputs.render.cells import MISSING, columns_of, rounded
from warehouse.outputs.render.rows import Row

_PROSE = ("note", "evidence")
_LONGEST_WHOLE = 14  # characters


class Html(str):
    """Only `tag` and `joined` make one."""


def joined(parts: Iterable[str]) -> Html:
    return Html("".join(part if isinstance(part, Html) else html.escape(part) for part in parts))


def tag(name: str, *children: str, **attributes: object) -> Html:
    """`class_` and `data_project` become `class` and `data-project`."""
    spelled = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(str(value))}"' for key, value in attributes.items()
    )
    return Html(f"<{name}{spelled}>{joined(children)}</{name}>")


def breakable(name: str) -> Html:
    """A long name, such as `eval/aime_2024/pass_at_1`, that may break between its parts."""
    parts = re.split(r"(?<=[/_])", name) if len(name) > _LONGEST_WHOLE else [name]
    return Html("<wbr>".join(map(html.escape, parts)))


def row_name(name: str) -> Html:
    """The cell that stays in view as a table scrolls sideways."""
    return tag("th", tag("span", breakable(name)))


def table(head: Sequence[str], body: Iterable[Sequence[str]], **attributes: object) -> Html:
    """`head` and `body` hold cells."""
    parts = tag("thead", tag("tr", *head)), tag("tbody", *(tag("tr", *cells) for cells in body))
    return tag("div", tag("table", *parts, **attributes), class_="scroll", tabindex=0)


def rows_table(rows: list[Row], headings: dict[str, str], digits: int | None = None) -> Html:
    """The named columns of a query's rows, less those that are empty, with the digits of the command line.

    The first names the row.
    """
    columns = columns_of({name: [rounded(name, row[name], digits) for row in rows] for name in headings})
    columns = [column for column in columns if set(column.cells) != {MISSING}]
    kinds = ["number" if each.is_number else "prose" if each.name in _PROSE else "text" for each in columns]
    body = (
        [row_name(name), *(tag("td", "" if c == MISSING else c, class_=kinds[at]) for at, c in enumerate(cells, 1))]
        for name, *cells in zip(*(column.cells for column in columns), strict=True)
    )
    head = [tag("th", headings[column.name], class_=kind) for column, kind in zip(columns, kinds, strict=True)]
    return table(head, body)
