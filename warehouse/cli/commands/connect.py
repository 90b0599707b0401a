from pathlib import Path
from typing import Annotated, Literal

import typer

from warehouse.cli.messages import say, warning
from warehouse.cli.options import StoreOption, command_app
from warehouse.storage.layout import Layout
from warehouse.text import printable

app = command_app()

_SETTINGS = """\
DuckDB shell (`warehouse shell` also keeps tables of your own)
  {shell}

JDBC (DBeaver and others): driver org.duckdb.DuckDBDriver, 1.4 or later
  {jdbc}

Metabase, with its DuckDB driver: turn on the read-only switch. Database file:
  {file}

SQLAlchemy (Superset):
  {sqlalchemy}
Install Superset, in an environment of its own, with:
  pip install "apache-superset[duckdb]==6.1.0" cachetools rich \\
    flask-caching==2.3.1

A new connection sees the latest ingest, and no connection blocks one.
Starter dashboard for Superset: warehouse connect --dashboard starter.zip
Grafana, Tableau and Power BI: warehouse export --help"""


@app.command()
def connect(
    tool: Annotated[
        Literal["shell", "jdbc", "sqlalchemy"] | None,
        typer.Argument(metavar="[shell|jdbc|sqlalchemy]", help="Print this setting alone, for a script."),
    ] = None,
    dashboard: Annotated[
        Path | None, typer.Option(metavar="FILE.zip", help="Write a starter dashboard for Superset to import.")
    ] = None,
    store: StoreOption = None,
) -> None:
    """Print read-only connection settings for BI tools.

    \b
    Example:
      warehouse connect
      warehouse connect sqlalchemy
      warehouse connect --dashboard starter.zip
    """
    from warehouse.outputs import bi

    layout = Layout.find(store)
    if dashboard:
        from warehouse.outputs.bi.superset import write_dashboard

        write_dashboard(layout, dashboard)
        say(f"Wrote {dashboard}. In Superset, choose Dashboards, then Import. It brings its own connection.")
    if tool:
        print(printable(bi.address(layout, tool)))
    elif not dashboard:
        print(
            printable(_SETTINGS.format(file=layout.database, **{name: bi.address(layout, name) for name in bi.TOOLS}))
        )
    if bi.has_moved(layout):
        warning("The store has moved since its last build. Run `warehouse build` before you connect another tool.")
