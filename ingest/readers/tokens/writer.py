"""The one way into the lake for tokens, and for the row that describes each fragment of them.

A step's tokens get a file of their own. If they are too few to be worth one, they join those of other sources.
"""

from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa
import xxhash

from warehouse.ingest.facts import Facts
from warehouse.ingest.lake.encodings import TOKENS_PER_GROUP
from warehouse.ingest.lake.schema import TABLES, to_array
from warehouse.ingest.lake.secrets import redact
from warehouse.ingest.readers.tokens.arrays import Array

# Making a file takes as long as parsing about a third of this.
FEWEST_IN_A_FILE = 1 << 14
_SCHEMA = pa.schema([field.with_nullable(False) for field in TABLES["tokens"]])
_COLUMNS = [(field.name, field.type, field.type.to_pandas_dtype()) for field in _SCHEMA]


class TokenWriter:
    """Writes one source's tokens.

    Args:
        origin: A run name or a folder. Only the models know the run, but they can skip the files of other origins.
        constants: Columns of `token_fragments` that are the same for the whole source.
    """

    def __init__(self, facts: Facts, origin: str, **constants: Any) -> None:
        self._facts = facts
        self._origin = xxhash.xxh32_hexdigest(origin.encode())
        self._constants = {"origin": self._origin, **constants}
        self.steps: set[int] = set()
        self._pending: defaultdict[str, list[Array]] = defaultdict(list)
        self._texts: list[tuple[int, int, pa.Array]] = []
        self._n_rows = self._n_pending = self._n_in_step = self._n_bundled = 0
        self._step = 0

    def add(self, row: dict[str, Any], columns: dict[str, Array] | None = None, texts: list[str] | None = None) -> None:
        """A row of `token_fragments`. Without tokens its line is all padding, or broken if it has no `digest`.

        Args:
            columns: Neighbouring tokens of one rollout.
            texts: The texts of the last so many of them.
        """
        number, self._n_rows = self._n_rows, self._n_rows + 1
        self._facts.add_row("token_fragments", **self._constants, **row, fragment_number=number if columns else None)
        self.steps.add(row["step"])
        if not columns:
            return
        if row["step"] != self._step:
            self.end_step()
            self._step, self._n_in_step = row["step"], 0
        first, count = row["first_column"], row["n_tokens"]
        self._pending["fragment_number"].append(np.full(count, number, np.int32))
        self._pending["column_index"].append(np.arange(first, first + count, dtype=np.int32))
        for name, values in columns.items():
            self._pending[name].append(values)
        # A secret is spread over many tokens, in none of which the lake's filter would find it.
        if texts and self._facts.keeps_text and redact(whole := "".join(texts)) == whole:
            self._texts.append((number, first + count - len(texts), to_array(texts, pa.string())))
        self._n_pending, self._n_in_step = self._n_pending + count, self._n_in_step + count
        if self._n_pending >= TOKENS_PER_GROUP:
            self._write()

    def end_step(self) -> None:
        """Call this after the last fragment."""
        self._write()
        self._facts.files.end("tokens", self._partition)

    @property
    def _partition(self) -> str:
        return f"token_origin={self._origin}/token_step={self._step}"

    def _write(self) -> None:
        if self._n_pending:
            self._pending["load_id"].append(np.full(self._n_pending, self._facts.load_id))
            columns = [
                _over(kind, self._n_pending, np.concatenate(self._pending[name], dtype=dtype, casting="no"))
                for name, kind, dtype in _COLUMNS
            ]
            if self._n_in_step < FEWEST_IN_A_FILE:
                self._bundle(columns)
            else:
                self._facts.files.write("tokens", pa.table(columns, schema=_SCHEMA), self._partition)
            self._pending.clear()
            self._n_pending = 0
        if self._texts:
            numbers, first_columns, texts = zip(*self._texts, strict=True)
            lists = pa.ListArray.from_arrays(np.cumsum([0, *map(len, texts)], dtype=np.int32), pa.concat_arrays(texts))
            rows = [[self._facts.load_id] * len(texts), numbers, first_columns, lists]
            self._facts.files.write("token_texts", pa.table(rows, schema=TABLES["token_texts"]))
            self._texts.clear()

    def _bundle(self, columns: list[pa.Array]) -> None:
        size, width = self._n_pending, len(self._origin)
        text = np.arange(0, (size + 1) * width, width, dtype=np.int32), self._origin.encode() * size
        folders = _over(pa.string(), size, *text), _over(pa.int64(), size, np.full(size, self._step))
        self._n_bundled += size
        # A source of very many small steps is not held in memory.
        add = self._facts.add_table if self._n_bundled < TOKENS_PER_GROUP else self._facts.files.write
        add("bundled_tokens", pa.table([*columns, *folders], schema=TABLES["bundled_tokens"]))


def _over(kind: pa.DataType, size: int, *buffers: Any) -> pa.Array:
    """For a small shard, `pa.array` takes as long as parsing does."""
    return pa.Array.from_buffers(kind, size, [None, *map(pa.py_buffer, buffers)])
