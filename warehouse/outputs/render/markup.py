"""Markdown and LaTeX tables, in which a user's text stays text."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain

from warehouse.outputs.render.cells import MISSING, Column, pages, visible
from warehouse.outputs.render.names import GREEK
from warehouse.query.result import Result

# An underscore inside a word is plain text already, and names are full of them.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        # After the `\\` that ends a row, LaTeX would read these as its arguments.
        "[": "{[}",
        "*": "{*}",
        "±": r"$\pm$",
        "×": r"$\times$",
        "−": "$-$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
    }
)
_IN_EVERY_ENGINE = re.compile(r"[A-Za-z][\u0300-\u0303\u0308]|[cC]\u0327|[aA]\u030a|[ßæÆøØłŁµ°–—]")


def escape_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text)


def escape_latex(text: str) -> str:
    return re.sub(r"[^\x00-\x7f]", _latex_character, re.sub(r"-(?=-)", "-{}", text.translate(_LATEX)))


def _latex_character(match: re.Match[str]) -> str:
    """pdfLaTeX stops at a character that its fonts lack, so it gets the code point. Other engines keep the text."""
    char = match[0]
    if _IN_EVERY_ENGINE.fullmatch(unicodedata.normalize("NFD", char)):
        return char
    kind, _, name = unicodedata.name(char, "").lower().replace("lamda", "lambda").rpartition(" letter ")
    name = name.capitalize() if kind == "greek capital" else name
    if kind in ("greek small", "greek capital") and name in GREEK.split():
        return f"$\\{name}$"
    return rf"\ifdefined\Umathcode {char}\else{{[}}U+{ord(char):04X}]\fi{{}}"


def _pages(result: Result) -> tuple[list[Column], Iterator[list[Column]]]:
    """The first page, which gives names and alignment even if there are no rows, and all the pages."""
    rest = pages(result, result.columns)
    first = next(rest, [Column(visible(name), [], is_number=False) for name in result.columns])
    return first, chain([first], rest)


def markdown_text(result: Result) -> Iterator[str]:
    first, all_pages = _pages(result)
    yield f"| {' | '.join(escape_markdown(column.name) for column in first)} |\n"
    yield f"|{'|'.join('---:' if column.is_number else '---' for column in first)}|\n"
    for page in all_pages:
        for row in zip(*(column.cells for column in page), strict=True):
            yield f"| {' | '.join('' if text == MISSING else escape_markdown(text) for text in row)} |\n"


def _latex_cells(column: Column) -> list[str]:
    return [
        "--" if text == MISSING else _latex_number(text) if column.is_number else escape_latex(text)
        for text in column.cells
    ]


def _latex_number(text: str) -> str:
    digits, _, exponent = text.replace("inf", r"\infty").partition("e")
    if exponent:
        return rf"${digits} \times 10^{{{exponent}}}$"
    return f"${digits}$" if digits.startswith(("-", "\\")) else digits


def latex_text(result: Result) -> Iterator[str]:
    first, all_pages = _pages(result)
    yield "% Needs \\usepackage{booktabs}\n"
    yield f"\\begin{{tabular}}{{{''.join('r' if column.is_number else 'l' for column in first)}}}\n\\toprule\n"
    yield " & ".join(escape_latex(column.name) for column in first) + " \\\\\n\\midrule\n"
    for page in all_pages:
        for row in zip(*map(_latex_cells, page), strict=True):
            yield " & ".join(row) + " \\\\\n"
    yield "\\bottomrule\n\\end{tabular}\n"
