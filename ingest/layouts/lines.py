"""Runs `line`: finds the lines of a text that are rows."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from warehouse.ingest.layouts.content import Record
from warehouse.ingest.layouts.template import template
from warehouse.ingest.parsing.numbers import from_text
from warehouse.ingest.parsing.terminal import without_escapes

# The holes that name something. Any other is a number, unless it is `metric` or `ignore`.
NAMES = ("project", "arm", "seed", "run", "task", "config", "question", "repeat")


class Row(NamedTuple):
    names: dict[str, str]
    numbers: dict[str, float]


class Lines:
    """`unmatched` has the templates that no line has matched so far."""

    def __init__(self, texts: list[str], step_offset: int = 0) -> None:
        self.templates = [template(text, "line") for text in texts]
        self.unmatched = set(texts)
        self._step_offset = step_offset
        # What headings have given. A heading is a line with names alone, and holds until it next matches.
        self._held: dict[str, str] = {}

    def rows_in(self, line: str) -> list[Row]:
        """A row for each drawing of the line that is matched. A progress bar draws one line many times."""
        rows: list[Row] = []
        for drawing in without_escapes(line).split("\r"):
            holes = self._holes(drawing)
            names = {name: holes.pop(name).strip() for name in NAMES if name in holes}
            holes.pop("ignore", None)
            if metric := holes.pop("metric", None):
                holes[metric] = holes.pop("value", "")
            numbers = {name: number for name, text in holes.items() if (number := from_text(text)) is not None}
            if "step" in numbers:
                numbers["step"] += self._step_offset
            if not numbers:
                self._held |= names
            if numbers and rows and rows[-1].numbers.get("step") == numbers.get("step"):
                rows[-1].numbers.update(numbers)
            elif numbers or names:
                rows.append(Row(self._held | names, numbers))
        return rows

    def records(self, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, Record]]:
        """As the rows of a table. One with no step is at the last step since its heading."""
        step: Record = {}
        for number, line in lines:
            for names, numbers in self.rows_in(line):
                if "step" in numbers:
                    step = {"{step}": numbers.pop("step")}
                elif not numbers:
                    step = {}
                if numbers:
                    yield number, {f"{{{name}}}": text for name, text in names.items()} | step | numbers

    def _holes(self, text: str) -> dict[str, str]:
        """Of two headings that end at one place, as `== {arm} ==` and `== seed {seed} ==` may, the longer is meant."""
        found = [(each, match) for each in self.templates if (match := each.match(text))]
        holes: dict[str, str] = {}
        for each, match in found:
            has_longer = any(rival.end == match.end and len(other.text) > len(each.text) for other, rival in found)
            if not (has_longer and set(each.holes) <= set(NAMES)):
                self.unmatched.discard(each.text)
                holes = match.holes | holes
            # A line may hold several pairs of a name and a number.
            rest = text[match.end :]
            while each.holes == ["metric", "value"] and (pair := each.match(rest)):
                holes[pair.holes["metric"]], rest = pair.holes["value"], rest[pair.end :]
        return holes
