"""Applies the user's `[[lines]]` patterns to a console log."""

from warehouse.ingest.parsing.line_patterns import LinePattern
from warehouse.ingest.parsing.terminal import without_escapes


class Patterns:
    def __init__(self, texts: list[str]) -> None:
        self._patterns = [LinePattern(text) for text in texts]
        self._matched: set[str] = set()

    def values_in(self, line: str) -> list[dict[str, float]]:
        """The numbers of each drawing of the line that a pattern matches. A progress bar draws one line many times."""
        found: list[dict[str, float]] = []
        for drawing in without_escapes(line).split("\r"):
            values: dict[str, float] = {}
            for pattern in self._patterns:
                if matched := pattern.match(drawing):
                    self._matched.add(pattern.text)
                    values = matched | values
            if values and found and found[-1].get("step") == values.get("step"):
                found[-1] |= values
            elif values:
                found.append(values)
        return found

    def unmatched(self) -> list[str]:
        return [pattern.text for pattern in self._patterns if pattern.text not in self._matched]
