"""The line that a loop over seeds prints before each run, such as `=== ppo, seed 1 ===` or `Running seed 1`."""

import re
from typing import NamedTuple

_RULE = r"[-=#*~>─━═]"
_BANNER = re.compile(
    rf"\s*(?:{_RULE}{{2,}}|(?=(?:running|starting|training|seed)\b))(?P<before>[^\n]{{0,80}}?)"
    rf"(?<![a-z])seed[ _:=#]{{0,3}}(?P<seed>\d{{1,10}})(?![\d.,]*\d)(?P<after>[^\n]{{0,80}})",
    re.IGNORECASE,
)
_NO_RUN = re.compile(r"eval|test|result|summar|done|finish|complet|skip|sampl|split|\d\.\d{3}", re.IGNORECASE)
_FILLER = re.compile(
    r"\b(?:running|starting|training|train|run|experiment|with|for|on|using|random)\b"
    r"|\d+ ?/ ?\d+|\.{2,}|[^\w.+=]+|={2,}",
    re.IGNORECASE,
)


class Banner(NamedTuple):
    name: str  # whatever else it says, which may be the arm
    seed: int


def banner(message: str) -> Banner | None:
    found = _BANNER.fullmatch(message) if "eed" in message or "EED" in message else None
    if found is None or _NO_RUN.search(message):
        return None
    return Banner("_".join(_FILLER.sub(" ", f"{found['before']} {found['after']}").split()), int(found["seed"]))
