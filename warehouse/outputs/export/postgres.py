"""Export to PostgreSQL, in one transaction. No message from here holds a password."""

import re
from typing import TYPE_CHECKING, Any

from warehouse.errors import UsageError, WarehouseError, import_extra
from warehouse.outputs.export.marts import Mart, csv_chunks
from warehouse.outputs.render.data import json_value, plain_text
from warehouse.storage.sql import Connection, identifier

if TYPE_CHECKING:
    import psycopg

    Postgres = psycopg.Connection[Any]

_LEDGER = "_warehouse_export"
_LEDGER_COMMENT = "The tables that `warehouse export` made, which are the only ones that it will replace."
_TYPES = {
    "BOOLEAN": "boolean",
    **dict.fromkeys(["TINYINT", "UTINYINT", "SMALLINT"], "smallint"),
    **dict.fromkeys(["USMALLINT", "INTEGER"], "integer"),
    **dict.fromkeys(["UINTEGER", "BIGINT"], "bigint"),
    **dict.fromkeys(["UBIGINT", "HUGEINT", "DECIMAL"], "numeric"),
    "FLOAT": "real",
    "DOUBLE": "double precision",
    "DATE": "date",
    "TIMESTAMP": "timestamp without time zone",
    "TIMESTAMP WITH TIME ZONE": "timestamp with time zone",
}
_LONGEST_NAME = 63  # bytes; PostgreSQL would shorten a longer one in silence


def export_to_postgres(source: Connection, marts: list[Mart], address: str, schema: str) -> tuple[str, dict[str, int]]:
    """Where the tables went, and how many rows each has."""
    psycopg = import_extra("psycopg", "postgres")
    settings = _settings(psycopg, address)
    for name in (schema, *(name for mart in marts for name in (mart.name, *(column.name for column in mart.columns)))):
        if not 0 < len(name.encode()) <= _LONGEST_NAME:
            raise UsageError(f"PostgreSQL takes names of 1 to {_LONGEST_NAME} bytes, and not {name!r}.")
    try:
        with psycopg.connect(**{"connect_timeout": 20, **settings, "client_encoding": "utf8"}) as target:
            _prepare(target, schema, marts)
            rows = {mart.name: _load(source, target, schema, mart) for mart in marts}
            return f"schema {schema} of database {target.info.dbname} at {target.info.host}", rows
    except (psycopg.Error, UnicodeError) as problem:
        cause = str(problem).strip()
        for secret in filter(None, (settings.get("password"), settings.get("sslpassword"))):
            cause = cause.replace(secret, "***")
        raise WarehouseError(f"Nothing was exported. PostgreSQL: {cause}") from None


def _settings(psycopg: Any, address: str) -> dict[str, Any]:
    address = re.sub(r"(?i)^postgres(ql)?(\+\w+)?://", "postgresql://", address)
    # With a bare @ or / in a password, the rest of it would be taken for a host, and be printed as one.
    is_ambiguous = re.match(r"postgresql://.*[@/].*@", address, re.DOTALL)
    try:
        if not is_ambiguous:
            return psycopg.conninfo.conninfo_to_dict(address)
    except (psycopg.Error, UnicodeError):
        pass  # the driver's message would quote the address
    raise UsageError(
        "The PostgreSQL address cannot be read. Write it as postgresql://USER@HOST:PORT/DATABASE, with any @, / or % "
        "in a name percent-encoded. A password is best left in PGPASSWORD or ~/.pgpass."
    )


def _path(schema: str, table: str) -> str:
    return f"{identifier(schema)}.{identifier(table)}"


def _value(target: "Postgres", sql: str, *parameters: str) -> Any:
    return target.execute(sql, parameters).fetchall()[0][0]


def _comment(target: "Postgres", subject: str, text: str | None) -> None:
    from psycopg.sql import quote

    target.execute(f"comment on {subject} is {quote(text, target)}")


def _prepare(target: "Postgres", schema: str, marts: list[Mart]) -> None:
    """Make the schema and the ledger if need be, and refuse if any table to be written is someone else's."""
    ledger = _path(schema, _LEDGER)
    target.execute("select pg_advisory_xact_lock(hashtext(%s))", [ledger])
    # IF NOT EXISTS would still need the right to create schemas.
    if _value(target, "select to_regnamespace(%s) is null", identifier(schema)):
        target.execute(f"create schema {identifier(schema)}")
    if _value(target, "select to_regclass(%s) is null", ledger):
        # A regclass follows the table itself, so another table that takes its name is not mistaken for it.
        target.execute(f"create table {ledger} (exported regclass primary key, exported_at timestamptz not null)")
        _comment(target, f"table {ledger}", _LEDGER_COMMENT)
    if _value(target, "select obj_description(to_regclass(%s), 'pg_class')", ledger) != _LEDGER_COMMENT:
        foreign = [_LEDGER]
    else:
        target.execute(f"delete from {ledger} where exported::oid not in (select oid from pg_class)")
        ours = {None, *(oid for (oid,) in target.execute(f"select exported::oid from {ledger}"))}
        oid_of = "select to_regclass(%s)::oid"
        foreign = [mart.name for mart in marts if _value(target, oid_of, _path(schema, mart.name)) not in ours]
    if foreign:
        raise WarehouseError(
            f"Nothing was exported: the schema {schema} holds {', '.join(foreign)}, which no export made. "
            "Choose another with --schema."
        )


def _postgres_type(duckdb_type: str) -> str:
    return "text" if duckdb_type.endswith("]") else _TYPES.get(duckdb_type.partition("(")[0], "text")


def _as_text(value: Any) -> str:
    """A list is JSON text, which every BI tool can show. PostgreSQL's text cannot hold a zero byte."""
    text = json_value(value) if isinstance(value, list | dict) else plain_text(value)
    return text.replace("\0", "\\x00")


def _make_empty(target: "Postgres", table: str, mart: Mart) -> None:
    """Keep the table itself, and with it the grants, indexes and views that people have added."""
    wanted = {column.name: _postgres_type(column.type) for column in mart.columns}
    columns = "select attname, format_type(atttypid, null) from pg_attribute where attrelid = to_regclass(%s)"
    present = dict(target.execute(f"{columns} and attnum > 0 and not attisdropped", [table]).fetchall())
    target.execute(f"create table if not exists {table} (); truncate only {table}")
    for name in (name for name in present if present[name] != wanted.get(name)):
        target.execute(f"alter table {table} drop column {identifier(name)}")
    for name in (name for name in wanted if present.get(name) != wanted[name]):
        target.execute(f"alter table {table} add column {identifier(name)} {wanted[name]}")


def _load(source: Connection, target: "Postgres", schema: str, mart: Mart) -> int:
    from psycopg.sql import quote

    table, total = _path(schema, mart.name), 0
    _make_empty(target, table, mart)
    names = ", ".join(identifier(column.name) for column in mart.columns)
    with target.cursor().copy(f"copy {table} ({names}) from stdin (format csv)") as copy:
        for n_rows, text in csv_chunks(source, mart, _as_text):
            copy.write(text)
            total += n_rows
    _comment(target, f"table {table}", mart.comment)
    for column in mart.columns:
        _comment(target, f"column {table}.{identifier(column.name)}", column.comment)
    target.execute(
        f"insert into {_path(schema, _LEDGER)} values ({quote(table, target)}::regclass, now()) "
        "on conflict (exported) do update set exported_at = now()"
    )
    return total
