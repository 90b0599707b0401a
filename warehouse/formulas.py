"""The statistical SQL macros, for a connection that has no store behind it."""

import re

import duckdb

from warehouse.layout import PROJECT

_FILES = ("distributions", "estimates", "power")
_JINJA_WRAPPER = re.compile(r"\{#.*?#\}|\{%.*?%\}", re.DOTALL)


def macro_sql(name: str) -> str:
    """The statements of `macros/NAME.sql`, which are plain SQL inside one dbt macro."""
    return _JINJA_WRAPPER.sub("", (PROJECT / "macros" / f"{name}.sql").read_text(encoding="utf-8"))


def connect_formulas() -> duckdb.DuckDBPyConnection:
    """An in-memory database that holds the formulas and nothing else."""
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    for name in _FILES:
        connection.execute(macro_sql(name))
    return connection
