"""HTML in which text is escaped unless it is known to be HTML already."""

import html
from collections.abc import Iterable, Sequence

from warehouse.outputs.render.cells import MISSING, column_of
from warehouse.outputs.render.rows import Row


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


def table(head: Sequence[str], body: Iterable[Sequence[str]], **attributes: object) -> Html:
    """`head` and `body` hold cells."""
    parts = tag("thead", tag("tr", *head)), tag("tbody", *(tag("tr", *cells) for cells in body))
    return tag("div", tag("table", *parts, **attributes), class_="scroll", tabindex=0)


def rows_table(rows: list[Row], headings: dict[str, str]) -> Html:
    """The named columns of a query's rows, less those that are empty, with the digits of the command line."""
    columns = [column_of(heading, [row[name] for row in rows]) for name, heading in headings.items()]
    columns = [column for column in columns if set(column.cells) != {MISSING}]
    kinds = ["number" if column.is_number else "text" for column in columns]
    body = (
        [tag("td", "" if text == MISSING else text, class_=kind) for text, kind in zip(cells, kinds, strict=True)]
        for cells in zip(*(column.cells for column in columns), strict=True)
    )
    return table([tag("th", column.name, class_=kind) for column, kind in zip(columns, kinds, strict=True)], body)
