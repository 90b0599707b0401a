"""A user's SQL expression, such as a `--runs` condition or a derived metric. It can compute, and nothing else."""

import json
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from warehouse.storage.sql import Connection

Node = dict[str, Any]
_REFUSED = {
    "SUBQUERY": "a subquery",
    "STAR": "a *",
    "PARAMETER": "a parameter",
    "WINDOW": "a window function",
    "LAMBDA": "a lambda",
    "POSITIONAL_REFERENCE": "a column's position",
}
_VOLATILE = "select min(function_name) from duckdb_functions() where stability = 'VOLATILE' and function_name in ?"


class Expression:
    """Parsed by DuckDB and written out again, so no text of the user's is ever pasted into a statement.

    A ValueError says what is wrong with the text.
    """

    def __init__(self, connection: Connection, text: str) -> None:
        self._connection = connection
        self._frame = self._parsed("select 1")
        parsed = self._parsed(f"select ({text}\n)")
        items = parsed["statements"][0]["node"].get("select_list", [])
        # Brackets in the text could have closed ours, and opened another clause.
        if len(items) != 1 or self._sql(parsed) != self._sql(self._framed(items[0])):
            raise ValueError("it is not one expression")
        self._tree: Node = items[0]
        self._check()

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(map(_name, _of_class(self._tree, "COLUMN_REF"))))

    def inline(self, name: str, other: "Expression") -> None:
        """Put another expression wherever this one has the name."""
        for node in _of_class(self._tree, "COLUMN_REF"):
            if _name(node) == name:
                node.clear()
                node.update(deepcopy(other._tree))

    @property
    def columns(self) -> dict[str, str]:
        """The column that `sql` reads for each of the `names`: name_1_, name_2_ and so on."""
        return {name: f"name_{number}_" for number, name in enumerate(self.names, 1)}

    def explain(self, problem: Exception) -> str:
        """DuckDB's error about `sql`, with the names that the user wrote."""
        message = str(problem)
        for name, column in self.columns.items():
            message = message.replace(column, name)
        return " ".join(message.partition("LINE ")[0].partition("Candidate")[0].split())

    def sql(self) -> str:
        columns = self.columns
        tree = deepcopy(self._tree) | {"alias": ""}
        for node in _of_class(tree, "COLUMN_REF"):
            node["column_names"] = [columns[_name(node)]]
        return self._sql(self._framed(tree)).removeprefix("SELECT ")

    def _check(self) -> None:
        for node in _nodes(self._tree):
            if node["class"] in _REFUSED:
                raise ValueError(f"it cannot hold {_REFUSED[node['class']]}")
        called = [node["function_name"] for node in _of_class(self._tree, "FUNCTION") if not node["is_operator"]]
        if called and (name := self._value(_VOLATILE, called)):
            raise ValueError(f"it cannot call {name}(), which does more than compute from its arguments")

    def _parsed(self, sql: str) -> Node:
        parsed: Node = json.loads(self._value("select json_serialize_sql(?::varchar)", sql))
        if parsed["error"]:
            is_syntax = parsed["error_type"] == "parser"
            raise ValueError(parsed["error_message"].splitlines()[0] if is_syntax else "it is not one expression")
        return parsed

    def _framed(self, tree: Node) -> Node:
        statement = self._frame["statements"][0]
        return self._frame | {"statements": [statement | {"node": statement["node"] | {"select_list": [tree]}}]}

    def _sql(self, parsed: Node) -> str:
        return str(self._value("select json_deserialize_sql(?::json)", json.dumps(parsed)))

    def _value(self, sql: str, parameter: Any) -> Any:
        return self._connection.execute(sql, [parameter]).fetchall()[0][0]


def _nodes(value: Any) -> Iterator[Node]:
    if isinstance(value, dict) and "class" in value:
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _nodes(child)


def _of_class(tree: Node, name: str) -> list[Node]:
    return [node for node in _nodes(tree) if node["class"] == name]


def _name(column: Node) -> str:
    """`actor.optim.lr` is one name, with or without quotes."""
    return ".".join(column["column_names"])
