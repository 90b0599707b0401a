"""The user's own descriptions of console lines, such as `ep {step}: R={reward}`."""

import re

from warehouse.ingest.errors import UsageError
from warehouse.ingest.parsing.numbers import NUMBER_IN_TEXT, from_text

_PIECE = re.compile(r"\{\{|\}\}|\{([^{}\s]+)\}|\s+|.", re.DOTALL)
_NUMBER = rf"[ \t]{{0,40}}+((?>{NUMBER_IN_TEXT}))"
# A pattern must not begin inside a word or a number, and so take the `25` of `0.25`.
_WORD_START, _NUMBER_START = r"(?<![^\W\d])", r"(?<![\w.-])"


class LinePattern:
    """`{name}` is a number, `*` any text, a space any run of spaces, and `{{` a brace."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.names: list[str] = []
        # The parts between stars are searched for one after another, so a long line is never searched twice.
        self._parts = [re.compile(self._regex(part.strip())) for part in text.split("*") if part.strip()]
        if not set(self.names) - {"step", "seed"} or len(set(self.names)) < len(self.names):
            raise UsageError(
                f"the [[lines]] pattern {text!r} must name at least one metric, and nothing twice, "
                "as 'ep {step}: R={reward}' does"
            )

    def _regex(self, part: str) -> str:
        regex = _WORD_START if part[0].isalpha() else ""
        for piece in _PIECE.finditer(part):
            if piece[1]:
                self.names.append(piece[1])
                regex += _NUMBER if piece.start() else _NUMBER_START + _NUMBER
            elif piece[0] in ("{", "}"):
                raise UsageError(
                    f"the [[lines]] pattern {self.text!r} has a lone {piece[0]}; write it twice to match one"
                )
            elif piece[0].isspace():
                regex += r"\s++"
            else:
                # A number takes its percent sign with it.
                regex += "(?:%|(?<=%))" if piece[0] == "%" else re.escape(piece[0][0])
        return regex

    def match(self, line: str) -> dict[str, float] | None:
        """Each name's number, or None if the line is of another kind."""
        texts: list[str] = []
        position = 0
        for part in self._parts:
            if not (found := part.search(line, position)):
                return None
            texts += found.groups()
            position = found.end()
        values = zip(self.names, map(from_text, texts), strict=True)
        return {name: value for name, value in values if value is not None}
