"""A table's cells as what they stand for: numbers, whole numbers, times or labels. What won't read is reported."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from warehouse.ingest.columns import clock_of, status_in
from warehouse.ingest.facts import Facts
from warehouse.ingest.layouts import grouping, words
from warehouse.ingest.log import RUNTIME
from warehouse.ingest.parsing import times
from warehouse.ingest.parsing.frame import NO_CELLS, Cells, Column, Frame, Ints
from warehouse.ingest.parsing.json_text import loads
from warehouse.ingest.parsing.numbers import Readings, is_missing, is_number, readings

_DECIMAL_REMEDY = 'Set decimal = "." or decimal = "," in a [[layout]] for this file, and ingest it again.'
_LISTED_PER_COLUMN = 10
_STRUCTURE = re.compile(r"""\[\s*(?:[\d"'{\[\]-]|true|false|null|NaN).*(?<=\])$|\{\s*["'}]""", re.DOTALL)
_TOTAL = re.compile(r"(?:totals?|grand total|subtotal)[:.]?", re.IGNORECASE)
MEAN = re.compile(r"(?:sum|mean|avg|average|median|std|stdev|sd|sem|all|overall)[:.]?", re.IGNORECASE)
_SHORT_LIST = re.compile(r"\d{1,2}(?:,\d{1,2})+")
# A number with a spread, a remark or a unit. With no space, `7b` and `100pct` are names, unless a metric has them.
_MORE_THAN_A_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:\s*(?:±|\+/?-).*| [a-zµ]{1,6}| \(.*\)|[mµ]?s|min|h)", re.I)
_WITH_A_UNIT = re.compile(r"[+-]?\d+(?:[.,]\d+)?[a-zµ]{1,6}", re.IGNORECASE)


class Labels(NamedTuple):
    codes: Ints  # for every row; -1 where the cell is empty
    texts: Sequence[str]

    def at(self, row: int) -> str | None:
        return self.texts[code] if (code := self.codes[row]) >= 0 else None


class _NumberTexts(Sequence[str]):
    """Written out only when asked for, since a column of steps has millions."""

    def __init__(self, numbers: NDArray[np.float64]) -> None:
        self._numbers = numbers

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, place: Any) -> Any:
        found = self._numbers[place].tolist()
        return list(map(number_text, found)) if isinstance(place, slice) else number_text(found)


class Table:
    """Args:
    parents: For each row, the row that it lies in, or itself. A row sees the labels of those above it.
    """

    def __init__(self, frame: Frame, parents: Ints | None = None) -> None:
        self.frame, self.parents = frame, parents
        self.names = [name for name, column in frame.columns.items() if len(column.typed.rows) or column.texts]
        self.lines, self.report = frame.lines, frame.report
        self.has_places_as_steps = False
        self._readings: dict[str, list[Readings]] = {}
        self._numbers: dict[str, Cells] = {}
        self._is_numeric: dict[str, bool] = {}
        self._labels: dict[tuple[str, bool], Labels] = {}

    def __len__(self) -> int:
        return len(self.frame)

    def inherited(self, values: Ints, missing: int) -> Ints:
        """A value for each row. A row that has none takes that of the row it lies in."""
        while self.parents is not None and len(values) > 1:
            filled = np.where(values == missing, values[self.parents], values)
            if (filled == values).all():
                break
            values = filled
        return values

    def lies_above(self, is_marked: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Which rows have a marked row somewhere below them."""
        found, rows = np.zeros(len(self), bool), np.flatnonzero(is_marked)
        while self.parents is not None and len(rows):
            rows = np.unique(self.parents[rows][(self.parents[rows] != rows) & ~found[self.parents[rows]]])
            found[rows] = True
        return found

    def totals(self, naming: list[str]) -> NDArray[np.bool_]:
        """The rows that a spreadsheet's `Total` names, and a last line whose only word is one such as `Mean`."""
        found = np.zeros(len(self), bool)
        for labels in map(self.labels, naming):
            if not all(is_total := [_TOTAL.fullmatch(text) is not None for text in labels.texts]):
                found |= np.array([*is_total, False])[labels.codes]
        is_last = self.lines == self.lines[-1:]
        if self.frame.delimiter and np.count_nonzero(~is_last) > 1:
            texts = [self._words(column) for column in self.frame.columns.values() if column.texts]
            said = [labels.at(int(is_last.argmax())) for labels in texts if (labels.codes[~is_last] >= 0).all()]
            last_words = [text for text in said if text and not is_number(text)]
            word = last_words[0] if len(last_words) == 1 else ""
            if _TOTAL.fullmatch(word) or (None in said and MEAN.fullmatch(word)):
                found |= is_last
        return found

    def _words(self, column: Column) -> Labels:
        """Its labels, with all its numbers as one. A column of results has too many to spell out."""
        codes = np.full(len(self), -1)
        codes[column.text.rows], codes[column.typed.rows] = column.text.values, len(column.texts)
        return Labels(self.inherited(codes, -1), [*column.texts, "0"])

    def says_failed(self, name: str) -> NDArray[np.bool_]:
        labels = self.labels(name)
        return np.array([*(status_in(text) == "failed" for text in labels.texts), False])[labels.codes]

    def holds_structures(self, name: str) -> bool:
        """Whether a column's cells are arrays or objects, which are never names."""
        return any(map(_STRUCTURE.match, self.frame.columns[name].texts[:20]))

    def pass_on_problems(self, facts: Facts) -> None:
        for problem in self.frame.problems:
            facts.issue(*problem)
        facts.n_issues += self.frame.n_problems - len(self.frame.problems)

    def holds_numbers(self, name: str) -> bool:
        """Whether at least half of the cells that say anything are numbers."""
        column = self.frame.columns[name]
        if column.texts and name not in self._is_numeric:
            self._is_numeric[name] = self._is_mostly_numbers(column)
        return self._is_numeric[name] if column.texts else len(column.typed.rows) > 0

    def _is_mostly_numbers(self, column: Column) -> bool:
        if self._lists_whole_numbers(column):
            return False
        counts = np.bincount(column.text.values, minlength=len(column.texts))
        n_numbers = len(column.typed.rows) + counts[[each != (None, None) for each in self._read(column)]].sum()
        n_words = len(column.typed.rows) + counts[[not is_missing(text) for text in column.texts]].sum() - n_numbers
        return bool(n_numbers and n_numbers >= n_words)

    def _lists_whole_numbers(self, column: Column) -> bool:
        """In a file that commas separate, `"0,1"` under `gpus` is a list. Under a metric's name it is a number."""
        if self.frame.delimiter != "," or self.frame.stated_mark or words.is_score(column.name):
            return False
        is_listed = [bool(_SHORT_LIST.fullmatch(text)) for text in column.texts if "," in text]
        return bool(is_listed) and all(is_listed) and not self._has_decimal_commas

    @cached_property
    def _has_decimal_commas(self) -> bool:
        metrics = (column for name, column in self.frame.columns.items() if words.is_score(name))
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
        patterns = [_MORE_THAN_A_NUMBER, _WITH_A_UNIT] if words.is_score(name) else [_MORE_THAN_A_NUMBER]
        if 2 * sum(any(each.fullmatch(text) for each in patterns) for text in column.texts) > len(column.texts):
            cause = f"column {name!r} was not read: its cells, such as {column.texts[0][:40]!r}, are more than a number"
            self.report(cause, int(self.lines[column.text.rows[0]]), "Keep one number in a cell, with no unit.")
        elif words.is_score(name) and (len(column.typed.rows) or any(map(is_number, column.texts))):
            word = next((text for text in column.texts if not is_number(text)), "")
            self.report(f"column {name!r} was not read: most of its cells are not numbers, such as {word[:40]!r}")

    def numbers(self, name: str) -> Cells:
        if name not in self._numbers:
            column = self.frame.columns[name]
            self._numbers[name] = self.converted(name, self._as_numbers(column, is_whole=False) if column.texts else [])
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
        for code in column.text.values[faulty[:_LISTED_PER_COLUMN]]:
            # A proposal may have tried the column in another role.
            self.frame.forget(f"{column.texts[code][:60]!r} in column {column.name!r} is not a number")
        for place in faulty[:_LISTED_PER_COLUMN]:
            code, line = column.text.values[place], int(self.lines[column.text.rows[place]])
            remedy = _DECIMAL_REMEDY if "decimal" in str(values[code]) else None
            self.report(f"{column.texts[code][:60]!r} in column {column.name!r} {values[code]}", line, remedy)
        if (n_more := len(faulty) - _LISTED_PER_COLUMN) > 0:
            self.report(f"{n_more:,} more cells of column {column.name!r} could not be read")

    def labels(self, name: str, *, as_numbers: bool = False) -> Labels:
        """A column as names. With `as_numbers`, `1e-6` and `0,000001` are one name."""
        if (name, as_numbers) not in self._labels:
            self._labels[name, as_numbers] = self._read_labels(self.frame.columns[name], as_numbers)
        return self._labels[name, as_numbers]

    def _read_labels(self, column: Column, as_numbers: bool) -> Labels:
        texts = column.texts
        if as_numbers and not self._lists_whole_numbers(column):
            values = self._as_numbers(column, is_whole=False)
            texts = [number_text(v) if isinstance(v, float) else t for t, v in zip(texts, values, strict=True)]
        rows, numbers = column.typed
        distinct, places = grouping.distinct(numbers) if len(rows) > 1 else (numbers, rows * 0)
        codes = np.full(len(self), -1)
        codes[column.text.rows], codes[rows] = column.text.values, places + len(texts)
        labels = Labels(self.inherited(codes, -1), _NumberTexts(distinct))
        return relabelled(labels, [*texts, *labels.texts]) if texts else labels

    def head(self, n_rows: int) -> "Table":
        def first(cells: Cells) -> Cells:
            end = np.searchsorted(cells.rows, n_rows)
            return Cells(cells.rows[:end], cells.values[:end])

        def cut(column: Column) -> Column:
            rows, codes = first(column.text)
            used, codes = np.unique(codes, return_inverse=True) if len(codes) else (codes, codes)
            return Column(column.name, first(column.typed), Cells(rows, codes), [column.texts[code] for code in used])

        columns = {name: cut(column) for name, column in self.frame.columns.items()}
        frame = replace(self.frame, columns=columns, lines=self.lines[:n_rows], problems=[])
        return Table(frame, None if self.parents is None else self.parents[:n_rows])

    def records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """The line and the cells of each of the lowest rows, with the cells of those above it."""
        rows: list[dict[str, Any]] = [{} for _ in range(len(self))]
        for name, column in self.frame.columns.items():
            for row, code in zip(column.text.rows.tolist(), column.text.values.tolist(), strict=True):
                rows[row][name] = _parsed(column.texts[code])
            numbers = self.numbers(name) if self.holds_only_numbers(name) and not self._has_ids(name) else column.typed
            for row, value in zip(numbers.rows.tolist(), numbers.values.tolist(), strict=True):
                rows[row][name] = int(value) if value.is_integer() and abs(value) < 2**53 else value
        parents = [] if self.parents is None else list(enumerate(self.parents.tolist()))
        for row, parent in parents:
            rows[row] = rows[parent] | rows[row]
        above = {parent for row, parent in parents if parent != row}
        return ((line, rows[row]) for row, line in enumerate(self.lines.tolist()) if row not in above)

    def _has_ids(self, name: str) -> bool:
        """An id or an answer such as `007` stays text."""
        return any(re.match("0[0-9]", text) for text in self.frame.columns[name].texts)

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
            elif self.frame.stated_mark:
                value = point if self.frame.stated_mark == "." else comma
                values.append(f"does not have the decimal mark {self.frame.stated_mark!r}" if value is None else value)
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
            return point if self.frame.delimiter != ";" and text.endswith(".000") else max(point, comma, key=abs)
        if len(marks) == 1:
            return point if "." in marks else comma
        if not marks and "." in text and self.frame.delimiter != ";":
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


def _parsed(text: str) -> Any:
    """A list or an object that was kept as text, or else the text."""
    with suppress(ValueError):
        return loads(text) if _STRUCTURE.match(text) else text
    return text


def _folded(text: str) -> str:
    """In `1M` and `1m`, and in a name of one letter, the case is no slip."""
    text = unicodedata.normalize("NFKC", text).removesuffix(".")
    return re.sub(r"(?<![0-9])[^\W\d]{2,}", lambda word: word[0].casefold(), text)
