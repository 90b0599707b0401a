"""Makes a command, with flags and help, from a query's header."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import click

from warehouse.cli.messages import printing_warnings
from warehouse.cli.options import format_option, output_option, show_sql_option, store_option, where_option
from warehouse.cli.results import show
from warehouse.outputs.render.style import table_flags
from warehouse.query.header import Query
from warehouse.query.parameters import Parameter
from warehouse.store import Store
from warehouse.text import printable

_METAVARS = {"integer": "N", "double": "X", "config_key": "KEY", "setting": "KEY", "axis": "step|tokens|time|METRIC"}


def query_command(opened: Store, query: Query) -> click.Command:
    @click.command(query.name, help=_help(query), params=options([*query.parameters, *table_flags(query)]))
    @where_option
    @show_sql_option
    @format_option
    @output_option
    @store_option  # for the help: `warehouse query` has read it already
    @printing_warnings()
    def answer(
        where: tuple[str, ...], show_sql: bool, format_name: str | None, output: Path | None, **flags: Any
    ) -> None:
        values = given(query.parameters, flags)
        if show_sql:
            print(printable(opened.show_sql(query.name, where=where, **values)))
        else:
            style = given(table_flags(query), flags)
            show(opened.stream_query(query.name, values, where=where), format_name, output, **style)

    return answer


def options(parameters: Iterable[Parameter]) -> list[click.Parameter]:
    return list(map(_option, parameters))


def given(parameters: Iterable[Parameter], flags: Mapping[str, Any]) -> dict[str, Any]:
    """What the user typed for these parameters' `options`."""
    return {each.name: value for each in parameters if (value := flags[f"flag_{each.name}"]) not in (None, ())}


def _option(parameter: Parameter) -> click.Option:
    """Every flag collects text, however often it is given: the library converts it, and refuses a second value."""
    help_text = printable(" ".join(filter(None, [parameter.help, *remarks(parameter)])))
    name = f"flag_{parameter.name}"
    if parameter.type == "boolean":
        is_off = parameter.default is False
        flag = parameter.flag if is_off else f"{parameter.flag}/--no-{parameter.flag[2:]}"
        return click.Option([flag, name], is_flag=True, default=None, help=help_text)
    metavar = _METAVARS.get(parameter.type, parameter.type.upper())
    if "|" in parameter.type:
        metavar = "|".join(_METAVARS.get(choice, choice) for choice in parameter.type.split("|"))
    return click.Option([parameter.flag, name], multiple=True, metavar=metavar, help=help_text)


def remarks(parameter: Parameter) -> list[str]:
    notes = ["[repeatable]"] * parameter.is_list + ["[required]"] * parameter.is_required
    if parameter.default is not None and parameter.default is not False:
        defaults = parameter.default if parameter.is_list else [parameter.default]
        notes.append(f"[default: {', '.join(map(str, defaults))}]")
    return notes


def _help(query: Query) -> str:
    examples = [f"  warehouse query {query.name} {flags}".rstrip() for flags in query.examples or [""]]
    paragraphs = [query.question or f"The query in {query.path}.", query.grain and f"Gives {query.grain.rstrip('.')}."]
    return printable("\n\n".join(filter(None, paragraphs))) + "\n\n\b\nExample:\n" + printable("\n".join(examples))
