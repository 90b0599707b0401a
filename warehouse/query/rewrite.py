"""SQL analysis and rewriting. Importing sqlglot takes longer than most queries, so import this module late.

A canned query is only tokenized, and edited as text: generating it again could change what it means.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.errors import ErrorLevel, ParseError, SqlglotError

from warehouse.errors import UsageError, WarehouseError
from warehouse.ingest.near import suggestion
from warehouse.storage.sql import literal


def _cause(problem: SqlglotError) -> str:
    if isinstance(problem, ParseError) and problem.errors:
        first = problem.errors[0]
        return f"it stops making sense at {first['highlight']!r} (line {first['line']}, column {first['col']})"
    return str(problem)


def _without_ending(sql: str) -> str:
    """The SQL from its first token to its last, with no header and no closing semicolon."""
    tokens = [token for token in sqlglot.tokenize(sql, read="duckdb") if token.token_type != TokenType.SEMICOLON]
    return sql[tokens[0].start : tokens[-1].end + 1]


def _condition(where: str) -> exp.Expr:
    try:
        statements = sqlglot.parse(where, read="duckdb")
    except SqlglotError as problem:
        cause = _cause(problem)
    else:
        if len(statements) == 1 and isinstance(statements[0], exp.Condition | exp.Subquery):
            return statements[0]
        cause = "this is something else"
    raise UsageError(f"""--where takes one SQL condition, such as "step > 100 and arm = 'grpo'", but {cause}.""")


def filtered(sql: str, where: str) -> str:
    """The query, keeping only the rows of its result that meet a condition. DuckDB keeps their order."""
    _condition(where)
    return f"select * from (\n{_without_ending(sql)}\n) as result\nwhere (\n{_without_ending(where)}\n)"


def explain_unknown_column(where: str, columns: Sequence[str]) -> None:
    """Raise if the condition names a column that the result lacks."""
    known = {column.lower() for column in columns}
    for column in _condition(where).find_all(exp.Column):
        if not column.table and column.name.lower() not in known and not column.find_ancestor(exp.Select, exp.Lambda):
            is_value = isinstance(column.parent, exp.Predicate) and column.arg_key != "this"
            hint = f"Text goes in single quotes: {literal(column.name)}." if is_value else ""
            hint = hint or suggestion(column.name, columns).partition("Choose from")[0]
            raise UsageError(
                f"--where filters the result, which has no column {column.name!r}. {hint}".strip()
                + f"\nIts columns are: {', '.join(columns)}."
            )


def with_values(sql: str, values: Mapping[str, Any]) -> str:
    """The query with each `$name` spelled out, to paste into a shell. What we run ourselves is always bound."""
    sql = _without_ending(sql)
    pieces, position = [], 0
    for dollar, name in pairwise(sqlglot.tokenize(sql, read="duckdb")):
        if dollar.token_type == TokenType.PARAMETER and name.start == dollar.end + 1 and name.text.lower() in values:
            pieces += [sql[position : dollar.start], _spelled(values[name.text.lower()])]
            position = name.end + 1
    return "".join([*pieces, sql[position:], ";"])


def _spelled(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_spelled, value))}]"
    if isinstance(value, str):
        return _spelled_text(value)
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    # A bare 0.1 is a DECIMAL, and a minus sign after another would start a comment.
    text = repr(value) + ("e0" if isinstance(value, float) and "e" not in repr(value) else "")
    return f"({text})" if text.startswith("-") else text


def _spelled_text(text: str) -> str:
    if text.isprintable():
        return literal(text)
    return "(" + " || ".join(literal(char) if char.isprintable() else f"chr({ord(char)})" for char in text) + ")"


def to_duckdb(sql: str, dialect: str) -> str:
    """SQL written for another database, in DuckDB's dialect."""
    dialect = {"postgresql": "postgres"}.get(dialect.lower(), dialect.lower())
    dialects = [known.value for known in sqlglot.Dialects if known.value]
    if dialect not in dialects:
        otherwise = f"Choose from: {', '.join(dialects)}."
        raise UsageError(f"There is no dialect {dialect!r}. {suggestion(dialect, dialects, otherwise)}")
    if dialect == "duckdb":
        return sql
    try:
        return ";\n".join(sqlglot.transpile(sql, read=dialect, write="duckdb", unsupported_level=ErrorLevel.RAISE))
    except SqlglotError as problem:
        raise WarehouseError(f"This cannot be translated from {dialect}: {_cause(problem)}.") from None
