"""`[derived]`: metrics that are SQL expressions over other metrics at the same step."""

from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

import duckdb

from warehouse.errors import WarehouseError
from warehouse.storage.expression import Expression
from warehouse.storage.sql import Connection


def derived_rules(texts: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    """A rule with each metric's SQL, and then one for each metric that it reads, in the order of its columns."""
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        expressions = {name: _parsed(connection, name, text) for name, text in texts.items()}
        _inline(expressions)
        for name, expression in expressions.items():
            yield {"kind": "derived", "name": name, "value": _checked_sql(connection, name, expression)}
            yield from ({"kind": "derived_input", "name": name, "value": each} for each in expression.names)


def _parsed(connection: Connection, name: str, text: str) -> Expression:
    try:
        return Expression(connection, text)
    except ValueError as problem:
        raise _refusal(name, f'must be one SQL expression, such as "step_tokens / step_time_s": {problem}') from None


def _inline(expressions: Mapping[str, Expression]) -> None:
    """Write out the derived metrics that others use, so that each reads logged metrics alone."""
    uses = {
        name: [each for each in expression.names if each in expressions] for name, expression in expressions.items()
    }
    try:
        order = list(TopologicalSorter(uses).static_order())
    except CycleError as problem:
        circle = problem.args[1]
        raise _refusal(circle[0], f"is defined by itself ({' -> '.join(circle)}). Give it another name") from None
    for name in order:
        for used in uses[name]:
            expressions[name].inline(used, expressions[used])


def _checked_sql(connection: Connection, name: str, expression: Expression) -> str:
    if not set(expression.names) - {"step"}:
        raise _refusal(name, "names no metric. A metric's name goes in double quotes, or in none")
    sql, row = expression.sql(), ", ".join(f"1::double as {column}" for column in expression.columns.values())
    try:
        # `where` refuses an aggregate, and `coalesce` whatever is neither a number nor true or false.
        connection.execute(f"describe select 1 from (select {row}) where coalesce({sql}, 0) is null")
    except duckdb.Error as problem:
        raise _refusal(name, f"must give a number from one step's values. {expression.explain(problem)}") from None
    return sql


def _refusal(name: str, cause: str) -> WarehouseError:
    return WarehouseError(f"warehouse.toml: `derived.{name}` {cause.rstrip('.')}.")
