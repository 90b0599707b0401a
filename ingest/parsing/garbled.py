"""Reports names that came out wrong because a file is not in the encoding that it was read as."""

import re
from collections.abc import Iterator
from itertools import filterfalse

from warehouse.ingest.facts import Facts
from warehouse.ingest.source import Source

# Windows-1252 gives a character for nearly any byte. In a Western word a letter follows two accents, as in `ção`.
_NOT_WESTERN = re.compile(r"[^\x00-\x7f]{2}(?![a-z])")


def report_garbled_names(source: Source, facts: Facts) -> None:
    if source.is_folder or not source.encoding:
        return
    names = filterfalse(str.isascii, _names(facts))
    is_guess = source.encoding == "cp1252" and not source.stated_encoding
    if garbled := next((name for name in names if "\ufffd" in name or (is_guess and _NOT_WESTERN.search(name))), None):
        facts.issue(
            f"{garbled[:60]!r} looks garbled: the file was read as {source.encoding.removesuffix('-sig')}, "
            "and may be in another encoding",
            remedy='Save it as UTF-8, or give its encoding in a [[layout]]: encoding = "cp1252" '
            'for Western Windows, "gbk" for Chinese.',
        )


def _names(facts: Facts) -> Iterator[str]:
    for log in facts.logs:
        yield from (value for value in vars(log).values() if isinstance(value, str))
        yield from log.points.metric_names()
        for key, (_, value) in log.config.items():
            yield from (key, value or "")
