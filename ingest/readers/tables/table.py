"""A table's cells as what they stand for: numbers, whole numbers, times or labels. What won't read is reported."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.facts import Facts
from warehouse.ingest.log import RUNTIME
from warehouse.ingest.parsing import times
from warehouse.ingest.parsing.frame import NO_CELLS, Cells, Column, Frame, Ints
from warehouse.ingest.parsing.numbers import Readings, is_missing, is_number, readings
from warehouse.ingest.parsing.table_file import TableFile, open_table
from warehouse.ingest.readers.columns import clock_of, plain
from warehouse.ingest.readers.tables import vocabulary
from warehouse.ingest.readers.tables.bare_numbers import open_bare_numbers
from warehouse.ingest.readers.tables.json_table import Document, open_json, open_yaml
from warehouse.ingest.source import Source

_DECIMAL_REMEDY = 'Set decimal = "." or decimal = "," among this file\'s columns in warehouse.toml.'
_LISTED_PER_COLUMN = 10
_STRUCTURE = re.compile(r"""\[\s*(?:[\d"'{\[\]-]|true|false|null|NaN).*(?<=\])$|\{\s*["'}]""", re.DOTALL)
_SHORT_LIST = re.compile(r"\d{1,2}(?:,\d{1,2})+")
_LEADING_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:\s*(?:±|\+/?-).*| ?[a-zA-Zµ]{1,6}| \(.*\))")


class Labels(NamedTuple):
    codes: Ints  # for every row; -1 where the cell is empty
    texts: list[str]

    def at(self, row: int) -> str | None:
        return self.texts[code] if (code := self.codes[row]) >= 0 else None


def table_file(source: Source) -> TableFile | None:
    """The table in a source, opened once for all the readers that ask."""
    return source.shared(_open)


def _open(source: Source) -> TableFile | None:
    if source.name.endswith((".yaml", ".yml")):
        return open_yaml(source)
    if table := open_bare_numbers(source):
        return table
    mapped = {plain(name) for name in mapped_names(source)}
    return open_table(source, lambda name: vocabulary.is_known(name) or plain(name) in mapped, open_json)


def mapped_names(source: Source, roles: Iterable[str] | None = None) -> list[str]:
    """The column names that the user gave for some roles, or for any."""
    values = (source.columns.get(role) for role in roles or source.columns.keys() - {"decimal", "delimiter"})
    return [str(name) for value in values if value for name in (value if isinstance(value, list) else [value])]


def find(names: Iterable[str], wanted: Iterable[str]) -> str | None:
    """The first of the wanted names that is there, as it is spelled there."""
    spelled = {plain(name): name for name in reversed(list(names))}
    return next((spelled[name] for name in wanted if name in spelled), None)


class Table:
    def __init__(self, source: Source, is_label: Callable[[str], bool] = lambda _: False) -> None:
        file = table_file(source)
        assert file is not None
        self.file, self.path = file, source.path
        self._stated_mark = source.columns.get("decimal")
        if self._stated_mark not in (None, ".", ","):
            raise UnreadableError(f'its decimal in warehouse.toml is {self._stated_mark!r}; give "." or ","')
        self.frame: Frame = file.read(is_label)
        self.names, self.lines, self.report = list(self.frame.columns), self.frame.lines, self.frame.report
        if not file.has_header:
            cause = f"it has no header, so its columns were taken for {', '.join(self.names)}"
            self.report(cause, remedy="If they are not, add a first line that names them.")
        self._parents = np.array(file.rows.parents) if isinstance(file, Document) else None
        self._readings: dict[str, list[Readings]] = {}
        self._numbers: dict[str, Cells] = {}

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def has_results(self) -> NDArray[np.bool_]:
        """False for the rows of a JSON document that only name the rows below them."""
        return np.array(self.file.rows.has_results) if isinstance(self.file, Document) else np.ones(len(self), bool)

    def inherited(self, values: Ints, missing: int) -> Ints:
        """A value for each row. In a JSON document, a row that has none takes that of the row it lies in."""
        while self._parents is not None:
            filled = np.where(values == missing, values[self._parents], values)
            if (filled == values).all():
                break
            values = filled
        return values

    def holds_structures(self, name: str) -> bool:
        """Whether a column's cells are arrays or objects, which are never names."""
        return any(map(_STRUCTURE.match, self.frame.columns[name].texts[:20]))

    def reshape(self, frame: Frame) -> None:
        """Take another frame's cells, and keep the problems found so far."""
        self.frame.columns, self.frame.lines = frame.columns, frame.lines
        self.names, self.lines = list(frame.columns), frame.lines
        self._readings.clear()
        self._numbers.clear()

    def pass_on_problems(self, facts: Facts) -> None:
        for problem in self.frame.problems:
            facts.issue(*problem)
        facts.n_issues += self.frame.n_problems - len(self.frame.problems)

    def holds_numbers(self, name: str) -> bool:
        """Whether at least half of the cells that say anything are numbers."""
        column = self.frame.columns[name]
        if not column.texts:
            return len(column.typed.rows) > 0
        if self._lists_whole_numbers(column):
            return False
        counts = np.bincount(column.text.values, minlength=len(column.texts))
        n_numbers = len(column.typed.rows) + counts[[each != (None, None) for each in self._read(column)]].sum()
        n_words = len(column.typed.rows) + counts[[not is_missing(text) for text in column.texts]].sum() - n_numbers
        return bool(n_numbers and n_numbers >= n_words)

    def _lists_whole_numbers(self, column: Column) -> bool:
        """In a file that commas separate, `"0,1"` under `gpus` is a list. Under a metric's name it is a number."""
        if self.file.delimiter != "," or self._stated_mark or vocabulary.is_metric(column.name):
            return False
        is_listed = [bool(_SHORT_LIST.fullmatch(text)) for text in column.texts if "," in text]
        return bool(is_listed) and all(is_listed) and not self._has_decimal_commas

    @cached_property
    def _has_decimal_commas(self) -> bool:
        metrics = (column for name, column in self.frame.columns.items() if vocabulary.is_metric(name))
        return any("," in self._marks(column) for column in metrics)

    def holds_only_numbers(self, name: str) -> bool:
        column = self.frame.columns[name]
        if self._lists_whole_numbers(column):
            return False
        pairs = zip(column.texts, self._read(column), strict=True)
        return all(each != (None, None) or is_missing(text) for text, each in pairs)

    def report_if_nearly_numbers(self, name: str) -> None:
        """A column such as `0.56 ± 0.02` or `3 s` holds results, so it is not passed over in silence."""
        column = self.frame.columns[name]
        if self._lists_whole_numbers(column):
            return
        if column.texts and sum(bool(_LEADING_NUMBER.fullmatch(text)) for text in column.texts) * 2 > len(column.texts):
            cause = f"column {name!r} was not read: its cells, such as {column.texts[0][:40]!r}, are more than a number"
            self.report(cause, int(self.lines[column.text.rows[0]]), "Keep one number in a cell, with no unit.")
        elif vocabulary.is_metric(name) and (len(column.typed.rows) or any(map(is_number, column.texts))):
            word = next((text for text in column.texts if not is_number(text)), "")
            self.report(f"column {name!r} was not read: most of its cells are not numbers, such as {word[:40]!r}")

    def numbers(self, name: str) -> Cells:
        if name not in self._numbers:
            self._numbers[name] = self.converted(name, self._as_numbers(self.frame.columns[name], is_whole=False))
        return self._numbers[name]

    def replace_numbers(self, name: str, cells: Cells) -> None:
        self._numbers[name] = cells

    def whole_numbers(self, name: str) -> list[float | str | None]:
        """Each text of a column that counts something, in which `1,000` can only be a thousand."""
        return self._as_numbers(self.frame.columns[name], is_whole=True)

    def seconds(self, name: str) -> Cells:
        """A column of dates as Unix seconds, or of durations as seconds."""
        column = self.frame.columns[name]
        day_first = times.is_day_first(column.texts)
        if day_first is None:
            cause = f"column {name!r} was not read: in {column.texts[0]!r} either the day or the month may come first"
            self.report(cause, int(self.lines[column.text.rows[0]]), "Write dates as 2025-02-01.")
            return NO_CELLS
        values = self._as_numbers(column, is_whole=False)
        for place, text in enumerate(column.texts):
            if values[place] == "is not a number":
                value = times.duration(text)
                value = times.timestamp(text, day_first) if value is None else value
                values[place] = "is not a date or a duration" if value is None else value
        rows, seconds = self.converted(name, values)
        if clock_of(name) != RUNTIME and len(rows) and seconds.min() > 36_526 and seconds.max() < 54_789:
            seconds = np.round((seconds - 25_569) * 86_400, 3)  # a spreadsheet's count of days, in 2000 to 2049
        return Cells(rows, seconds)

    def converted(self, name: str, values: list[float | str | None]) -> Cells:
        """A column's numbers, given for each of its texts a number, None if it is missing, or what is wrong with it."""
        column = self.frame.columns[name]
        if not values:
            return column.typed
        self.report_faults(column, values)
        is_read = np.array([isinstance(value, float) for value in values])[column.text.values]
        numbers = np.array([value if isinstance(value, float) else 0.0 for value in values])
        rows = np.concatenate([column.typed.rows, column.text.rows[is_read]])
        order = np.argsort(rows, kind="stable")
        return Cells(rows[order], np.concatenate([column.typed.values, numbers[column.text.values[is_read]]])[order])

    def report_faults(self, column: Column, values: list[float | str | None]) -> None:
        faulty = np.flatnonzero(np.array([isinstance(value, str) for value in values], bool)[column.text.values])
        for place in faulty[:_LISTED_PER_COLUMN]:
            code, line = column.text.values[place], int(self.lines[column.text.rows[place]])
            remedy = _DECIMAL_REMEDY if "decimal" in str(values[code]) else None
            self.report(f"{column.texts[code][:60]!r} in column {column.name!r} {values[code]}", line, remedy)
        if (n_more := len(faulty) - _LISTED_PER_COLUMN) > 0:
            self.report(f"{n_more:,} more cells of column {column.name!r} could not be read")

    def labels(self, name: str, *, as_numbers: bool = False) -> Labels:
        """A column as names. With `as_numbers`, `1e-6` and `0,000001` are one name."""
        column = self.frame.columns[name]
        texts = column.texts
        if as_numbers and not self._lists_whole_numbers(column):
            values = self._as_numbers(column, is_whole=False)
            texts = [number_text(v) if isinstance(v, float) else t for t, v in zip(texts, values, strict=True)]
        distinct, places = np.unique(column.typed.values, return_inverse=True)
        codes = np.full(len(self), -1)
        codes[column.text.rows], codes[column.typed.rows] = column.text.values, places + len(texts)
        return relabelled(Labels(self.inherited(codes, -1), []), [*texts, *map(number_text, distinct.tolist())])

    def first_cell(self, name: str) -> str | None:
        column = self.frame.columns[name]
        if len(column.typed.rows) and column.typed.rows[0] == 0:
            return number_text(float(column.typed.values[0]))
        return column.texts[column.text.values[0]] if column.texts and column.text.rows[0] == 0 else None

    def keywords(self, name: str) -> Labels:
        """Labels that people type, among which `MGSM` and `mgsm.` are slips for the commoner `mgsm`."""
        labels = self.labels(name)
        counts = np.bincount(labels.codes + 1, minlength=len(labels.texts) + 1)[1:]
        commonest: dict[str, str] = {}
        for code in np.argsort(-counts, kind="stable"):
            text = labels.texts[code]
            if (usual := commonest.setdefault(_folded(text), text)) != text:
                line = int(self.lines[np.argmax(labels.codes == code)])
                self.report(f"{text!r} in column {name!r} was read as {usual!r}", line, "If they differ, rename one.")
        return relabelled(labels, [commonest[_folded(text)] for text in labels.texts])

    def _read(self, column: Column) -> list[Readings]:
        if column.name not in self._readings:
            self._readings[column.name] = [readings(text) for text in column.texts]
        return self._readings[column.name]

    def _marks(self, column: Column) -> set[str]:
        """The decimal marks that a column's own cells prove."""
        readings = self._read(column)
        marks = {"." if comma is None else "," for point, comma in readings if (point is None) != (comma is None)}
        if self.frame.decimal_mark and (column.typed.values > np.floor(column.typed.values)).any():
            marks.add(self.frame.decimal_mark)
        return marks

    @cached_property
    def _file_marks(self) -> set[str]:
        columns = [column for name, column in self.frame.columns.items() if self.holds_numbers(name)]
        return set().union(*map(self._marks, columns))

    def _as_numbers(self, column: Column, *, is_whole: bool) -> list[float | str | None]:
        values: list[float | str | None] = []
        marks: set[str] | None = None
        for text, (point, comma) in zip(column.texts, self._read(column), strict=True):
            if point is None and comma is None:
                values.append(None if is_missing(text) else "is not a number")
            elif self._stated_mark:
                value = point if self._stated_mark == "." else comma
                values.append(f"does not have the decimal mark {self._stated_mark!r}" if value is None else value)
            elif point is None or comma is None or point == comma or point != point:
                values.append(comma if point is None else point)
            else:
                marks = (self._marks(column) or self._file_marks) if marks is None else marks
                values.append(self._settled(text, point, comma, marks, is_whole))
        self._report_mixed_percents(column, values)
        return values

    def _settled(self, text: str, point: float, comma: float, marks: set[str], is_whole: bool) -> float | str:
        """`1,234` or `1.234`, by what the rest of the table shows."""
        if is_whole and (len(marks) != 1 or not min(point, comma, key=abs).is_integer()):
            return point if self.file.delimiter != ";" and text.endswith(".000") else max(point, comma, key=abs)
        if len(marks) == 1:
            return point if "." in marks else comma
        if not marks and "." in text and self.file.delimiter != ";":
            return point
        return f"may be {point:g} or {comma:g}, as the decimal mark is not known"

    def _report_mixed_percents(self, column: Column, values: list[float | str | None]) -> None:
        kinds = Counter(
            text.endswith("%")
            for text, v in zip(column.texts, values, strict=True)
            if isinstance(v, float) and (text.endswith("%") or abs(v) > 1)
        )
        if kinds[True] and (kinds[False] or (np.abs(column.typed.values) > 1).any()):
            cause = f"only some numbers in column {column.name!r} have a percent sign; those were divided by 100"
            self.report(cause, remedy="Write all of them with the sign, or none.")


def number_text(value: float) -> str:
    return str(int(value)) if float(value).is_integer() and abs(value) < 1e16 else repr(value)


def relabelled(labels: Labels, texts: Iterable[str | None]) -> Labels:
    """The same rows under new texts, of which equal ones become one label, and None no label."""
    places: dict[str, int] = {}
    codes = [-1 if text is None else places.setdefault(text, len(places)) for text in texts]
    return Labels(np.array([*codes, -1], np.int64)[labels.codes], list(places))


def dense(cells: Cells, size: int) -> NDArray[np.float64]:
    """A value for every row, NaN where there is none."""
    values = np.full(size, np.nan)
    values[cells.rows] = cells.values
    return values


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")
