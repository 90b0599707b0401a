"""Keeps a user's SQL to reading. A read-only connection is not enough: it can still COPY over a file.

This stops mistakes. It is no sandbox for SQL from strangers, which may read any file that the user can.
"""

import re
from itertools import pairwise

import duckdb

from warehouse.errors import UsageError, WarehouseError
from warehouse.storage.sql import Connection

# MULTI is a PIVOT. SET reaches only variables, once the configuration is locked.
_READING = {"SELECT", "MULTI", "PRAGMA", "CALL", "SET", "VARIABLE_SET"}
_WRITING_FUNCTIONS = {"enable_logging", "enable_profiling", "json_execute_serialized_sql"}
_WORD = re.compile(rb'"?(\w+|.)', re.DOTALL)


def reading_statements(connection: Connection, sql: str) -> list[duckdb.Statement]:
    """The statements of `sql`, if none of them writes anything but temporary objects."""
    statements = connection.extract_statements(sql)
    if not statements:
        raise UsageError("There is no SQL to run.")
    if not all(_only_reads(connection, statement) for statement in statements):
        raise WarehouseError(
            "This SQL would write, and here it may only read. "
            "Save a result with -o FILE, or make tables of your own in `warehouse shell`."
        )
    # Connections that share an engine share its lock.
    if connection.execute("select current_setting('lock_configuration')").fetchall() == [(False,)]:
        connection.execute("set lock_configuration = true")
    return statements


def _only_reads(connection: Connection, statement: duckdb.Statement) -> bool:
    tokens = _tokens(statement.query)
    words = [word for _, word in tokens]
    if any(word in _WRITING_FUNCTIONS and after == "(" for word, after in pairwise(words)):
        return False
    # WITH x AS (COPY ...) parses as a SELECT.
    if any(
        a in ("as", "materialized") and (b, c) == ("(", "copy")
        for a, b, c in zip(words, words[1:], words[2:], strict=False)
    ):
        return False
    if statement.type.name == "EXPLAIN":
        explained = statement.query.encode()[tokens[_explained_from(words)][0] :].decode()
        return all(_only_reads(connection, inner) for inner in connection.extract_statements(explained))
    if statement.type.name == "CREATE":
        return not {"temp", "temporary"}.isdisjoint(words[1:4])
    return statement.type.name in _READING


def _explained_from(words: list[str]) -> int:
    """Where the statement starts in `EXPLAIN [ANALYZE] [(options)] statement`."""
    start = 2 if words[1] in ("analyze", "analyse") else 1
    has_options = words[start] == "(" and words[start + 1] in ("analyze", "analyse", "format")
    return words.index(")") + 1 if has_options else start


def _tokens(sql: str) -> list[tuple[int, str]]:
    """Each token's byte offset and its first word or character, less the comments."""
    encoded = sql.encode()
    return [
        (start, word[1].decode(errors="replace").lower())
        for start, kind in duckdb.tokenize(sql)
        if kind.name != "comment" and (word := _WORD.match(encoded, start))
    ]
