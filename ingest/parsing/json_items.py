"""The items of a JSON array one at a time, so that each has a line number and a cut file keeps its whole items."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

_DECODER = json.JSONDecoder()
_BETWEEN = re.compile(r"[\s,]*")
_NEXT_OBJECT = re.compile(r"\}\s*+,?\s*+(?=[{\]])")
# Each failure costs a scan of the text before it.
_MOST_FAILURES = 200


class JsonItems:
    """Iterates over (line, item), from `start` to the closing bracket or the end of the text.

    Attributes:
        end: Once iterated, the position after the closing bracket, or None if there was none.
    """

    def __init__(self, text: str, start: int, report: Callable[[str, int], None]) -> None:
        self._text, self._start, self._report = text, start, report
        self.end: int | None = None

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        text, position, counted, line, failures = self._text, self._start, 0, 1, 0
        while (position := _skip_between(text, position)) < len(text):
            if text[position] == "]":
                self.end = position + 1
                return
            line, counted = line + text.count("\n", counted, position), position
            try:
                item, position = _DECODER.raw_decode(text, position)
            except (ValueError, RecursionError):
                failures += 1
                following = _NEXT_OBJECT.search(text, position)
                if not following or failures > _MOST_FAILURES:
                    self._report("the file is cut or broken from here on; the whole rows before this were read", line)
                    self.end = len(text)
                    return
                self._report("this row is not valid JSON", line)
                position = following.end()
            else:
                yield line, item

    def report_if_unclosed(self) -> None:
        if self.end is None:
            self._report("the file is cut here; the whole rows before this were read", self._text.count("\n") + 1)


def _skip_between(text: str, position: int) -> int:
    match = _BETWEEN.match(text, position)
    return match.end() if match else position
