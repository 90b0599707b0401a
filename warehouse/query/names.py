"""Checks the names in a request against the store, so that a typo is an error and not an empty answer."""

from collections.abc import Sequence
from typing import Any

from warehouse.errors import WarehouseError
from warehouse.query.near import suggestion
from warehouse.query.parameters import NAME_TYPES, Parameter
from warehouse.storage.database import Connection

_METRICS = """
    select metric from run_metrics
    union select logged_as from run_metrics
    union select unnest(logged_keys) from run_metrics
"""
# Each type's names, and the query that shows them.
_KNOWN = {
    "metric": (_METRICS, "metrics"),
    "project": ("select project from runs", "runs"),
    "arm": ("select arm from runs", "runs"),
    "run": ("select run_id from runs", "runs"),
    "config_key": ("select key from run_config", "config"),
}
_MATCHES = {"metric": "name = $name or name glob $name", "run": "starts_with(name, $name) and $name <> ''"}


def check_names(connection: Connection, parameters: Sequence[Parameter], values: dict[str, Any]) -> dict[str, Any]:
    """The values, with each prefix of a run's id made whole. Defaults go unchecked: the user did not ask for them."""
    checked = dict(values)
    for parameter in parameters:
        value = values[parameter.name]
        if parameter.type in NAME_TYPES and value != parameter.default:
            names = [_check(connection, parameter.type, name) for name in (value if parameter.is_list else [value])]
            checked[parameter.name] = names if parameter.is_list else names[0]
    return checked


def _check(connection: Connection, kind: str, name: str) -> str:
    # The shared names alone settle nearly every request, and are far fewer than all the spellings.
    if kind == "metric" and _matching(connection, "select metric from run_metrics", kind, name):
        return name
    known, listing = _KNOWN[kind]
    found = _matching(connection, known, kind, name)
    noun = kind.replace("_", " ")
    if not found:
        rows = connection.execute(f"select distinct name from ({known}) as _(name) where name is not null").fetchall()
        if not rows:
            raise WarehouseError(f"There is no {noun} {name!r}: the store holds no {noun}s yet. Ingest logs that do.")
        hint = suggestion(name, (row[0] for row in rows), f"`warehouse query {listing}` lists them.")
        raise WarehouseError(f"There is no {noun} {name!r} in the store. {hint}")
    if kind == "run" and len(found) > 1:
        raise WarehouseError(f"More than one run's id starts with {name!r}, such as {' and '.join(found)}.")
    return found[0] if kind == "run" else name


def _matching(connection: Connection, known: str, kind: str, name: str) -> list[str]:
    sql = f"select name from ({known}) as _(name) where {_MATCHES.get(kind, 'name = $name')} limit 2"
    return sorted(row[0] for row in connection.execute(sql, {"name": name}).fetchall())
