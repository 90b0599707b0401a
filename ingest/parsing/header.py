"""Finds a table's header among the titles, notes and group names that people put above it."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from warehouse.ingest.parsing.frame import Frame, tidy
from warehouse.ingest.parsing.numbers import is_missing, is_number

ROWS_SEARCHED = 40
REPEAT_MARK = " #"


class Header(NamedTuple):
    """Of two candidates the greater is the better."""

    has_known_name: bool
    n_names: int
    n_known_names: int
    is_above_numbers: bool
    place: int


def find_header(rows: Sequence[Sequence[str]], is_known: Callable[[str], bool]) -> Header | None:
    """The row with the most names, of those that are as wide as the rows below them."""
    best = None
    filled = [(place, row) for place, row in enumerate(rows) if any(map(str.strip, row))]
    for index, (place, row) in enumerate(filled[:ROWS_SEARCHED]):
        below = [cells for _, cells in filled[index + 1 : index + 11]]
        names = [name for name in map(tidy, row) if name and not is_number(name)]
        is_mostly_numbers = len(names) * 2 < width(row) - 1 and not _has_numbered_columns(row, is_known)
        if is_mostly_numbers or not names or names[0].startswith(("#{", "# ", "```", "{", "[")):
            continue
        n_fitting = sum(width(cells) <= len(row) and len(cells) >= width(row) for cells in below)
        if n_fitting * 2 < len(below) or (index and not below):
            continue
        n_known = sum(map(is_known, names))
        is_above_numbers = bool(below) and any(is_number(cell.strip()) for cell in below[0])
        header = Header(n_known > 0, len(names), n_known, is_above_numbers, place)
        if best is None or header[:-1] > best[:-1]:
            best = header
        if n_known and is_above_numbers and len(names) == len(row) > 2:
            break
    return best


def _has_numbered_columns(row: Sequence[str], is_known: Callable[[str], bool]) -> bool:
    """As in `metric,0,1,2` or `method,42,123`."""
    cells = [tidy(cell) for cell in row[: width(row)]]
    is_named = all(cell.isdecimal() or not is_number(cell) for cell in cells) and len(set(cells)) == len(cells)
    return is_named and is_known(cells[0]) and cells[-1].isdecimal()


def width(row: Sequence[str]) -> int:
    """The number of cells, less empty ones at the end."""
    count = len(row)
    while count and not row[count - 1].strip():
        count -= 1
    return count


def column_names(row: Sequence[str], above: Sequence[str] = (), frame: Frame | None = None) -> list[str]:
    """Distinct names. Repeated ones take the group names of the row above, or failing that a number."""
    names = [tidy(cell).replace("\n", " ") for cell in row]
    repeated = {name for name, count in Counter(names).items() if name and count > 1}
    if repeated and len(above) == len(names):
        group = ""
        for place, cell in enumerate(map(tidy, above)):
            group = cell or group
            names[place] = f"{group}/{names[place]}" if group and names[place] in repeated else names[place]
    seen: Counter[str] = Counter()
    for place, name in enumerate(names):
        seen[name] += 1
        if seen[name] > 1:
            names[place] = f"{name}{REPEAT_MARK}{seen[name]}" if name else f"Unnamed: {place}"
            if name and frame is not None:
                cause = f"two columns are named {name!r}; the later one was read as {names[place]!r}"
                frame.report(cause, remedy="Give each column its own name.")
    return names


def is_header_again(row: Sequence[str], names: set[str]) -> bool:
    """Whether a row is a header in its turn, as where a restart appended to the file."""
    cells = [cell.strip() for cell in row]
    return sum(cell in names for cell in cells if cell) * 2 >= max(width(row), 1) and not any(
        is_number(cell) or is_missing(cell) for cell in cells if cell
    )
