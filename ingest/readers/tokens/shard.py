"""open-instruct's trainer-logprob shards: one JSON line for each slice of a micro-batch."""

import re

from warehouse.ingest import limits
from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.reader import Facts, Reader, Source
from warehouse.ingest.readers.samples.records import Numbered, Record, parsed_lines
from warehouse.ingest.readers.tokens.arrays import ArrayParser
from warehouse.ingest.readers.tokens.names import parse_shard_name, tokens_log
from warehouse.ingest.readers.tokens.slices import ARRAYS, INDEX_END, RANKS_END, fragments_of
from warehouse.ingest.readers.tokens.writer import TokenWriter

PARSER = ArrayParser(ARRAYS)
_SIGNATURE = re.compile(rb'"trainer_logprobs"\s*:\s*\[')
_ANY_ARRAY = re.compile(f'"(?:{"|".join(ARRAYS)})"'.encode())
_PLACE = re.compile(rb'"(step|rank|sample_idx)"\s*:\s*(\d{1,9})\s*[,}]')


def recognises(source: Source) -> bool:
    head, is_json = source.head, source.head_text.lstrip().startswith("{")
    if parse_shard_name(source.name).step is not None and source.encoding:
        return is_json or bool(_ANY_ARRAY.search(head))
    if not is_json or b"\n" in head or not _ANY_ARRAY.search(head):
        return is_json and b"[" in head and bool(_SIGNATURE.search(head))
    # Keys come in any order, so the one that tells a shard may lie beyond the head.
    return bool(_SIGNATURE.search(source.open().readline(limits.LINE_BYTES)))


def read(source: Source, facts: Facts) -> None:
    def reject(cause: str, line: int, text: bytes) -> None:
        shard.reject(cause, line, {key.decode(): int(value) for key, value in _PLACE.findall(text)})

    shard = Shard(source, facts)
    shard.land(parsed_lines(source, PARSER.loads, reject))


class Shard:
    """One source of slices. One that `is_converted` from the trainer's files gives way to those."""

    def __init__(self, source: Source, facts: Facts, is_converted: bool = False) -> None:
        self._facts, self._name = facts, parse_shard_name(source.name)
        self._log = facts.add_log(tokens_log(self._name.run_name))
        self._log.first_step = self._log.last_step = self._name.step
        origin = self._name.run_name or source.path.rpartition("/")[0]
        self._writer = TokenWriter(facts, origin, is_converted=is_converted)
        self._first_problem: str | None = None

    def land(self, records: Numbered) -> None:
        if self._facts.is_preview:
            return
        has_slice = False
        for line, record in records:
            try:
                fragments = fragments_of(record, self._name, line)
            except ValueError as error:
                self.reject(str(error), line, record)
                continue
            has_slice = True
            for row, columns in fragments:
                self._writer.add(row, columns)
        self._writer.end_step()
        if not has_slice:
            raise UnreadableError(f"none of its lines can be read ({self._first_problem or 'it has none'})")
        self._log.first_step, self._log.last_step = min(self._writer.steps), max(self._writer.steps)

    def reject(self, cause: str, line: int, stated: Record) -> None:
        """Report a line, and note the hole that it leaves, as far as `stated` or the file's name places it."""
        self._facts.issue(f"{cause}, so its tokens are left out", line)
        self._first_problem = self._first_problem or f"line {line}: {cause}"
        # The trainer leaves the rank out of the name when there is only one.
        rank = self._name.rank if self._name.step is None else self._name.rank or 0
        fallback = {"step": self._name.step, "rank": rank, "sample_idx": line - 1}
        place = fallback | {k: v for k in fallback if type(v := stated.get(k)) is int and 0 <= v < INDEX_END}
        if place["step"] is not None and (place["rank"] or 0) < RANKS_END:
            self._writer.add({"line": line, **place})


READER = Reader("token_shard", recognises, read, order=10)
