"""`--runs`: from a condition on config keys and columns of `runs` to the ids of the runs that meet it."""

from collections.abc import Sequence

import duckdb

from warehouse.errors import UsageError, WarehouseError
from warehouse.ingest.near import suggestion
from warehouse.storage.expression import Expression
from warehouse.storage.sql import Connection, identifier
from warehouse.text import count

_KEYS = """
    select
        key,
        count(value_num) > 0 as has_numbers,
        count(value_num) < count(value) as has_text,
        bool_and(lower(value) in ('true', 'false')) as is_boolean
    from run_config
    where list_contains($names, key)
    group by key
"""
_CONFIG_VALUE = "(select min({value}) from run_config where run_config.run_id = runs.run_id and key = ${column})"


def runs_meeting(
    connection: Connection, flag: str, conditions: Sequence[str], project: str | None
) -> tuple[list[str], list[str]]:
    """The runs that meet every condition, and a warning for each condition that some runs give no value for."""
    chosen, warnings = None, []
    for condition in conditions:
        verdicts = _verdicts(connection, flag, condition, project)
        met = {run_id for run_id, is_met in verdicts if is_met}
        chosen = met if chosen is None else chosen & met
        if n_unknown := sum(is_met is None for _, is_met in verdicts):
            warnings.append(f"{flag} {condition!r} leaves out {count(n_unknown, 'run')} with no value for it to test.")
    if not chosen:
        raise WarehouseError(
            f"No run meets {flag} {' and '.join(map(repr, conditions))}. "
            "`warehouse query runs` and `warehouse query config` show the values."
        )
    return sorted(chosen), warnings


def _verdicts(connection: Connection, flag: str, condition: str, project: str | None) -> list[tuple[str, bool | None]]:
    try:
        expression = Expression(connection, condition)
    except ValueError as problem:
        example = '"kl_coef > 0 and seed != 3"'
        raise UsageError(f"{flag} takes one SQL condition, such as {example}, but {problem}.") from None
    # A key that is a number in some runs and text in others, such as 0.1 and "auto", is read as the condition needs.
    for mixed_as in ("value", "value_num"):
        sql, keys = _statement(connection, flag, expression, mixed_as)
        try:
            verdicts = connection.execute(sql, keys | {"project": project}).fetchall()
        except (duckdb.BinderException, duckdb.ConversionException, duckdb.CatalogException) as problem:
            cause = expression.explain(problem)
        else:
            if all(isinstance(is_met, bool | None) for _, is_met in verdicts):
                return verdicts
            cause = "It gives a value, and not true or false."
    raise UsageError(f"{flag} {condition!r} cannot be applied. {cause}")


def _statement(connection: Connection, flag: str, expression: Expression, mixed_as: str) -> tuple[str, dict[str, str]]:
    """The SQL that tests each run, and the config keys to bind."""
    run_columns = [row[0] for row in connection.execute("describe runs").fetchall()]
    kinds = {key: kind for key, *kind in connection.execute(_KEYS, {"names": [*expression.names, ""]}).fetchall()}
    values, keys = ["run_id"], {}
    for name, column in expression.columns.items():
        if name.lower() in run_columns:
            values.append(f"{identifier(name)} as {column}")
        elif name in kinds:
            has_numbers, has_text, is_boolean = kinds[name]
            value = "value::boolean" if is_boolean else "value"
            if has_numbers and not is_boolean:
                value = mixed_as if has_text else "value_num"
            values.append(f"{_CONFIG_VALUE.format(value=value, column=column)} as {column}")
            keys[column] = name
        else:
            raise UsageError(_unknown(connection, flag, name, run_columns))
    source = f"select {', '.join(values)} from runs where $project is null or project = $project"
    return f"select run_id, {expression.sql()} from ({source})", keys


def _unknown(connection: Connection, flag: str, name: str, run_columns: list[str]) -> str:
    keys = [row[0] for row in connection.execute("select distinct key from run_config").fetchall()]
    hint = suggestion(name, [*run_columns, *keys], "`warehouse query config` lists the keys.")
    return (
        f"{flag} names {name!r}, which is no config key or column of runs. {hint}\n"
        "Text goes in single quotes, and a key with a slash or a dash in double quotes."
    )
